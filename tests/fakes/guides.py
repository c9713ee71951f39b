"""Short travel guides in the shapes that Wikivoyage's plain text takes: listings, and prose."""

# ruff: noqa: E501

GUIDES = {
    "Tokyo": """Tokyo is the capital of Japan and one of the world's largest cities. Old temples and gardens stand between dense districts of shops, offices and restaurants.

== Get in ==
=== By plane ===
Two airports serve the city: Haneda is about 30 minutes from the centre by train, and Narita about an hour.

== Get around ==
Trains and the subway reach nearly everywhere, and stop around midnight. A Suica or Pasmo card pays for almost all of them.

== See ==
=== Temples and shrines ===
1 Sensō-ji (浅草寺), 2-3-1 Asakusa, ☏ +81 3-0000-0000. 06:00-17:00. The city's oldest temple, reached along a street of stalls. Free. (updated Mar 2026)
2 Meiji Shrine (明治神宮), Harajuku. A Shinto shrine in a planted forest.
=== Museums ===
3 Tokyo National Museum, Ueno Park. 09:30-17:00. The largest collection of Japanese art.
4 Mori Art Museum, Roppongi Hills. Contemporary art on the 53rd floor.
=== Parks and views ===
5 Shinjuku Gyoen, Shinjuku. A large garden in Japanese, French and English styles.
6 Tokyo Skytree, Oshiage. A 634 m tower with two observation decks.
7 Imperial Palace East Gardens, Chiyoda. The grounds of the old castle.
8 Ueno Park, Taito. Ponds, shrines and cherry trees.

== Do ==
Shibuya Crossing – join the crowds at the busy junction.
Tsukiji Outer Market – eat sushi for breakfast among the stalls.
Akihabara – browse electronics and games.

== Eat ==
Noodle shops and set lunches are the cheapest good meals. Tipping is not customary.

== Sleep ==
Asakusa and Ueno have many cheaper hotels and hostels. Shinjuku and Shibuya cost more, but are handy for trains and nightlife.

== Stay safe ==
Crime is rare. Learn what to do in an earthquake; dial 110 for police and 119 for an ambulance.

== Go next ==
Kamakura, Nikko and Hakone all make good day trips by train.
""",
    "Lisbon": """Lisbon is the capital of Portugal, built on hills beside the Tagus.

== See ==
Most visitors start in Alfama, the oldest quarter, and climb to São Jorge Castle for the view. However, the grandest sights are west of the centre. In Belém, the Jerónimos Monastery is a short walk from Belém Tower. On a wet day, the Gulbenkian Museum is the best choice.

== Sleep ==
Baixa is flat and central.
""",
    "成都": """成都是四川省的省会。

== 观光 ==
1 武侯祠，武侯祠大街231号。纪念诸葛亮的祠堂。
2 杜甫草堂，青华路37号。诗人杜甫的故居。
""",
}

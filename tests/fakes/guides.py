"""Short travel guides in Wikivoyage's wikitext: a city with its own listings, one with districts, and one with none."""

# ruff: noqa: E501

GUIDES = {
    "Tokyo": """{{pagebanner|Tokyo banner.jpg|caption=A view}}
[[File:Skyline.jpg|thumb|The [[Shinjuku]] skyline]]
'''Tokyo''' is the capital of [[Japan]] and one of the world's largest cities.<ref>A census</ref> Old temples and gardens stand between dense districts of shops, offices and restaurants.

==Get in==
===By plane===
Two airports serve the city: {{marker|type=go|name=[[Haneda Airport|Haneda]]|lat=35.55|long=139.78}} is {{km|14}} from the centre, and Narita about an hour by train.

==Get around==
Trains and the subway reach nearly everywhere, and stop around midnight. A '''Suica''' or Pasmo card pays for almost all of them.

==See==
===Temples and shrines===
* {{see
| name=Sensō-ji | alt=浅草寺 | lat=35.715 | long=139.797 | wikidata=Q615183
| content=The city's oldest temple, reached along a street of stalls.
}}
* {{see | name=Meiji Shrine | lat=35.676 | long=139.699 | content=A Shinto shrine in a planted forest.}}
===Museums===
* {{see | name=Tokyo National Museum | lat=35.719 | long=139.776 | content=The largest collection of Japanese art.}}
* {{see | name=Mori Art Museum | lat=35.660 | long=139.729 | content=Contemporary art on the 53rd floor.}}
<!-- * {{see | name=Closed Museum | content=Gone.}} -->
===Parks and views===
* {{see | name=Shinjuku Gyoen | lat=35.685 | long=139.710 | content=A large garden in Japanese, French and English styles.}}
* {{listing | type=see | name=Tokyo Skytree | lat=35.710 | long=139.811 | content=A {{m|634}} tower with two observation decks.}}
* {{see | name=Imperial Palace East Gardens | lat= | long= | content=The grounds of the old castle.}}
* {{see | name=Ueno Park | lat=35.715 | long=139.774 | content=Ponds, shrines and cherry trees.}}

==Do==
* {{do | name=Shibuya Crossing | content=Join the crowds at the busy junction.}}
* {{do | name=Tsukiji Outer Market | content=Eat sushi for breakfast among the stalls.}}
* {{do | name=Sumida River Fireworks Festival | content=On the last Saturday of July.}}
* {{do | name=Akihabara | content=Browse electronics and games.}}

==Eat==
Noodle shops and set lunches are the cheapest good meals. Tipping is not customary.

==Sleep==
Asakusa and Ueno have many cheaper hotels and hostels. Shinjuku and Shibuya cost more, but are handy for trains and nightlife.

==Stay safe==
Crime is rare. Learn what to do in an earthquake; dial 110 for police and 119 for an ambulance.

==Go next==
[[Kamakura]], [[Nikko]] and [[Hakone]] all make good day trips by train.
""",
    "Kyoto": """{{printDistricts}}
'''Kyoto''' was the capital of Japan for a thousand years.
==Districts==
{{Regionlist
| region1name=[[Kyoto/Central|Central]]
| region2name=[[Kyoto/North|North]]
}}
==Get in==
Fast trains from Tokyo take a little over two hours.
==See==
Do not miss '''[[Kyoto/North#See|Kinkaku-ji]]'''.
==Do==
===Festivals===
* {{do | name=Gion Matsuri | wikidata=Q1 | content=Floats fill the streets in July.}}
===Sport===
* {{do | name=Kyoto University Gangsters | content=College football.}}
""",
    "Kyoto/Central": """==See==
* {{see | name=A small gate | content=It is old.}}
* {{see | name=Nijō castle | wikidata=Q2 | image=Nijo.jpg | content=The shoguns' seat, with floors that squeak.}}
* {{see | name=Kyoto International Manga Museum | wikidata=Q3 | content=Walls of comics to read.}}
==Eat==
* {{eat | name=Noodle bar}}
""",
    "Kyoto/North": """== See ==
* {{see | name=Ryōan-ji | wikidata=Q4 | content=A garden of fifteen rocks.}}
* {{see | name=Kinkaku-ji | content=The Golden Pavilion.}}
""",
    "Paris": "==See==\n* {{See|name=Musée d'Orsay|content=''Impressionists'' in an old station.}}\n",
    "Lisbon": "Lisbon is built on hills.\n\n==See==\nMost visitors start in Alfama.\n",
    "成都": """'''成都'''是[[四川]]省的省会。

== 观光 ==
* {{see | name=武侯祠 | address=武侯祠大街231号 | content=纪念诸葛亮的祠堂。}}
* {{see | name=杜甫草堂 | content=诗人杜甫的故居。}}
* {{see | name=四川博物院 | content=收藏巴蜀青铜器和书画。}}
* {{see | name=成都大熊猫繁育研究基地 | content=早上的熊猫最活跃。}}
""",
}

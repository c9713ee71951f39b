"""What to see: a place's Wikivoyage guide with its listings, and sharing the sights out over a trip's days."""

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date, timedelta
from functools import partial
from itertools import chain, zip_longest
from typing import Annotated
from urllib.parse import quote

import mwparserfromhell
from msgspec import Meta, Struct
from mwparserfromhell.nodes import ExternalLink, HTMLEntity, Tag, Template, Text, Wikilink
from mwparserfromhell.wikicode import Wikicode

from assistant.core.questions import ask
from assistant.core.turn import Turn
from assistant.errors import Failure
from assistant.features.plans.plan import Stop
from assistant.features.web import mediawiki
from assistant.features.web.mediawiki import Article
from assistant.phrases import language, language_of, say
from assistant.text.dates.written_out import spell_day
from assistant.text.markdown import escaped, link
from assistant.text.sentences import sentences

# The standard headings of the English and Chinese editions.
_HEADINGS = {
    "get_in": ("Get in", "抵达", "抵達"),
    "get_around": ("Get around", "周游", "周遊", "交通"),
    "see": ("See", "观光", "觀光", "景点", "景點"),
    "do": ("Do", "活动", "活動"),
    "eat": ("Eat", "饮食", "飲食", "用餐"),
    "sleep": ("Sleep", "住宿"),
    "stay_safe": ("Stay safe", "安全"),
    "go_next": ("Go next", "下一站"),
}
_SECTION = re.compile(r"^== *([^=\n]+?) *== *$", re.MULTILINE)
_REGION = re.compile(r"\| *region\d+name *= *\[\[([^\]|#]+)")
_NOT_TEXT = ("file", "image", "category", "文件", "檔案", "图像", "分类")
_LONGEST_UNIT = 3
_MOST_DISTRICTS = 50
_MOST_SIGHTS, _MOST_ACTIVITIES, _SIGHTS_NAMED = 36, 12, 12
_LONGEST_ADVICE, _LONGEST_ABOUT = 320, 180

_SIGHTS_A_DAY = 3
_EARTH_RADIUS_KM = 6371


class Sight(Struct, frozen=True):
    name: str
    about: str = ""
    url: str = ""
    position: tuple[float, float] | None = None
    """Latitude and longitude."""


class Guide(Struct, frozen=True):
    title: str
    url: str
    introduction: str
    sights: list[Sight]
    """The best first."""
    advice: dict[str, tuple[str, str]]
    """For each topic, its heading and its first sentences."""
    activities: list[Sight] = []
    """Things to do. Some are festivals or teams, which a visitor cannot count on."""

    def quote(self, topic: str) -> str:
        """The advice on a topic as a line of Markdown; "" if the article has none."""
        heading, text = self.advice.get(topic, ("", ""))
        return text and say("plans.trip_quote", source=link(heading, _anchor(self.url, heading)), text=escaped(text))


def read_guide(turn: Turn, destination: str) -> Guide:
    edition = language_of(destination) or language()
    article = _article(turn, destination, edition)
    sections = _sections(article)
    districts = _districts(turn, [article], edition)
    pages = [article, *districts, *_districts(turn, [each for each in districts if _is_divided(each)], edition)]
    # Of a divided city's listings, only the best known are on its own page.
    own = [sight.name for sight, _ in _listings(article, "see")] if districts else []
    highlights = " ".join((_plain(sections.get("see", ("", ""))[1]), *own))
    return Guide(
        article.title,
        article.url,
        _excerpt(_plain(_SECTION.split(article.text)[0]), _LONGEST_ADVICE),
        _best(pages, "see", highlights)[:_MOST_SIGHTS],
        {
            topic: (heading, _excerpt(_plain(text), _LONGEST_ADVICE))
            for topic, (heading, text) in sections.items()
            if topic not in ("see", "do")
        },
        _best(pages, "do", highlights)[:_MOST_ACTIVITIES],
    )


def describe(guide: Guide) -> str:
    names = say("plans.trip_comma").join(escaped(each.name) for each in guide.sights[:_SIGHTS_NAMED])
    points = (names and say("plans.trip_sights_found", names=names), guide.quote("eat"), guide.quote("go_next"))
    paragraphs = (
        escaped(guide.introduction),
        "\n".join(f"- {point}" for point in points if point),
        say("plans.trip_guide_credit", article=link(guide.title, guide.url)),
    )
    return "\n\n".join(filter(None, paragraphs))


def _article(turn: Turn, destination: str, edition: str) -> Article:
    """By its title, or else the best match that bears the name: any other would be a guide to somewhere else."""

    def titles() -> Iterator[str]:
        yield destination
        town = destination.partition(",")[0].strip().casefold()
        matches = mediawiki.search(turn.settings, "wikivoyage", destination, edition=edition)
        yield from (match.title for match in matches if town in match.title.casefold())

    for title in titles():
        if found := mediawiki.wikitext(turn.settings, "wikivoyage", [title], edition=edition):
            return found[0]
    raise Failure(say("plans.trip_no_guide", place=destination))


def _districts(turn: Turn, cities: list[Article], edition: str) -> list[Article]:
    """A large city keeps its listings on the pages of its districts, which mostly have titles under its own."""
    titles = []
    for city in cities:
        titles += re.findall(rf"\[\[({re.escape(city.title)}/[^\]|#]+)", city.text)
        titles += _REGION.findall(city.text) if _is_divided(city) else []
    titles = list(dict.fromkeys(title.replace("_", " ").strip() for title in titles))[:_MOST_DISTRICTS]
    return sorted(mediawiki.wikitext(turn.settings, "wikivoyage", titles, edition=edition), key=lambda page: page.title)


def _is_divided(city: Article) -> bool:
    return "{{printdistricts" in city.text.lower()


def _sections(page: Article) -> dict[str, tuple[str, str]]:
    """For each standard topic, its heading and its wikitext."""
    _, *parts = _SECTION.split(page.text)
    texts = dict(zip(parts[::2], parts[1::2], strict=True))
    return {topic: (name, texts[name]) for topic, names in _HEADINGS.items() for name in names if name in texts}


def _best(pages: list[Article], kind: str, highlights: str) -> list[Sight]:
    """First what the city's own page names, then what has an article or a picture; the districts take turns."""
    by_page = [sorted(_listings(page, kind), key=lambda each: -each[1]) for page in pages]
    in_turns = filter(None, chain.from_iterable(zip_longest(*by_page)))
    best: dict[str, Sight] = {}
    for sight, _ in sorted(in_turns, key=lambda each: (each[0].name not in highlights, -each[1])):
        if not (known := best.get(sight.name.casefold())) or (sight.about and not known.about):
            best[sight.name.casefold()] = sight
    return list(best.values())


def _listings(page: Article, kind: str) -> Iterator[tuple[Sight, int]]:
    """Each with how many signs of note it has."""
    heading, text = _sections(page).get(kind, ("", ""))
    for template in mwparserfromhell.parse(text, skip_style_tags=True).ifilter_templates():
        fields = {str(each.name).strip(): str(each.value).strip() for each in template.params}
        is_listing = kind in (str(template.name).strip().lower(), fields.get("type", "").lower())
        if is_listing and (name := _plain(fields.get("name", ""))):
            position = None
            with suppress(KeyError, ValueError):
                position = float(fields["lat"]), float(fields["long"])
            about = _excerpt(_plain(fields.get("content", "")), _LONGEST_ABOUT)
            signs = bool(fields.get("wikidata") or fields.get("wikipedia")) + bool(fields.get("image"))
            yield Sight(name, about, _anchor(page.url, heading), position), signs


def _plain(wikitext: str) -> str:
    """What a reader sees as running text, on one line."""
    return " ".join(_text(mwparserfromhell.parse(wikitext)).split())


def _text(code: Wikicode) -> str:
    pieces = []
    for node in code.nodes:
        match node:
            case Template():
                pieces.append(_inline(node))
            case Wikilink() if str(node.title).partition(":")[0].strip().lower() not in _NOT_TEXT:
                pieces.append(_text(node.text or node.title))
            case Tag() if node.tag not in ("ref", "table", "gallery"):
                pieces.append(_text(node.contents) or " ")
            case Text() | HTMLEntity() | ExternalLink():
                pieces.append(Wikicode([node]).strip_code(collapse=False))
    return "".join(pieces)


def _inline(template: Template) -> str:
    """A marker shows its name, and {{km|14}} or {{EUR|22}} its figure and unit. Listings and maps are no prose."""
    name, values = template.name.strip(), [_text(each.value).strip() for each in template.params if not each.showkey]
    if name.lower() == "marker":
        return _text(template.get("name").value).strip() if template.has("name") else ""
    if name.lower() == "convert":
        return " ".join(values[:2])
    return f"{values[0]} {name}" if values and values[0][:1].isdigit() and len(name) <= _LONGEST_UNIT else ""


def _excerpt(text: str, longest: int) -> str:
    """As many whole sentences as fit, from the start."""
    excerpt = ""
    for sentence in sentences(text):
        if len(excerpt) + len(sentence) > longest:
            return excerpt.strip() or f"{sentence[:longest]}…"
        excerpt += sentence
    return excerpt.strip()


def _anchor(url: str, heading: str) -> str:
    return f"{url}#{quote(heading.replace(' ', '_'))}"


class Day(Struct, frozen=True):
    day: date
    activities: list[str]
    """As plain text, for a calendar."""
    place: str = ""


class Names(Struct):
    names: Annotated[list[Annotated[str, Meta(max_length=120)]], Meta(max_length=40)]


def stays(stops: Sequence[Stop], start: date) -> Iterator[tuple[Stop, date, date]]:
    """Each stop with its first and last day."""
    for stop in stops:
        yield stop, start, start + timedelta(stop.days - 1)
        start += timedelta(stop.days)


def itinerary(
    turn: Turn, stops: Sequence[Stop], start: date, tastes: Sequence[str], guides: Mapping[str, Guide], wet: set[date]
) -> tuple[list[Day], str]:
    """The days as records, and as Markdown with a link for each sight."""
    days: list[Day] = []
    lines: list[str] = []
    visited: set[Sight] = set()
    end = start + timedelta(sum(stop.days for stop in stops) - 1)
    for stop, first, _ in stays(stops, start):
        dates = [first + timedelta(number) for number in range(stop.days)]
        # Arriving and leaving take most of a day.
        room = {day: (1 if stop.days > 2 else 2) if day in (first, end) else _SIGHTS_A_DAY for day in dates}
        wanted = sum(room.values())
        suited = _suited(turn, stop.place, guides.get(stop.place), tastes, wanted)
        sights = [each for each in suited if each not in visited][:wanted]
        visited.update(sights)
        indoors = _those(turn, sights, "Which are indoors?") if wet & set(dates) else []
        arrival = say("plans.trip_arrive" if first == start else "plans.trip_move", place=stop.place)
        for day, visits in arrange(sights, room, wet, indoors).items():
            opening, closing = [arrival] * (day == first), [say("plans.trip_leave")] * (day == end)
            if not (visits or opening or closing):
                opening = [say("plans.trip_free_day")]
            days.append(Day(day, [*opening, *(each.name for each in visits), *closing], stop.place))
            title = say("plans.trip_day", number=len(days), day=spell_day(day, year=False))
            remarks = [escaped(stop.place)] * (len(stops) > 1) + [say("plans.trip_rain_likely")] * (day in wet)
            lines.append(" · ".join((f"- **{title}**", *remarks)))
            lines += [f"  - {line}" for line in (*map(escaped, opening), *map(_entry, visits), *closing)]
    checked = all(stop.place in guides and guides[stop.place].sights for stop in stops)
    return days, "\n".join((*lines, "", say("plans.trip_opening_hours" if checked else "plans.trip_sights_unchecked")))


def arrange(
    sights: Sequence[Sight], room: Mapping[date, int], wet: Collection[date], indoors: Collection[Sight]
) -> dict[date, list[Sight]]:
    """Full days are filled first, and wet ones with indoor sights. A day has the best that is left, and its nearest."""
    by_room = sorted(room, key=lambda day: -room[day])
    turns = [day for number in range(_SIGHTS_A_DAY) for day in by_room if room[day] > number]
    places = sorted(turns, key=lambda day: room[day] == 1)[: len(sights)]
    waiting = list(sights)
    arranged: dict[date, list[Sight]] = {day: [] for day in room}
    for day in sorted(places, key=lambda day: (day not in wet, by_room.index(day))):
        sheltered = [each for each in waiting if day in wet and each in indoors]
        chosen = min(sheltered or waiting, key=partial(_distance, arranged[day]))
        waiting.remove(chosen)
        arranged[day].append(chosen)
    return arranged


def kilometres(start: tuple[float, float], end: tuple[float, float]) -> float:
    """As the crow flies, between two latitudes and longitudes."""
    first, second, across = map(math.radians, (start[0], end[0], end[1] - start[1]))
    haversine = math.sin((second - first) / 2) ** 2 + math.cos(first) * math.cos(second) * math.sin(across / 2) ** 2
    return 2 * _EARTH_RADIUS_KM * math.asin(min(math.sqrt(abs(haversine)), 1))


def _distance(visited: Sequence[Sight], sight: Sight) -> float:
    if not visited:
        return 0
    start, end = visited[-1].position, sight.position
    return kilometres(start, end) if start and end else math.inf


def _suited(turn: Turn, place: str, guide: Guide | None, tastes: Sequence[str], wanted: int) -> list[Sight]:
    """The guide's sights, or else those that the model remembers, with what the traveller likes first."""
    sights = list(guide.sights) if guide and guide.sights else _well_known(turn, place)
    if guide and len(sights) < wanted:
        question = "Which can a visitor do on any ordinary day? Leave out festivals, events and sports teams."
        sights += _those(turn, guide.activities, question)
    if not tastes:
        return sights
    traveller = f"The traveller: {'; '.join(tastes)}\n"
    liked = _those(turn, sights, f"{traveller}Which do they say that they like?")
    disliked = _those(turn, sights, f"{traveller}Which do they say that they dislike?")
    return liked + [each for each in sights if each not in liked and each not in disliked]


def _well_known(turn: Turn, place: str) -> list[Sight]:
    known = ask(turn, Names, "plans.known_sights", place)
    return [Sight(name) for name in dict.fromkeys(known.names) if name.strip()]


def _those(turn: Turn, sights: Sequence[Sight], question: str) -> list[Sight]:
    if not sights:
        return []
    asked = f"{'; '.join(each.name for each in sights)}\n{question}"
    chosen = ask(turn, Names, "plans.chosen_sights", asked)
    return [each for each in sights if each.name in chosen.names]


def _entry(sight: Sight) -> str:
    name = link(sight.name, sight.url) if sight.url else escaped(sight.name)
    return f"{name}: {escaped(sight.about)}" if sight.about else name

"""A place's Wikivoyage guide, cut down to what a plan uses. Its sights are the guide's own listings."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, zip_longest
from urllib.parse import quote

import mwparserfromhell
from msgspec import Struct
from mwparserfromhell.nodes import ExternalLink, HTMLEntity, Tag, Template, Text, Wikilink
from mwparserfromhell.wikicode import Wikicode

from assistant.core.turn import Turn
from assistant.errors import Failure
from assistant.features.web import mediawiki
from assistant.features.web.mediawiki import Article
from assistant.phrases import language, language_of, say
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


def read(turn: Turn, destination: str) -> Guide:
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

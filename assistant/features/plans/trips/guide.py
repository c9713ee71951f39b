"""A place's Wikivoyage guide, cut down to what a plan uses. Its sights are the guide's own listings."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, zip_longest
from urllib.parse import quote

import mwparserfromhell
from msgspec import Struct
from mwparserfromhell.nodes import Heading, Tag, Template, Wikilink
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
_NOT_TEXT = ("file", "image", "category", "文件", "檔案", "图像", "分类")
_MOST_DISTRICTS = 40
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
    # A large city keeps its listings on the pages of its districts, whose titles start with its own.
    linked = re.findall(rf"\[\[({re.escape(article.title)}/[^\]|#]+)", article.text)
    titles = list(dict.fromkeys(title.replace("_", " ").strip() for title in linked))[:_MOST_DISTRICTS]
    districts = mediawiki.wikitext(turn.settings, "wikivoyage", titles, edition=edition) if titles else []
    highlights = _plain(sections.get("see", ("", ""))[1])
    pages = [article, *districts]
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
    code = Wikicode([])
    for node in mwparserfromhell.parse(wikitext).nodes:
        is_picture = isinstance(node, Wikilink) and str(node.title).partition(":")[0].strip().lower() in _NOT_TEXT
        is_aside = isinstance(node, Heading) or (isinstance(node, Tag) and node.tag in ("ref", "table", "gallery"))
        if not (is_picture or is_aside):
            code.nodes.append(node)
    for template in reversed(code.filter_templates()):
        code.replace(template, _inline(template))
    return " ".join(code.strip_code().split())


def _inline(template: Template) -> str:
    """A marker shows its name, and {{km|14}} or {{EUR|22}} its figure and unit. Boxes and maps are not text."""
    if template.has("name"):
        return str(template.get("name").value).strip()
    first = str(template.get(1).value).strip() if template.has(1) else ""
    if template.name.matches("convert") and template.has(2):
        return f"{first} {template.get(2).value}"
    return f"{first} {template.name.strip()}" if first[:1].isdigit() and len(template.name.strip()) <= 3 else ""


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

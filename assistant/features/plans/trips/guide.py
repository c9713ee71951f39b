"""A place's Wikivoyage article, cut down to what a plan uses."""

import re
from urllib.parse import quote

from msgspec import Struct

from assistant.core.turn import Turn
from assistant.errors import Failure
from assistant.features.plans.trips.sights import Sight, by_taste, sights_in
from assistant.features.plans.wording import sentences
from assistant.features.web import mediawiki
from assistant.phrases import language, language_of, say
from assistant.text.markdown import escaped, link

# The standard headings of the English and Chinese editions.
_HEADINGS = {
    "see": ("See", "观光", "觀光", "景点", "景點"),
    "do": ("Do", "活动", "活動"),
    "cities": ("Cities", "Other destinations", "城市"),
    "get_in": ("Get in", "抵达", "抵達"),
    "get_around": ("Get around", "周游", "周遊", "交通"),
    "eat": ("Eat", "饮食", "飲食", "用餐"),
    "sleep": ("Sleep", "住宿"),
    "stay_safe": ("Stay safe", "安全"),
    "go_next": ("Go next", "下一站"),
}
_HEADING = re.compile(r"^== *([^=\n]+?) *== *$", re.MULTILINE)
_SUBHEADING = re.compile(r"^===.*$", re.MULTILINE)
_MOST_SIGHTS = 36
_SIGHTS_NAMED = 12
_LONGEST_EXCERPT = 320


class Guide(Struct, frozen=True):
    title: str
    url: str
    introduction: str
    sights: list[Sight]
    advice: dict[str, tuple[str, str]]
    """For each topic, its heading and its first sentences."""

    def link(self, title: str, heading: str) -> str:
        return link(title, f"{self.url}#{quote(heading.replace(' ', '_'))}")

    def quote(self, topic: str) -> str:
        """The advice on a topic as a line of Markdown; "" if the article has none."""
        heading, text = self.advice.get(topic, ("", ""))
        return say("plans.trip_quote", source=self.link(heading, heading), text=escaped(text)) if text else ""


def read(turn: Turn, destination: str, interests: str) -> Guide:
    article = _article(turn, destination)
    introduction, *rest = _HEADING.split(article.text)
    sections = {heading: _SUBHEADING.sub("", text) for heading, text in zip(rest[::2], rest[1::2], strict=True)}
    found = {topic: name for topic, names in _HEADINGS.items() for name in names if name in sections}
    worth_a_visit = {found[topic]: sections[found[topic]] for topic in ("see", "do", "cities") if topic in found}
    sights = sights_in(turn, worth_a_visit or {"": introduction}, article.title)
    advice = {topic: (heading, _excerpt(sections[heading])) for topic, heading in found.items()}
    return Guide(article.title, article.url, _excerpt(introduction), by_taste(sights, interests)[:_MOST_SIGHTS], advice)


def describe(guide: Guide) -> str:
    names = say("plans.trip_comma").join(escaped(each.name) for each in guide.sights[:_SIGHTS_NAMED])
    points = (names and say("plans.trip_sights_found", names=names), guide.quote("eat"), guide.quote("go_next"))
    paragraphs = (
        escaped(guide.introduction),
        "\n".join(f"- {point}" for point in points if point),
        say("plans.trip_guide_credit", article=link(guide.title, guide.url)),
    )
    return "\n\n".join(filter(None, paragraphs))


def _article(turn: Turn, destination: str) -> mediawiki.Article:
    """By its title, or else the best match that bears the name: any other would be a guide to somewhere else."""
    edition, town = language_of(destination) or language(), destination.partition(",")[0].strip()
    if article := mediawiki.article(turn.settings, "wikivoyage", destination, edition=edition):
        return article
    for match in mediawiki.search(turn.settings, "wikivoyage", destination, edition=edition):
        if town.casefold() in match.title.casefold():
            return mediawiki.article(turn.settings, "wikivoyage", match.title, edition=edition) or match
    raise Failure(say("plans.trip_no_guide", place=destination))


def _excerpt(text: str) -> str:
    """As many whole sentences as fit, from the start."""
    excerpt = ""
    for sentence in sentences(text):
        if len(excerpt) + len(sentence) > _LONGEST_EXCERPT:
            return excerpt.strip() or f"{sentence[:_LONGEST_EXCERPT]}…"
        excerpt += f"{sentence} "
    return excerpt.strip()

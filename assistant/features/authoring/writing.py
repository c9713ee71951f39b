"""Getting the words of a presentation or a document: at once from a large model, piece by piece from a small one."""

import re
from difflib import SequenceMatcher
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from assistant.core.events import Progress
from assistant.core.structured import structured
from assistant.core.turn import Turn
from assistant.errors import Failure
from assistant.features.authoring.content import Piece, Point, Section, storable
from assistant.features.authoring.order import SAVING
from assistant.phrases import language, say
from assistant.prompts import prompt

Form = Literal["slides", "document"]

_SENTENCE, _PARAGRAPH = 170, 700
_ALIKE = 0.8
_USUAL_SECTIONS, _SPARE_TOPICS, _POINTS = 4, 3, 3
# The builder makes these itself.
_FRAMING = re.compile(
    r"introduction$|agenda|outline|conclusions?\b|summary|key takeaways|q ?& ?a|questions$|thank|references|目录|总结",
    re.I,
)
_LETTER = re.compile(r"\b(letter|invitation)\b|封.{0,6}信|写信|邀请函", re.IGNORECASE)
_NUMBERING = re.compile(r"^\s*(?:(?:slide|section|step) \d+\s*[:.-]|\d+[.)](?!\d)|[-*•#]+ )\s*", re.IGNORECASE)

Short = Annotated[str, Meta(min_length=2, max_length=70)]
Sentence = Annotated[str, Meta(min_length=8, max_length=_SENTENCE)]
Paragraph = Annotated[str, Meta(min_length=10, max_length=_PARAGRAPH)]


class _Cover(Struct):
    title: Short
    subtitle: Sentence


class _Point(Struct):
    label: Short
    text: Sentence


class _Slide(Struct):
    points: Annotated[list[_Point], Meta(min_length=_POINTS + 1, max_length=_POINTS + 1)]
    message: Sentence
    """Written last, it sums up the points. Written first, it is the same platitude on every slide."""


class _Prose(Struct):
    paragraph: Paragraph


class _Letter(Struct):
    title: Short
    greeting: Short
    paragraphs: Annotated[list[Paragraph], Meta(min_length=2, max_length=4)]
    closing: Short


def write_piece(turn: Turn, form: Form, brief: str, count: int | None) -> Piece:
    """A piece of exactly `count` sections, if that is given. The brief is the request with any source material."""
    if turn.model.profile.small and form == "document" and _LETTER.search(brief.rpartition("</attached>")[2]):
        return _letter(turn, brief)
    if turn.model.profile.small:
        return _piece_by_piece(turn, form, SAVING.sub("", brief), count or _USUAL_SECTIONS)

    def check(piece: Piece) -> None:
        if len(piece.sections) < (count or 1):
            raise ValueError(f"{count or 1} sections are needed, not {len(piece.sections)}")

    turn.emit(Progress(say("authoring.writing")))
    instructions = prompt(f"authoring.{form}", count=f"exactly {count}" if count else "a fitting number of")
    piece = structured(turn, Piece, instructions, brief, purpose="making", check=check)
    sections = [
        Section(
            _label(each.heading), _plain(each.message), [Point(_label(p.label), _plain(p.text)) for p in each.points]
        )
        for each in piece.sections[:count]
    ]
    return Piece(_label(piece.title), _plain(piece.subtitle), sections)


def _piece_by_piece(turn: Turn, form: Form, brief: str, count: int) -> Piece:
    """Asked for headings, a small model gives "The Importance of X" ten ways. Asked for subtopics, it gets specific."""
    turn.emit(Progress(say("authoring.outlining"), 0, count + 1))
    cover = ask_small(turn, _Cover, "cover", brief, max_tokens=100)
    listed = Annotated[list[Short], Meta(min_length=count + _SPARE_TOPICS, max_length=count + _SPARE_TOPICS)]
    shape = msgspec.defstruct("Topics", [("topics", listed)])
    question = f"{brief}\nWhich subtopics does the subject include?"
    topics = ask_small(turn, shape, "topics", question, max_tokens=100 + 20 * count).topics
    headings = {heading.casefold(): heading for heading in map(_label, topics)}
    sections: list[Section] = []
    thin: list[Section] = []
    for heading in sorted(headings.values(), key=lambda each: bool(_FRAMING.match(each))):
        turn.emit(Progress(say("authoring.writing_part", heading=heading), len(sections) + 1, count + 1))
        section = _section(turn, form, brief, heading, sections)
        (thin if form == "slides" and len(section.points) < _POINTS else sections).append(section)
        if len(sections) == count:
            break
    if len(sections := (sections + thin)[:count]) < count:
        raise Failure(say("authoring.ran_dry", count=len(sections)))
    return Piece(_label(cover.title), _whole(cover.subtitle, _SENTENCE).rstrip(".。"), sections)


def _section(turn: Turn, form: Form, brief: str, heading: str, earlier: list[Section]) -> Section:
    question = f"{brief}\nHeading: {heading}"
    if form == "document":
        prose = ask_small(turn, _Prose, "paragraph", question, max_tokens=400)
        return Section(heading, _whole(prose.paragraph, _PARAGRAPH), [])
    slide = ask_small(turn, _Slide, "slide", question, max_tokens=400)
    points = [Point(_label(each.label), _whole(each.text, _SENTENCE)) for each in slide.points]
    message = _whole(slide.message, _SENTENCE)
    repeated = any(SequenceMatcher(None, message, each.message).ratio() > _ALIKE for each in earlier)
    return Section(heading, "" if repeated else message, _freshest(points, earlier))


def _letter(turn: Turn, brief: str) -> Piece:
    turn.emit(Progress(say("authoring.writing")))
    letter = ask_small(turn, _Letter, "letter", brief, max_tokens=900)
    body = dict.fromkeys(_whole(each, _PARAGRAPH) for each in letter.paragraphs)
    text = "\n\n".join((_plain(letter.greeting), *body, _plain(letter.closing)))
    return Piece(_label(letter.title), "", [Section("", text, [])])


def ask_small(turn: Turn, shape: type[Any], part: str, question: str, *, max_tokens: int) -> Any:
    """The examples show the style, and need not have the number of items that the shape demands."""
    examples = msgspec.toml.decode(Path(__file__).with_name("examples.toml").read_bytes())[language()][part]
    pairs = [(each.pop("ask"), each) for each in examples]
    return structured(
        turn, shape, prompt(f"authoring.{part}"), question, purpose="making", examples=pairs, max_tokens=max_tokens
    )


def _freshest(points: list[Point], earlier: list[Section]) -> list[Point]:
    """A small model repeats itself, so it writes a point more than is shown. Repeats go, and then the stalest."""
    said = [each for section in earlier for each in section.points]
    distinct = [
        point
        for at, point in enumerate(points)
        if all(point.label != other.label and point.text != other.text for other in points[:at])
    ]
    fresh = sorted(distinct, key=lambda point: max((_likeness(point, other) for other in said), default=0))[:_POINTS]
    return [point for point in distinct if point in fresh]


def _likeness(one: Point, other: Point) -> float:
    return sum(SequenceMatcher(None, *pair).ratio() for pair in ((one.label, other.label), (one.text, other.text)))


def _plain(text: str) -> str:
    return storable(text).replace("**", "").strip()


def _label(text: str) -> str:
    label = " ".join(_NUMBERING.sub("", _plain(text)).split()).rstrip(".:。：")
    return label.capitalize() if label.islower() else label


def _whole(text: str, limit: int) -> str:
    """A grammar cuts text off at its limit, even in mid-word. This ends it at the last sentence or clause instead."""
    if len(text) >= limit:
        ends = (re.match(rf".*{end}", text, re.DOTALL) for end in (r"([.!?](?= )|[。！？])", "(?=[,;，；])", "(?= )"))
        text = next((end[0] for end in ends if end and len(end[0]) > limit // 4), text)
    text = _plain(text)
    return f"{text[:1].upper()}{text[1:]}" + ("." if text[-1:].isalnum() and text[-1].isascii() else "")

"""Writing a deck, a document or a letter as Markdown, a piece at a time, so that any model can keep to the point."""

from collections.abc import Iterator
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from assistant.core.budget import tokens
from assistant.core.events import Progress
from assistant.core.turn import Turn
from assistant.errors import BadArguments
from assistant.features.authoring.asking import ask, with_material
from assistant.features.authoring.content import Table
from assistant.features.files.passages import fitted
from assistant.phrases import say
from assistant.text.documents.document import Document
from assistant.text.markdown import escaped

_USUAL_SLIDES, _MOST_SLIDES, _MOST_PAGES = 8, 30, 10
_FEWEST_WITH_AGENDA = 7
_MOST_TAKEAWAYS = 4
_SECTIONS_A_PAGE = 3

Short = Annotated[str, Meta(min_length=2, max_length=120)]
_Sentence = Annotated[str, Meta(min_length=4, max_length=400)]
_Paragraph = Annotated[str, Meta(min_length=10, max_length=1500)]


class _Point(Struct):
    label: Short
    text: _Sentence


class _Slide(Struct):
    points: Annotated[list[_Point], Meta(min_length=2, max_length=4)]
    message: _Sentence
    """Written last, it sums up the points. Written first, it is the same platitude on every slide."""


class _Prose(Struct):
    paragraphs: Annotated[list[_Paragraph], Meta(min_length=1, max_length=2)]
    items: Annotated[list[_Sentence], Meta(max_length=8)]


class _Letter(Struct):
    writer: Short
    reader: Short
    aim: _Sentence
    """These three are not printed. Without them a complaint may come out as the reply to one."""
    subject: Short
    greeting: Short
    facts: Annotated[str, Meta(min_length=10, max_length=5000)]
    wish: _Paragraph
    """Given a list of paragraphs, a small model signs off inside it and then again."""
    closing: Short
    signature: Short


def check_length(kind: str, length: int) -> None:
    if not 0 <= length <= (most := _MOST_SLIDES if kind == "slides" else _MOST_PAGES) and kind in (
        "slides",
        "document",
    ):
        raise BadArguments(say("authoring.too_long", count=length, most=most))


def write(turn: Turn, kind: str, request: str, length: int, material: Document | None) -> tuple[str, list[str]]:
    """The Markdown, and what the user should know about it."""
    notes = [say("authoring.check_it")]
    if material and tokens(material.text) > turn.model.profile.room:
        notes.append(say("authoring.excerpted", name=material.name))
    turn.emit(Progress(say("authoring.writing")))
    if kind == "letter":
        blocks = _letter(turn, briefed(turn, request, material))
    elif kind == "slides":
        blocks = _slides(turn, request, length or _USUAL_SLIDES, material)
    else:
        blocks = _document(turn, request, length, material)
    return "\n\n".join(blocks) + "\n", notes


def briefed(turn: Turn, request: str, material: Document | None, heading: str = "") -> str:
    """The request, after as much of the material as there is room for: the passages about the heading, if given."""
    if not material:
        return request
    return with_material(request, material.name, fitted(material, heading, turn.model.profile.room))


def as_markdown(table: Table) -> str:
    lines = [" | ".join(escaped(_line(cell)) for cell in row) for row in table.rows]
    lines.insert(1, " | ".join(["---"] * len(table.rows[0])))
    return "\n".join(f"| {line} |" for line in lines)


def _outline(turn: Turn, brief: str, fewest: int, most: int) -> tuple[str, str, list[str]]:
    """Asked for headings, a small model opens with "Introduction". Asked for topics, it gets specific."""
    headings = Annotated[list[Short], Meta(min_length=fewest, max_length=most)]
    shape: Any = msgspec.defstruct("Outline", [("title", Short), ("subtitle", _Sentence), ("topics", headings)])
    question = f"{brief}\nTopics: {most}" if fewest == most else brief
    outline = ask(turn, shape, "outline", question, max_tokens=150 + 30 * most)
    return _line(outline.title), _line(outline.subtitle), list(dict.fromkeys(map(_line, outline.topics)))


def _questions(turn: Turn, request: str, headings: list[str], material: Document | None) -> Iterator[tuple[str, str]]:
    """Each heading, and the question that gets its text. Knowing the others keeps it off their ground."""
    for done, heading in enumerate(headings):
        turn.emit(Progress(say("authoring.writing_part", heading=heading), done, len(headings)))
        brief = briefed(turn, request, material, heading)
        yield heading, f"{brief}\nAll headings: {'; '.join(headings)}\nWrite only: {heading}"


def _slides(turn: Turn, request: str, slides: int, material: Document | None) -> list[str]:
    framed = slides >= _FEWEST_WITH_AGENDA
    count = slides - 3 if framed else max(1, slides - 1)
    title, subtitle, headings = _outline(turn, briefed(turn, request, material), count, count)
    blocks = [f"# {title}", subtitle] if slides > 1 else []
    if framed:
        blocks += [f"## {say('authoring.agenda')}", _numbered(headings)]
    messages: list[str] = []
    said: set[str] = set()
    for heading, question in _questions(turn, request, headings, material):
        slide = ask(turn, _Slide, "slide", question, max_tokens=500)
        labels = {_line(each.text): _line(each.label).strip("*:： ") for each in slide.points}
        fresh = [text for text in labels if text not in said]  # A small model repeats whole sentences.
        points = [f"- **{labels[text]}** {text}" for text in (fresh if len(fresh) > 1 else labels)]
        said.update(labels)
        messages.append(_line(slide.message))
        blocks += [f"## {heading}", messages[-1], "\n".join(points)]
    if framed:
        spread = (round(each * (len(messages) - 1) / (_MOST_TAKEAWAYS - 1)) for each in range(_MOST_TAKEAWAYS))
        blocks += [f"## {say('authoring.takeaways')}", _numbered(list(dict.fromkeys(messages[at] for at in spread)))]
    return blocks


def _document(turn: Turn, request: str, pages: int, material: Document | None) -> list[str]:
    counts = (pages * _SECTIONS_A_PAGE,) * 2 if pages else (2, 8)
    title, subtitle, headings = _outline(turn, briefed(turn, request, material), *counts)
    blocks = [f"# {title}", subtitle]
    for heading, question in _questions(turn, request, headings, material):
        prose = ask(turn, _Prose, "section", question, max_tokens=900)
        items = "\n".join(f"- {_line(each)}" for each in dict.fromkeys(prose.items))
        blocks += filter(None, [f"## {heading}", *prose.paragraphs, items])
    return blocks


def _letter(turn: Turn, brief: str) -> list[str]:
    letter = ask(turn, _Letter, "letter", brief, max_tokens=1200)
    ending = f"{letter.closing}\n{letter.signature}"
    return [f"# {_line(letter.subject)}", letter.greeting, letter.facts, letter.wish, ending]


def _numbered(lines: list[str]) -> str:
    return "\n".join(f"{number}. {line}" for number, line in enumerate(lines, 1))


def _line(text: str) -> str:
    return " ".join(text.split())

"""Having the model write a file's content, a piece at a time so that any model keeps to the point.

The rows behind a spreadsheet or a chart come from a query on the user's file, or else from their words.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePath
from typing import Annotated, Any, NamedTuple, TypeVar

import msgspec
from msgspec import Meta, Struct

from assistant.core.budget import tokens
from assistant.core.events import Progress
from assistant.core.messages import Attachment, from_user
from assistant.core.structured import structured
from assistant.core.turn import Turn
from assistant.errors import BadArguments
from assistant.features.authoring.content import Table, squared
from assistant.features.files.access import readable
from assistant.features.files.passages import fitted
from assistant.features.tables.cells import figures_of
from assistant.features.tables.describing import SUFFIXES, description
from assistant.features.tables.layout import sheets_in
from assistant.features.tables.loading import open_tables
from assistant.features.tables.querying import basis_of, run_query, shown
from assistant.phrases import language, say
from assistant.text.documents.document import Document
from assistant.text.markdown import escaped
from assistant.text.numerals import with_digits

T = TypeVar("T")
_USUAL_SLIDES, _MOST_SLIDES, _MOST_PAGES = 8, 30, 10
_FEWEST_WITH_AGENDA = 7
_MOST_TAKEAWAYS = 4
_SECTIONS_A_PAGE = 3

_Short = Annotated[str, Meta(min_length=2, max_length=120)]
_Sentence = Annotated[str, Meta(min_length=4, max_length=400)]
_Paragraph = Annotated[str, Meta(min_length=10, max_length=1500)]
_MOST_ROWS = {"sheet": 1_048_000, "slides": 40, "document": 200, "letter": 40}
_MOST_CHARTED = 5000
_EVERYTHING = re.compile(r"\s*select\s+\*\s+from\s+t\s*;?\s*", re.IGNORECASE)

_Cell = Annotated[str, Meta(max_length=300)]
_Cells = Annotated[list[_Cell], Meta(max_length=20)]


def ask(
    turn: Turn, shape: type[T], part: str, question: str, *, max_tokens: int, check: Callable[[T], object] | None = None
) -> T:
    """`part` names a table in `prompts/parts.toml`. Examples in the user's language keep the answer in it."""
    taught: dict[str, Any] = msgspec.toml.decode((Path(__file__).parent / "prompts/parts.toml").read_bytes())[part]
    examples = [(each.pop("ask"), each) for each in taught.get(language(), taught["en"])]
    instructions = " ".join(taught["instructions"].split())
    return structured(
        turn, shape, instructions, question, purpose="making", examples=examples, check=check, max_tokens=max_tokens
    )


def with_material(question: str, name: str, text: str) -> str:
    return from_user(question, (Attachment(name, text),)).for_model()


class _Point(Struct):
    label: _Short
    text: _Sentence


class _Slide(Struct):
    points: Annotated[list[_Point], Meta(min_length=2, max_length=4)]
    message: _Sentence
    """Written last, it sums up the points. Written first, it is the same platitude on every slide."""


class _Prose(Struct):
    paragraphs: Annotated[list[_Paragraph], Meta(min_length=1, max_length=2)]
    items: Annotated[list[_Sentence], Meta(max_length=8)]


class _Letter(Struct):
    writer: _Short
    reader: _Short
    aim: _Sentence
    """These three are not printed. Without them a complaint may come out as the reply to one."""
    subject: _Short
    greeting: _Short
    facts: Annotated[str, Meta(min_length=10, max_length=5000)]
    wish: _Paragraph
    """Given a list of paragraphs, a small model signs off inside it and then again."""
    closing: _Short
    signature: _Short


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
        blocks = _letter(turn, _briefed(turn, request, material))
    elif kind == "slides":
        blocks = _slides(turn, request, length or _USUAL_SLIDES, material)
    else:
        blocks = _document(turn, request, length, material)
    return "\n\n".join(blocks) + "\n", notes


def _briefed(turn: Turn, request: str, material: Document | None, heading: str = "") -> str:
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
    headings = Annotated[list[_Short], Meta(min_length=fewest, max_length=most)]
    shape: Any = msgspec.defstruct("Outline", [("title", _Short), ("subtitle", _Sentence), ("topics", headings)])
    question = f"{brief}\nTopics: {most}" if fewest == most else brief
    outline = ask(turn, shape, "outline", question, max_tokens=150 + 30 * most)
    return _line(outline.title), _line(outline.subtitle), list(dict.fromkeys(map(_line, outline.topics)))


def _questions(turn: Turn, request: str, headings: list[str], material: Document | None) -> Iterator[tuple[str, str]]:
    """Each heading, and the question that gets its text. Knowing the others keeps it off their ground."""
    for done, heading in enumerate(headings):
        turn.emit(Progress(say("authoring.writing_part", heading=heading), done, len(headings)))
        brief = _briefed(turn, request, material, heading)
        yield heading, f"{brief}\nAll headings: {'; '.join(headings)}\nWrite only: {heading}"


def _slides(turn: Turn, request: str, slides: int, material: Document | None) -> list[str]:
    framed = slides >= _FEWEST_WITH_AGENDA
    count = slides - 3 if framed else max(1, slides - 1)
    title, subtitle, headings = _outline(turn, _briefed(turn, request, material), count, count)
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
    title, subtitle, headings = _outline(turn, _briefed(turn, request, material), *counts)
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


class Data(NamedTuple):
    tables: list[Table]
    totals: tuple[str, ...]
    notes: list[str]


class _Query(Struct):
    title: _Short
    sql: Annotated[str, Meta(max_length=1000)]
    totals: _Cells


class _Written(Struct):
    title: _Short
    columns: _Cells
    rows: Annotated[list[_Cells], Meta(max_length=100)]
    totals: _Cells


def is_table(source: str) -> bool:
    return PurePath(source).suffix.lower() in SUFFIXES


def from_file(turn: Turn, kind: str, request: str, source: str, sql: str, totals: tuple[str, ...]) -> Data:
    database, name = open_tables(turn, "make_file", source)
    title, most = PurePath(name).stem, _MOST_ROWS.get(kind, _MOST_CHARTED)

    def check(query: _Query) -> None:
        try:
            if run_query(database, query.sql, turn.cancel, most).more:
                raise ValueError(say("authoring.too_many_rows", most=most))
        except BadArguments as error:
            raise ValueError(str(error)) from None

    if not sql:
        question = with_material(f"For a {kind}: {request}", name, description(turn, database, name))
        query = ask(turn, _Query, "query", question, max_tokens=300, check=check)
        title, sql, totals = query.title, query.sql, totals or tuple(query.totals)
    if kind == "sheet" and _EVERYTHING.fullmatch(sql) and not totals and not database.piped:
        # A plain copy keeps what a query leaves out: titles, totals, remarks and further sheets.
        sheets = list(sheets_in(turn, readable(turn, "make_file", source).real))
        tables = [Table(squared(list(map(list, each.rows))), each.title or title, exact=each.exact) for each in sheets]
        remarks = (str(note) for each in sheets for note in each.notes)
        return Data([each for each in tables if each.rows], (), [say("authoring.copied", name=name), *remarks])
    found = run_query(database, sql, turn.cancel, most)
    if found.more:
        raise BadArguments(say("authoring.too_many_rows", most=most))
    if not found.rows:
        raise BadArguments(say("tables.no_rows"))
    rows = [[shown(value, field.like) for value, field in zip(row, found.fields, strict=True)] for row in found.rows]
    table = Table(squared([[field.label for field in found.fields], *rows]), title, exact=True)
    # The model knows a column by its name in SQL.
    labels = {field.like.name: field.label for field in found.fields if field.like}
    notes = [basis_of(found, name, several=len(database.tables) > 1), say("authoring.query", sql=sql)]
    return Data([table], tuple(labels.get(each, each) for each in totals), notes)


def from_words(
    turn: Turn, request: str, material: Document | None, totals: tuple[str, ...], *, for_chart: bool
) -> Data:
    def check(written: _Written) -> None:
        if not written.columns or any(len(row) != len(written.columns) for row in written.rows):
            raise ValueError(f"each row needs {len(written.columns) or 'some'} cells, one for each column")

    turn.emit(Progress(say("authoring.writing")))
    brief = _briefed(turn, request, material, request)
    written = ask(turn, _Written, "table", brief, max_tokens=2000, check=check)
    invented = _has_invented_figures(written.rows, brief)
    if for_chart and (invented or not written.rows):  # A chart of made-up figures would pass for fact.
        raise BadArguments(say("authoring.no_figures"))
    notes = [say("authoring.invented")] * invented
    if material and material.text not in brief:
        notes.append(say("authoring.excerpted", name=material.name))
    table = Table(squared([written.columns, *written.rows]), written.title)
    return Data([table], totals or tuple(written.totals), notes)


def _has_invented_figures(rows: Sequence[Sequence[str]], brief: str) -> bool:
    numbers = re.findall(r"\d+(?:[.,]\d+)*", f"{brief} {with_digits(brief)}")
    numbers += re.findall(r"\d+(?:\.\d+)?", brief)  # In 12,15,9 the commas part a list.
    stated = {found.values[0] for each in set(numbers) if (found := figures_of([each]))}
    columns = filter(None, map(figures_of, list(zip(*rows, strict=True))[1:]))
    return any(abs(value) not in stated for column in columns for value in column.values if value)

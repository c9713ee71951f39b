"""Having the model write a file's content, a piece at a time so that any model keeps to the point.

The rows behind a spreadsheet or a chart come from a query on the user's file, or else from their words.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from assistant.core.budget import tokens
from assistant.core.events import Progress
from assistant.core.messages import Attachment, from_user
from assistant.core.questions import ask, narrowed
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
from assistant.phrases import say
from assistant.text.documents.document import Document
from assistant.text.markdown import escaped, table
from assistant.text.numerals import with_digits

_USUAL_SLIDES, _MOST_SLIDES, _MOST_PAGES = 8, 30, 10
_FEWEST_WITH_AGENDA = 7
_MOST_TAKEAWAYS = 4
_SECTIONS_A_PAGE = 3
_SHORT_REQUEST = 100  # Tokens that an outline is sure to carry.

_Short = Annotated[str, Meta(min_length=2, max_length=120)]
_Sentence = Annotated[str, Meta(min_length=4, max_length=400)]
_Paragraph = Annotated[str, Meta(min_length=10, max_length=1500)]
_MOST_ROWS = {"sheet": 1_048_000, "slides": 40, "document": 200, "letter": 40}
_MOST_CHARTED = 5000
_ITEM_NUMBER = re.compile(r"^\d+\. ", re.MULTILINE)
_EVERYTHING = re.compile(r"\s*select\s+\*\s+from\s+t\s*;?\s*", re.IGNORECASE)

_Cell = Annotated[str, Meta(max_length=300)]
_Cells = Annotated[list[_Cell], Meta(max_length=20)]


def with_material(question: str, name: str, text: str) -> str:
    return from_user(question, (Attachment(name, text),)).for_model()


class _Topic(Struct):
    heading: _Short
    facts: Annotated[str, Meta(max_length=1500)]
    """The user's own. Unless they are shared out, the first part tells them all and the others repeat it."""
    covers: Annotated[str, Meta(max_length=400)]


class _Outline(Struct):
    title: _Short
    subtitle: _Sentence
    manner: _Sentence
    topics: list[_Topic]


class _Point(Struct):
    label: _Short
    text: _Sentence
    example: Annotated[str, Meta(max_length=200)] = ""
    """Without a place for one, a small model gives only platitudes."""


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
    wish: _Paragraph
    """It is printed after the facts. Written after them, it turns into more of them and asks for nothing."""
    subject: _Short
    greeting: _Short
    facts: Annotated[str, Meta(min_length=10, max_length=5000)]
    sign_off: _Short
    signature: _Short


def check_length(kind: str, length: int) -> None:
    most = {"slides": _MOST_SLIDES, "document": _MOST_PAGES}.get(kind)
    if most and not 0 <= length <= most:
        raise BadArguments(say("authoring.too_long", count=length, most=most))


def write(turn: Turn, kind: str, request: str, length: int, material: Document | None) -> tuple[str, list[str]]:
    """The Markdown, and what the user should know about it."""
    notes = [say("authoring.check_it")]
    if material and tokens(material.text) > turn.model.profile.room:
        notes.append(say("authoring.excerpted", name=material.name))
    turn.emit(Progress(say("authoring.writing")))
    if kind == "letter":
        blocks = _letter(turn, request, material)
    elif kind == "slides":
        blocks = _slides(turn, request, length or _USUAL_SLIDES, material)
    else:
        blocks = _document(turn, request, length, material)
    markdown = "\n\n".join(blocks) + "\n"
    if _numbers(_ITEM_NUMBER.sub("", markdown)) - _stated(f"{request}\n{material.text if material else ''}"):
        notes.append(say("authoring.invented"))
    if kind == "letter" and (dropped := _numbers(request) - _stated(markdown)):
        notes.append(say("authoring.dropped", figures=", ".join(f"{each:.15g}" for each in sorted(dropped))))
    return markdown, notes


def _briefed(turn: Turn, request: str, material: Document | None, heading: str = "") -> str:
    """The request, after as much of the material as there is room for: the passages about the heading, if given."""
    if not material:
        return request
    return with_material(request, material.name, fitted(material, heading, turn.model.profile.room))


def as_markdown(found: Table) -> str:
    return table([list(map(escaped, row)) for row in found.rows])


def _outline(turn: Turn, request: str, material: Document | None, fewest: int, most: int) -> _Outline:
    shape = narrowed(_Outline, "topics", Annotated[list[_Topic], Meta(min_length=fewest, max_length=most)])
    question = _briefed(turn, request, material) + f"\nTopics: {most}" * (fewest == most)
    return ask(turn, shape, "authoring.outline", question, max_tokens=400 + 80 * most)


def _in_turn(turn: Turn, outline: _Outline) -> Iterator[_Topic]:
    for done, topic in enumerate(outline.topics):
        turn.emit(Progress(say("authoring.writing_part", heading=topic.heading), done, len(outline.topics)))
        yield topic


def _question(turn: Turn, request: str, material: Document | None, outline: _Outline, topic: _Topic) -> str:
    """Shown the whole of a short request, every part would retell it."""
    about = f"Title: {outline.title}\nManner: {outline.manner}" if tokens(request) <= _SHORT_REQUEST else request
    scope = _line(f"{topic.facts} {topic.covers}")
    brief = _briefed(turn, about, material, f"{topic.heading}: {scope}")
    return f"{brief}\nHeading: {topic.heading}\nCover only: {scope}"


def _slides(turn: Turn, request: str, slides: int, material: Document | None) -> list[str]:
    framed = slides >= _FEWEST_WITH_AGENDA
    count = slides - 3 if framed else max(1, slides - 1)
    outline = _outline(turn, request, material, count, count)
    blocks = [f"# {_line(outline.title)}", _line(outline.subtitle)] if slides > 1 else []
    if framed:
        blocks += [f"## {say('authoring.agenda')}", _numbered(topic.heading for topic in outline.topics)]
    messages = []
    for topic in _in_turn(turn, outline):
        slide = ask(turn, _Slide, "authoring.slide", _question(turn, request, material, outline, topic), max_tokens=700)
        points = map(_bullet, slide.points)
        messages.append(_line(slide.message))
        blocks += [f"## {_line(topic.heading)}", messages[-1], "\n".join(points)]
    if framed:
        spread = (round(each * (len(messages) - 1) / (_MOST_TAKEAWAYS - 1)) for each in range(_MOST_TAKEAWAYS))
        blocks += [f"## {say('authoring.takeaways')}", _numbered(dict.fromkeys(messages[at] for at in spread))]
    return blocks


def _bullet(point: _Point) -> str:
    return f"- **{_line(point.label).strip('*:： ')}** {_line(point.text)}\n  {_line(point.example)}".rstrip()


def _document(turn: Turn, request: str, pages: int, material: Document | None) -> list[str]:
    outline = _outline(turn, request, material, pages * _SECTIONS_A_PAGE or 2, pages * _SECTIONS_A_PAGE or 8)
    blocks = [f"# {_line(outline.title)}", _line(outline.subtitle)]
    for topic in _in_turn(turn, outline):
        prose = _Prose([topic.facts], [])  # Asked to enlarge on bare facts, a model makes up more.
        if topic.covers or material or not topic.facts:
            question = _question(turn, request, material, outline, topic)
            prose = ask(turn, _Prose, "authoring.section", question, max_tokens=900)
        items = "\n".join(f"- {_line(each)}" for each in dict.fromkeys(prose.items))
        blocks += filter(None, [f"## {_line(topic.heading)}", *prose.paragraphs, items])
    return blocks


def _letter(turn: Turn, request: str, material: Document | None) -> list[str]:
    letter = ask(turn, _Letter, "authoring.letter", _briefed(turn, request, material), max_tokens=1200)
    ending = f"{letter.sign_off}\n{letter.signature}"
    return [f"# {_line(letter.subject)}", letter.greeting, letter.facts, letter.wish, ending]


def _numbered(lines: Iterable[str]) -> str:
    return "\n".join(f"{number}. {_line(line)}" for number, line in enumerate(lines, 1))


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
        query = ask(turn, _Query, "authoring.query", question, max_tokens=300, check=check)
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
    queried = Table(squared([[field.label for field in found.fields], *rows]), title, exact=True)
    # The model knows a column by its name in SQL.
    labels = {field.like.name: field.label for field in found.fields if field.like}
    notes = [basis_of(found, name, several=len(database.tables) > 1), say("authoring.query", sql=sql)]
    return Data([queried], tuple(labels.get(each, each) for each in totals), notes)


def from_words(
    turn: Turn, request: str, material: Document | None, totals: tuple[str, ...], *, for_chart: bool
) -> Data:
    def check(written: _Written) -> None:
        if not written.columns or any(len(row) != len(written.columns) for row in written.rows):
            raise ValueError(f"each row needs {len(written.columns) or 'some'} cells, one for each column")

    turn.emit(Progress(say("authoring.writing")))
    brief = _briefed(turn, request, material, request)
    written = ask(turn, _Written, "authoring.table", brief, max_tokens=2000, check=check)
    invented = _has_invented_figures(written.rows, brief)
    if for_chart and (invented or not written.rows):  # A chart of made-up figures would pass for fact.
        raise BadArguments(say("authoring.no_figures"))
    notes = [say("authoring.invented")] * invented
    if material and material.text not in brief:
        notes.append(say("authoring.excerpted", name=material.name))
    return Data(
        [Table(squared([written.columns, *written.rows]), written.title)], totals or tuple(written.totals), notes
    )


def _has_invented_figures(rows: Sequence[Sequence[str]], brief: str) -> bool:
    columns = filter(None, map(figures_of, list(zip(*rows, strict=True))[1:]))
    return not {abs(value) for column in columns for value in column.values if value} <= _stated(brief)


def _stated(brief: str) -> set[float]:
    """In digits or in words. In 12,15,9 the commas may part a list."""
    return _numbers(f"{brief} {with_digits(brief)} {brief.replace(',', ' ')}")


def _numbers(text: str) -> set[float]:
    found = (figures_of([each]) for each in set(re.findall(r"\d+(?:[.,]\d+)*", text)))
    return {value for each in filter(None, found) for value in each.values if value}

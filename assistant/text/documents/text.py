"""Plain text, CSV and HTML."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice

from assistant.errors import Failure
from assistant.phrases import say
from assistant.text.documents.document import MOST_CHARACTERS, Part, TooMuchText, label

_SEPARATORS = ",;\t|"
_ROWS_TO_JUDGE_BY = 50


def encoding_of(data: bytes) -> str | None:
    """None where the bytes are not text."""
    import chardet

    # The two that are left out would find other scripts in ordinary ASCII.
    return chardet.detect(data, max_bytes=len(data) + 1, prefer_superset=True, exclude_encodings=["hz", "utf-7"])[
        "encoding"
    ]


def decoded(name: str, data: bytes, charset: str = "") -> str:
    """The text, with every kind of line ending as a newline."""
    if len(data) > MOST_CHARACTERS * 2:
        raise TooMuchText(name)
    if not (encoding := charset or encoding_of(data)):
        raise Failure(say("documents.not_text", name=name))
    return io.TextIOWrapper(io.BytesIO(data), encoding, errors="replace").read().removeprefix("\ufeff")


def html_parts(html: str) -> list[Part]:
    """The title and the main text, without menus, scripts and the like."""
    import trafilatura

    # A bare fragment is not taken for HTML at all.
    page = html if re.search("<html", html, re.IGNORECASE) else f"<html><body>{html}</body></html>"
    if (tree := trafilatura.load_html(page)) is None:
        return []
    title = " ".join((tree.findtext(".//title") or "").split())
    main = trafilatura.extract(tree, output_format="markdown", include_comments=False, favor_recall=True)
    text = main or trafilatura.html2txt(page)
    return list(sections(text if title in text[:300] else f"{title}\n\n{text}"))


def sections(markdown: str) -> Iterable[Part]:
    """Text without pages is cited by its headings."""
    texts = re.split(r"\n(?=#{1,6} )", markdown)
    for text in texts:
        heading = re.match(r"#{1,6} +(.+)", text)
        unheaded = say("documents.opening") if len(texts) > 1 else ""
        yield Part(text.strip(), say("documents.section", title=label(heading[1])) if heading else unheaded)


def table_parts(text: str) -> list[Part]:
    """The table with commas, whatever it was saved with. Text that is no valid CSV stays as it is."""
    if declared := re.match(r"sep=(.)\n", text):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda each: _regularity(text, each))
    try:
        return [table(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True))]
    except csv.Error:
        return [Part(text)]


def table(rows: Iterable[Sequence[str]], place: str = "") -> Part:
    """The rows that hold anything, as CSV. The header is the first row that is about as full as any."""
    kept = [cells for row in rows if any(cells := [cell.strip() for cell in row])]
    start = min((next(at for at, cell in enumerate(row) if cell) for row in kept), default=0)
    width = max((max(at for at, cell in enumerate(row) if cell) + 1 for row in kept), default=0)
    filled = [sum(map(bool, row)) for row in kept[:_ROWS_TO_JUDGE_BY]]
    header = next((row for row, count in zip(kept, filled, strict=False) if count > max(filled) * 0.6), [])
    return Part(_as_csv(row[start:width] for row in kept), place, _as_csv([header[start:width]]))


def _as_csv(rows: Iterable[Sequence[str]]) -> str:
    written = io.StringIO()
    csv.writer(written, lineterminator="\n").writerows(rows)
    return written.getvalue().rstrip("\n")


def _regularity(text: str, separator: str) -> tuple[int, int]:
    """How many of the first rows split into the same number of cells, and that number."""
    try:
        rows = list(islice(csv.reader(io.StringIO(text[:100_000]), delimiter=separator), _ROWS_TO_JUDGE_BY))
    except csv.Error:
        return 0, 0
    return max(((count, width) for width, count in Counter(map(len, rows)).items() if width > 1), default=(0, 0))

"""Plain text and CSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from assistant.text.documents.document import ROWS_TO_JUDGE_BY, NotADocument, Part, table

_SEPARATORS = ",;\t|"
_ONE_COLUMN_WITH_COMMAS = re.compile(r"[^,;\t|\n]+(?:\n-?[\d. ]+(?:,\d*)?(?: ?€)?)+")  # A name above 1,50 and 2,25.
# Like the code pages of DOS, these would find other scripts in ordinary ASCII, or in a column of € and £.
_FAR_FETCHED = ("hz", "utf-7", "mac-cyrillic", "mac-greek", "mac-iceland", "mac-latin2", "mac-turkish")
_ESCAPE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))"


def encoding_of(data: bytes) -> str | None:
    """None where the bytes are not text."""
    import chardet

    found = chardet.detect(
        re.sub(_ESCAPE.encode(), b"", data),
        max_bytes=len(data) + 1,
        prefer_superset=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_MAC,
        exclude_encodings=_FAR_FETCHED,
    )
    return found["encoding"]


def decoded(name: str, data: bytes, charset: str = "") -> str:
    """The text, with every kind of line ending as a newline."""
    if not (encoding := charset or encoding_of(data)):
        raise NotADocument(name)
    return io.TextIOWrapper(io.BytesIO(data), encoding, errors="replace").read().removeprefix("\ufeff")


def as_shown(text: str) -> str:
    """Without the codes that colour a log in a terminal."""
    return re.sub(rf"{_ESCAPE}|\x1b\(B", "", text)


def csv_rows(text: str) -> Iterator[list[str]]:
    """The rows, whatever separator they were saved with. Raises `csv.Error` on reaching one that is invalid."""
    if declared := re.match(r"sep=(.)\n", text):
        separator, text = declared[1], text[declared.end() :]
    elif _ONE_COLUMN_WITH_COMMAS.fullmatch(text[:100_000].rstrip()):
        separator = ";"
    else:
        separator = max(_SEPARATORS, key=lambda each: _regularity(text, each))
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)


def csv_part(text: str) -> Part:
    """Text that is no valid CSV stays as it is."""
    try:
        return table(csv_rows(text))
    except csv.Error:
        return Part(text)


def _regularity(text: str, separator: str) -> tuple[int, int]:
    """How many of the first rows split into the same number of cells, and that number."""
    try:
        rows = list(islice(csv.reader(io.StringIO(text[:100_000]), delimiter=separator), ROWS_TO_JUDGE_BY))
    except csv.Error:
        return 0, 0
    return max(((count, width) for width, count in Counter(map(len, rows)).items() if width > 1), default=(0, 0))

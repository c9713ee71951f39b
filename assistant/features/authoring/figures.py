"""Numbers as people write them in tables."""

import re
import unicodedata
from collections.abc import Sequence

from msgspec import Struct

TOTAL = re.compile(r"(grand )?totals?:?|sum|合计|总计", re.IGNORECASE)

_BLANK = ("", "-", "–", "—", "n/a", "na", "nan", "null")
_MOST_DIGITS = 15  # Spreadsheets round beyond this, and such a "number" is an account or a card.
_FIGURE = (
    r"(?P<sign>[-−(]?)(?P<before>[$€£¥]?) ?(?P<minus>-?)"
    r"(?P<whole>0|[1-9]\d*|[1-9]\d{{0,2}}(?:{group}\d{{3}})+)(?:{point}(?P<fraction>\d+))?"
    r"(?P<power>[eE][-+]\d\d?)? ?(?P<after>[%€元]?)\)?"
)
_CONVENTIONS = [re.compile(_FIGURE.format(group=g, point=p)) for g, p in ((r"[,'\s]", r"\."), (r"[.'\s]", ","))]


class Figures(Struct, frozen=True):
    values: list[float | None]
    unit: str
    """A currency's sign, "%" or nothing."""
    decimals: int


def figures_of(cells: Sequence[str]) -> Figures | None:
    """None unless the column holds only numbers of one unit. All of it decides whether 1,234 has a decimal comma."""
    texts = [unicodedata.normalize("NFKC", cell).strip() for cell in cells]
    filled = {text for text in texts if text.casefold() not in _BLANK}
    for convention in _CONVENTIONS:
        matches = {text: match for text in filled if (match := convention.fullmatch(text))}
        units = {match["before"] or match["after"] for match in matches.values()} - {""}
        if filled and len(matches) == len(filled) and len(units) <= 1:
            if any(len(_digits(match)) > _MOST_DIGITS for match in matches.values()):
                return None
            values = [_value(matches[text]) if text in matches else None for text in texts]
            return Figures(values, "".join(units), max(len(match["fraction"] or "") for match in matches.values()))
    return None


def first_odd(cells: Sequence[str]) -> str:
    """The first cell that is neither blank nor a number."""
    return next((cell for cell in cells if cell.strip().casefold() not in _BLANK and not figures_of([cell])), "")


def _digits(match: re.Match[str]) -> str:
    return re.sub(r"\D", "", match["whole"])


def _value(match: re.Match[str]) -> float:
    size = float(f"{_digits(match)}.{match['fraction'] or 0}{match['power'] or ''}")
    return -size if match["sign"] or match["minus"] else size

"""Numbers as people write them in tables."""

import re
from collections.abc import Sequence

from msgspec import Struct

TOTAL = re.compile(r"(grand )?totals?:?|sum|合计|总计", re.IGNORECASE)

_BLANK = ("", "-", "–", "—", "n/a", "na")
_MOST_DIGITS = 15  # Spreadsheets round beyond this, and such a "number" is an account or a card.
_FIGURE = r"(?P<sign>[-−(]?)(?P<before>[$€£¥￥]?) ?(?P<minus>-?)(?P<whole>0|[1-9]\d*|[1-9]\d{{0,2}}(?:{group}\d{{3}})+)(?:{point}(?P<fraction>\d+))? ?(?P<after>[%€元]?)\)?"  # noqa: E501
_CONVENTIONS = [re.compile(_FIGURE.format(group=g, point=p)) for g, p in ((r"[,'\s]", r"\."), (r"[.'\s]", ","))]


class Figures(Struct, frozen=True):
    values: list[float | None]
    unit: str
    """A currency's sign, "%" or nothing."""
    decimals: int


def figures_of(cells: Sequence[str]) -> Figures | None:
    """None unless the column holds only numbers of one unit. All of it decides whether 1,234 has a decimal comma."""
    texts = [cell.strip() for cell in cells]
    filled = {text for text in texts if text.casefold() not in _BLANK}
    for convention in _CONVENTIONS:
        matches = {text: match for text in filled if (match := convention.fullmatch(text))}
        units = {match["before"] or match["after"] for match in matches.values()} - {""}
        if filled and len(matches) == len(filled) and len(units) <= 1:
            digits = {text: re.sub(r"\D", "", match["whole"]) for text, match in matches.items()}
            if max(map(len, digits.values())) > _MOST_DIGITS:
                return None
            values = {
                text: float(f"{'-' if match['sign'] or match['minus'] else ''}{digits[text]}.{match['fraction'] or 0}")
                for text, match in matches.items()
            }
            decimals = max(len(match["fraction"] or "") for match in matches.values())
            return Figures([values.get(text) for text in texts], "".join(units), decimals)
    return None

"""Reading prices, times and other figures in the user's words."""

import re
import unicodedata
from collections.abc import Sequence

from msgspec import Struct, structs

# For each kind of figure: how each unit is written, and its size in the kind's first unit.
_UNITS: dict[str, dict[str, float]] = {
    "time": {
        "minutes?|mins?|分钟": 1,
        "seconds?|secs?|秒": 1 / 60,
        "hours?|hrs?|h|个?小时": 60,
        "days?|天": 1440,
        "weeks?|周|个?星期": 10_080,
        "months?|个月": 43_830,
        "years?|yrs?|年": 525_960,
    },
    "distance": {"met(?:er|re)s?|m|米": 1, "kilomet(?:er|re)s?|km|公里|千米": 1000, "miles?|mi|英里": 1609.344},
    "weight": {"grams?|g|克": 1, "kilo(?:gram)?s?|kg|公斤|千克": 1000, "lbs?|磅": 453.592, "oz": 28.3495, "斤": 500},
    "area": {r"sq\.? ?m|m2|square met(?:er|re)s?|平方?米|平": 1, r"sq\.? ?ft|ft2|square f[eo]{2}t": 0.092903},
    "storage": {"mb": 1, "gb": 1000, "tb": 1e6},
    "percent": {"%|percent": 1},
    "rating": {"stars?|星": 1},
    "money USD": {r"us\$|\$|usd|dollars?|bucks|美元|美金": 1},
    "money EUR": {"€|eur|euros?|欧元": 1},
    "money GBP": {"£|gbp|pounds?|英镑": 1},
    "money CNY": {"¥|cny|rmb|yuan|元|块钱?|人民币": 1},
    "money JPY": {"jpy|yen|日元|円": 1},
    "money INR": {"₹|inr|rupees?": 1},
    **{f"money {code}": {code.lower(): 1} for code in ("AUD", "CAD", "CHF", "DKK", "HKD", "NOK", "PLN", "SEK", "SGD")},
}
_PERIODS = {
    "hour|hr|h|小时|时": 2080,
    "night|day|晚|天|日": 365,
    "week|wk|周": 52,
    "month|mo|月": 12,
    "year|yr|annum|年": 1,
}
_MULTIPLES = {"k": 1e3, "千": 1e3, "万": 1e4, "million": 1e6}

_SPELLINGS = sorted(
    (each for units in _UNITS.values() for unit in units for each in re.split(r"\|(?![^(]*\))", unit)),
    key=len,
    reverse=True,
)
_MONEY = "|".join(unit for kind, units in _UNITS.items() if kind.startswith("money") for unit in units)
_PERIOD = "|".join(_PERIODS)
_NUMBER = r"\d{1,3}(?:[, ]\d{3}(?!\d))+(?:\.\d+|,\d\d?(?!\d))?|\d{1,3}(?:\.\d{3})+,\d\d?|\d+(?:[.,]\d+)?"
_SIGN_OF_THE_NEXT = rf" (?:[$€£¥₹]\d|(?:{_MONEY}) ?[\d,.]+ ?$)"  # As in "Pixel 9 $799".
_MINUTES = r"(?: ?(?P<minutes>[0-5]?\d) ?(?:minutes?|mins?|m|分钟?)(?![a-z])|(?P<bare_minutes>[0-5]\d)(?!\d))"
_FIGURE = re.compile(
    rf"(?:每?(?P<each>[月年周时日晚])[薪租费]?)?(?:(?<![a-z])(?P<sign>{_MONEY}) ?|(?<![a-z\d.]))(?P<number>{_NUMBER})"
    r"(?: ?(?P<multiple>(?:k|million)(?![a-z])|千(?![米克])|万))?"
    rf"(?:(?!{_SIGN_OF_THE_NEXT})[ -]?(?P<unit>{'|'.join(_SPELLINGS)})(?![a-z]))?"
    rf"(?:(?:(?<=h)|(?<=hr)|(?<=hour)|(?<=hours)|(?<=时)){_MINUTES})?"
    rf"(?: ?(?:/|per |an? |每|一)(?P<period>{_PERIOD})(?![a-z])| (?P<ly>hour|night|week|month|year)ly)?"
)
_CLAUSE_END = re.compile(r"[;()\n。、]|[,.](?!\d)|(?<!\d),| and | but | with ")


class Figure(Struct, frozen=True):
    value: float
    kind: str
    """Such as "time" or "money EUR"; "" for a bare number. Figures of one kind can be compared."""
    text: str
    clause: str
    """The words around it, which may say what it measures."""
    times_a_year: int = 0
    """How often it falls due; 0 if that is not said."""

    @property
    def family(self) -> str:
        return self.kind.partition(" ")[0]

    @property
    def lead(self) -> str:
        return self.clause.rpartition(self.text)[0]


def plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())


def figures_in(text: str) -> list[Figure]:
    found = []
    for clause in _CLAUSE_END.split(plain(text.replace("\n", ";"))):
        matches = list(_FIGURE.finditer(clause))
        for position, match in enumerate(matches):
            start = matches[position - 1].end() if position else 0
            end = matches[position + 1].start() if position + 1 < len(matches) else None
            # "Pixel 9 799 USD" may be one number or two.
            if " " not in match["number"] or match["sign"] or not re.search(r"\w $", clause[: match.start()]):
                found.append(_figure(match, clause[start:end]))
    return found


def comparable(figures: Sequence[Figure]) -> list[float] | None:
    """The figures on one scale, or None if they are of different kinds."""
    if len({each.kind for each in figures if each.kind}) > 1:
        return None
    # A figure with no period is taken to have that of the others, as in "$900 a month or $1,100".
    usual = next((each.times_a_year for each in figures if each.times_a_year), 1)
    return [each.value * (each.times_a_year or usual) for each in figures]


def _figure(match: re.Match[str], clause: str) -> Figure:
    written = match["sign"] or match["unit"] or ""
    value = _number(match["number"], money=bool(re.fullmatch(_MONEY, written))) * _MULTIPLES.get(match["multiple"], 1)
    figure = Figure(value, "", match[0].strip(), clause)
    for kind, units in _UNITS.items():
        for unit, size in units.items():
            if re.fullmatch(unit, written):
                minutes = int(match["minutes"] or match["bare_minutes"] or 0)
                figure = structs.replace(figure, value=value * size + minutes, kind=kind)
    period = match["period"] or match["ly"] or match["each"] or ""
    times = next((times for names, times in _PERIODS.items() if re.fullmatch(names, period)), 0)
    return structs.replace(figure, times_a_year=times)


def _number(digits: str, *, money: bool) -> float:
    """Reads 1,200.50, 1 200 and 1.200,50 alike. Money has no third decimal, so €1.200 is twelve hundred."""
    if re.search(r",\d\d?$", digits) or (money and re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", digits)):
        digits = digits.replace(".", "").replace(",", ".")
    return float(digits.replace(",", "").replace(" ", ""))

"""From the figures and words that a rule has matched to fields of `Parts`."""

import os
import re
from datetime import datetime, timedelta
from typing import Any

from assistant.text.dates.parts import Shift, Unreadable
from assistant.text.dates.spelling import MONTHS, WEEKDAYS

Fields = dict[str, Any]

_UNIT_SIZES = {"second": (1, "seconds"), "minute": (60, "seconds"), "hour": (3600, "seconds"), "day": (1, "days")}
_UNIT_SIZES |= {"week": (7, "days"), "workday": (1, "workdays"), "month": (1, "months"), "year": (12, "months")}


def clock(hour: str, minute: str | None = None, half: str | None = None) -> Fields:
    if int(minute or 0) > 59 or int(hour) > 24 or (half == "am" and int(hour) > 12):
        raise Unreadable
    on_24_hours = int(hour) > 12 or (hour.startswith("0") and not half)
    fields = {"hour": int(hour), "minute": int(minute or 0)}
    return fields | ({"half": "24" if on_24_hours else half} if on_24_hours or half else {})


def near_hour(found: re.Match[str]) -> Fields:
    """For "ten to five pm", whose four groups are those words."""
    minutes = {"half": 30, "quarter": 15}.get(found[1]) or int(found[1].split()[0])
    fields = {"noon": clock("12", half="pm"), "midnight": clock("24")}.get(found[3]) or clock(found[3], half=found[4])
    return fields | {"minute": minutes if found[2] in ("past", "after") else -minutes}


def calendar_date(month: str, day: str | None = None, year: str | None = None) -> Fields:
    fields = {"month": int(month) if month.isdigit() else MONTHS.index(month) + 1}
    if day:
        fields["day"] = int(day)
    if year:
        fields["year"] = datetime.strptime(year, "%y" if len(year) == 2 else "%Y").year
    return fields


def numeric_date(first: str, second: str, year: str | None = None, *, day_first: bool = False) -> Fields:
    if int(first) > 12 or (int(second) <= 12 and (day_first or _locale_puts_day_first())):
        first, second = second, first
    return calendar_date(first, second, year)


def _locale_puts_day_first() -> bool:
    name = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_TIME", "LANG"))), "").partition(".")[0]
    if "_" not in name:
        return False
    from babel import Locale, UnknownLocaleError

    try:
        pattern: str = Locale.parse(name).date_formats["short"].pattern
    except (UnknownLocaleError, ValueError):
        return False
    return pattern.index("d") < pattern.index("M")


def shift(duration: str, sign: int = 1, **more: bool) -> Fields:
    totals = dict.fromkeys(("months", "days", "workdays", "seconds"), 0.0)
    for figure, unit in re.findall(rf"([\d.]+) ({'|'.join(_UNIT_SIZES)})", duration):
        factor, counted_in = _UNIT_SIZES[unit]
        totals[counted_in] += sign * factor * float(figure)
    months, days, workdays, seconds = totals.values()
    if not (months.is_integer() and workdays.is_integer()):
        raise Unreadable
    return {"shift": Shift(int(months), int(days), int(workdays), timedelta(days - int(days), seconds)), **more}


def weekdays(names: str) -> Fields:
    return {"weekdays": tuple(sorted({WEEKDAYS.index(name) for name in re.findall("|".join(WEEKDAYS), names)}))}


def run_of_weekdays(first: str, last: str) -> tuple[int, ...]:
    start, end = WEEKDAYS.index(first), WEEKDAYS.index(last)
    return tuple(sorted((start + step) % 7 for step in range((end - start) % 7 + 1)))


def interval(count: str | None) -> Fields:
    return {"interval": 2 if count == "other" else int(count)} if count else {}


def rank(word: str) -> Fields:
    return {"nth": -1 if word == "last" else int(word[0])}

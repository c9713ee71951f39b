"""Taking a phrase apart. Each rule, in order, claims the words that it knows; a word left over is a refusal."""

import os
import re
import unicodedata
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from assistant.text.dates import spelling
from assistant.text.dates.names import HOLIDAYS, SHORT_NAMES
from assistant.text.dates.parts import Parts, Shift, Unreadable
from assistant.text.dates.spelling import MONTHS, WEEKDAYS

Fields = dict[str, Any]

_UNIT_SIZES = {"second": (1, "seconds"), "minute": (60, "seconds"), "hour": (3600, "seconds"), "day": (1, "days")}
_UNIT_SIZES |= {"week": (7, "days"), "workday": (1, "workdays"), "month": (1, "months"), "year": (12, "months")}
_MONTH = f"({'|'.join(MONTHS)})"
_WEEKDAY = f"(?:{'|'.join(WEEKDAYS)})"
_UNIT = "(?:second|minute|hour|day|workday|week|month|year)"
_DURATION = rf"((?:[\d.]+ {_UNIT}(?: and| plus)? )*[\d.]+ {_UNIT})"
_DAY = rf"(\d\d?)(?:th(?: day)?|(?![:.]\d| (?:am|pm|oclock|{_UNIT})\b))"
_HALF = "(?: (am|pm))?"
_AT = "(?:at|around|about|by|before)"
_AHEAD = {"last": -1, "this": 0, "next": 1}
_FILLER = re.compile(
    rf"\b(?:{_AT}|for|on|the|of|in|this|coming|and|sharp|starting|from|due|same|instead|time|oclock|ish)\b|[|./]|(?<!\d)-(?!\d)"
)


def parts_of(text: str) -> Parts:
    fields: Fields = {}
    text = unicodedata.normalize("NFKC", text).lower().replace("'", "").replace("’", "")
    text = spelling.numerals_reworded(spelling.ordinals_as_digits(re.sub(r"(?<=[a-z])(?:-|\. )(?=[a-z])", " ", text)))
    text = spelling.in_standard_words(spelling.in_english(_without_holiday(text, fields)))
    for pattern, read in _RULES:
        while found := re.search(rf"(?<![\w:.]){pattern}(?![\w:]|\.\d)", text):
            _add(fields, read(found))
            text = f"{text[: found.start()]}|{text[found.end() :]}"
    if rest := " ".join(re.sub(r"(?<=\d)\.(?=\d)", ":", text).split()):
        _add(fields, _loose_number(_FILLER.sub("", rest).strip(), fields))
    if not fields or (len(fields.get("weekdays", ())) > 1 and "every" not in fields):
        raise Unreadable
    return Parts(**fields)


def _without_holiday(text: str, fields: Fields) -> str:
    for names in HOLIDAYS:
        if found := re.search(rf"(?<![a-z])(?:{names})(?: day)?(?![a-z])", text):
            fields["holiday"] = names
            return f"{text[: found.start()]} | {text[found.end() :]}"
    return text


def _add(fields: Fields, more: Fields) -> None:
    for name, value in more.items():
        if fields.setdefault(name, value) != value:
            raise Unreadable


def _loose_number(rest: str, fields: Fields) -> Fields:
    """A number with no mark of its own is what the rest of the phrase leaves open, where that is only one thing."""
    if not rest:
        return {}
    found = re.fullmatch(r"(\d\d?)(?:[: ]([0-5]\d))?", rest)
    if not (found and fields):
        raise Unreadable
    if "weekdays" in fields and not (found[2] or fields.keys() & {"day", "daypart", "weeks_ahead", "every"}):
        if int(rest) <= 12 and "hour" not in fields:
            raise Unreadable
        return {"day": int(rest)}
    return _clock(found[1], found[2])


def _clock(hour: str, minute: str | None = None, half: str | None = None) -> Fields:
    if int(minute or 0) > 59 or int(hour) > 24 or (half == "am" and int(hour) > 12):
        raise Unreadable
    on_24_hours = int(hour) > 12 or (hour.startswith("0") and not half)
    fields = {"hour": int(hour), "minute": int(minute or 0)}
    return fields | ({"half": "24" if on_24_hours else half} if on_24_hours or half else {})


def _near_hour(found: re.Match[str]) -> Fields:
    """For "ten to five pm", whose four groups are those words."""
    minutes = {"half": 30, "quarter": 15}.get(found[1]) or int(found[1].split()[0])
    fields = {"noon": _clock("12", half="pm"), "midnight": _clock("24")}.get(found[3]) or _clock(
        found[3], half=found[4]
    )
    return fields | {"minute": minutes if found[2] in ("past", "after") else -minutes}


def _calendar_date(month: str, day: str | None = None, year: str | None = None) -> Fields:
    fields = {"month": int(month) if month.isdigit() else MONTHS.index(month) + 1}
    if day:
        fields["day"] = int(day)
    if year:
        fields["year"] = datetime.strptime(year, "%y" if len(year) == 2 else "%Y").year
    return fields


def _numeric_date(first: str, second: str, year: str | None = None, *, day_first: bool = False) -> Fields:
    if int(first) > 12 or (int(second) <= 12 and (day_first or _locale_puts_day_first())):
        first, second = second, first
    return _calendar_date(first, second, year)


def _locale_puts_day_first() -> bool:
    name = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_TIME", "LANG"))), "").partition(".")[0]
    if "_" not in name:
        return False
    from babel import Locale, UnknownLocaleError

    try:
        pattern: str = Locale.parse(name).date_formats["short"].pattern
    except UnknownLocaleError, ValueError:
        return False
    return pattern.index("d") < pattern.index("M")


def _shift(duration: str, sign: int = 1, **more: bool) -> Fields:
    totals = dict.fromkeys(("months", "days", "workdays", "seconds"), 0.0)
    for figure, unit in re.findall(rf"([\d.]+) ({'|'.join(_UNIT_SIZES)})", duration):
        factor, counted_in = _UNIT_SIZES[unit]
        totals[counted_in] += sign * factor * float(figure)
    months, days, workdays, seconds = totals.values()
    if not (months.is_integer() and workdays.is_integer()):
        raise Unreadable
    return {"shift": Shift(int(months), int(days), int(workdays), timedelta(days - int(days), seconds)), **more}


def _weekdays(names: str) -> Fields:
    return {"weekdays": tuple(sorted({WEEKDAYS.index(name) for name in re.findall("|".join(WEEKDAYS), names)}))}


def _run_of_weekdays(first: str, last: str) -> tuple[int, ...]:
    start, end = WEEKDAYS.index(first), WEEKDAYS.index(last)
    return tuple(sorted((start + step) % 7 for step in range((end - start) % 7 + 1)))


def _interval(count: str | None) -> Fields:
    return {"interval": 2 if count == "other" else int(count)} if count else {}


def _rank(word: str) -> Fields:
    return {"nth": -1 if word == "last" else int(word[0])}


# They read the standard words of `spelling`: "2nd" is "2th", and units are singular. What they claim becomes a "|".
_RULES: tuple[tuple[str, Callable[[re.Match[str]], Fields]], ...] = (
    # How Chinese words such as 后天 and 下周 arrive
    (r"(day|week|month|year)([+-]\d)", lambda m: {f"{m[1]}s_ahead": int(m[2])}),
    # Dates in figures
    (r"(\d{4}) ?[-/.] ?(\d\d?) ?[-/.] ?(\d\d?)", lambda m: _calendar_date(m[2], m[3], m[1])),
    (r"(20\d\d)([01]\d)([0-3]\d)", lambda m: _calendar_date(m[2], m[3], m[1])),
    (r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)", lambda m: _numeric_date(m[1], m[3], m[4], day_first=m[2] == ".")),
    (r"(\d{4})[-/](\d\d)", lambda m: _calendar_date(m[2], year=m[1])),
    (r"(\d\d?) ?/ ?(\d\d?)", lambda m: _numeric_date(m[1], m[2])),
    (r"on (\d\d?)[-.](\d\d?)(?! [ap]m)", lambda m: _numeric_date(m[1], m[2])),
    (r"^(\d\d?)-(\d\d)(?=$| at)", lambda m: _numeric_date(m[1], m[2])),
    # Repeats
    (rf"for (?:the )?(?:next |coming |another )?{_DURATION}", lambda m: {"lasts": _shift(m[1])["shift"]}),
    (r"for the (?:next|coming) (week|month|year)", lambda m: {"lasts": _shift(f"1 {m[1]}")["shift"]}),
    (r"(\d+) times", lambda m: {"times": int(m[1])}),
    (r"every (?:(other|\d+) )?(minute|hour|day|week|month|year)", lambda m: {"every": m[2]} | _interval(m[1])),
    (
        rf"every ([1-5]th|last) ({_WEEKDAY})(?: of (?:the )?month)?",
        lambda m: {"every": "month"} | _rank(m[1]) | _weekdays(m[2]),
    ),
    (rf"every ({_WEEKDAY}) to ({_WEEKDAY})", lambda m: {"every": "week", "weekdays": _run_of_weekdays(m[1], m[2])}),
    (
        rf"every (other )?({_WEEKDAY}(?:(?: and| every|/)* ?{_WEEKDAY})*)",
        lambda m: {"every": "week"} | _weekdays(m[2]) | _interval(m[1] and "2"),
    ),
    (r"(?:every )?weekday", lambda m: {"every": "week", "weekdays": (0, 1, 2, 3, 4)}),
    (r"every weekend", lambda m: {"every": "week", "weekdays": (5, 6)}),
    (r"every (dawn|morning|noon|afternoon|evening|night|midnight)", lambda m: {"every": "day", "daypart": m[1]}),
    (rf"every(?= {_MONTH}| \d\d?(?:th)? (?:of )?{_MONTH})", lambda m: {"every": "year"}),
    (r"every (\d\d?)th(?! day| week)", lambda m: {"every": "month", "day": int(m[1])}),
    # Dates with a month's name
    (rf"([1-5]th|last) ({_WEEKDAY})(?= (?:of|in)\b)", lambda m: _rank(m[1]) | _weekdays(m[2])),
    (rf"([1-5]th|last) week(?= (?:of|in) (?:the )?(?:{_MONTH}|month|next month|this month))", lambda m: _rank(m[1])),
    (rf"(\d\d?)(?:th)?[-/]{_MONTH}[-/](\d{{4}}|\d\d)", lambda m: _calendar_date(m[2], m[1], m[3])),
    (rf"(?<!\bat )(\d\d?) {_MONTH} (\d\d)(?! (?:am|pm|oclock|\d|{_UNIT}))", lambda m: _calendar_date(m[2], m[1], m[3])),
    (rf"{_MONTH}[-/](\d\d?)[-/](\d{{4}}|\d\d)", lambda m: _calendar_date(m[1], m[2], m[3])),
    (rf"(\d\d?)th (?:day )?(?:of )?{_MONTH}(?! \d\d?th)", lambda m: _calendar_date(m[2], m[1])),
    (rf"{_MONTH}[ ./-]*(?:the )?{_DAY}", lambda m: _calendar_date(m[1], m[2])),
    (rf"(?<!\bat )(\d\d?)[ ./-]*(?:of )?{_MONTH}", lambda m: _calendar_date(m[2], m[1])),
    (_MONTH, lambda m: _calendar_date(m[1])),
    # Times of day
    (
        r"(quarter|half|[1-5]?\d minute|[12]?[05]) (past|after|to|before) (\d\d?|noon|midnight)(?: oclock)?" + _HALF,
        _near_hour,
    ),
    (r"half (\d\d?)" + _HALF, lambda m: _clock(m[1], "30", m[2])),
    (r"(\d\d?) ?: ?(\d\d)(?::[0-5]\d)?(?: hour)?" + _HALF, lambda m: _clock(m[1], m[2], m[3])),
    (r"(?<!the )(?<!on )(\d\d?)[. ]?(\d\d) (am|pm)", lambda m: _clock(m[1], m[2], m[3])),
    (r"(\d\d?)(?: oclock)? (am|pm)", lambda m: _clock(m[1], half=m[2])),
    (r"(\d\d?) (?:oclock|ish)", lambda m: _clock(m[1])),
    (r"(0\d)([0-5]\d)(?: hour)?", lambda m: _clock(m[1], m[2])),
    (r"at (\d\d?)[. ]?([0-5]\d)(?: minute| hour)?", lambda m: _clock(m[1], m[2])),
    (rf"{_AT} (\d\d?)[. ]([0-5]\d)(?! {_UNIT})", lambda m: _clock(m[1], m[2])),
    (rf"{_AT} (\d\d?)(?! {_UNIT}| of)", lambda m: _clock(m[1])),
    (rf"({'|'.join(SHORT_NAMES)})(?: standard| daylight)?", lambda m: {"zone": SHORT_NAMES[m[1]]}),
    # Distances
    (r"(?:next|coming) (\d+) (day|week)", lambda m: {"length": int(m[1]) * (7 if m[2] == "week" else 1)}),
    (
        rf"(?:in|within|after) (?:about |around |another )?{_DURATION}(?: from now| later)?",
        lambda m: _shift(m[1], from_now=True),
    ),
    (rf"(later |earlier )?by {_DURATION}", lambda m: _shift(m[2], -1 if m[1] == "earlier " else 1)),
    (rf"{_DURATION} (?:from now|from today|hence)", lambda m: _shift(m[1], from_now=True)),
    (rf"{_DURATION} ago", lambda m: _shift(m[1], -1, from_now=True)),
    (rf"{_DURATION} (?:before|earlier|prior to)", lambda m: _shift(m[1], -1)),
    (rf"{_DURATION}(?: from| after| later| on|(?= today| tomorrow))", lambda m: _shift(m[1])),
    (rf"^(?:\+ ?)?{_DURATION}$", lambda m: _shift(m[1], from_now=True)),
    (r"(day|week|month|year) after next", lambda m: {f"{m[1]}s_ahead": 2}),
    (r"(day|week|month|year) before last", lambda m: {f"{m[1]}s_ahead": -2}),
    (r"(day|week|month|year) (after|before)", lambda m: _shift(f"1 {m[1]}", 1 if m[2] == "after" else -1)),
    (r"next workday", lambda m: _shift("1 workday")),
    # Days and periods, counted from today
    (r"last day(?= of)", lambda m: {"edge": "end"}),
    (r"(start|middle|end)(?: of)?(?: the)?(?: (day|week|month|year))?", lambda m: {"edge": m[1], "within": m[2] or ""}),
    (r"(last|this|next|coming) (day|week|month|year)", lambda m: {f"{m[2]}s_ahead": _AHEAD.get(m[1], 1)}),
    (
        r"(this|last) (dawn|morning|noon|afternoon|evening|night)",
        lambda m: {"days_ahead": _AHEAD[m[1]], "daypart": m[2]},
    ),
    (r"(dawn|morning|noon|afternoon|evening|night|midnight)", lambda m: {"daypart": m[1]}),
    (r"now", lambda m: _shift("0 second", from_now=True) | {"days_ahead": 0}),
    (r"(yesterday|today|tomorrow)", lambda m: {"days_ahead": ("yesterday", "today", "tomorrow").index(m[1]) - 1}),
    (rf"([1-5]th) ({_WEEKDAY})$", lambda m: _rank(m[1]) | _weekdays(m[2])),
    (rf"{_WEEKDAY}(?:(?: and|/)? ?{_WEEKDAY})*", lambda m: _weekdays(m[0])),
    (r"weekend", lambda m: {"weekend": True}),
    (r"(\d\d?)th(?: day)?(?: of (?:the )?month)?", lambda m: {"day": int(m[1])}),
    (r"(?:on|the) (\d\d?)", lambda m: {"day": int(m[1])}),
    (r"(\d\d?)(?= of \|)", lambda m: {"day": int(m[1])}),
    (r"((?:19|2[01])\d\d)", lambda m: {"year": int(m[1])}),
    (r"(next|last)", lambda m: {"direction": m[1]}),
    (r"lunar", lambda m: {"lunar": True}),
)

"""Repeats, as the RRULE of RFC 5545."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta
from itertools import count, islice, takewhile

from assistant.text.dates.parts import Parts, Unreadable

WEEKDAY_CODES = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
FREQUENCIES = {
    "minute": "MINUTELY",
    "hour": "HOURLY",
    "day": "DAILY",
    "week": "WEEKLY",
    "month": "MONTHLY",
    "year": "YEARLY",
}

_SHORTEST_MONTH = 28
_MOST_TIMES = 10_000


def rule_for(parts: Parts, first: datetime) -> str:
    rule = _endless_rule(parts, first.date())
    if not next_occurrence(rule, first, first):
        raise Unreadable
    if parts.times is not None and not 0 < parts.times <= _MOST_TIMES:
        raise Unreadable
    if parts.lasts:
        end = parts.lasts.after(datetime.combine(parts.lasts.from_day(first.date()), first.timetz()))
        return ending(rule, first, end - timedelta(seconds=1))  # A week has no eighth day.
    return with_fields(rule, COUNT=parts.times)


def ending(rule: str, first: datetime, end: datetime) -> str:
    """The rule with no time after `end`. A count, unlike an UNTIL, means the same in every zone."""
    times = takewhile(lambda each: each <= end, occurrences(with_fields(rule, COUNT=None), first))
    if not 0 < (total := len(list(islice(times, _MOST_TIMES + 1)))) <= _MOST_TIMES:
        raise Unreadable
    return with_fields(rule, COUNT=total)


def _endless_rule(parts: Parts, first: date) -> str:
    by_month = parts.every in ("month", "year")
    if parts.holiday or parts.lunar or parts.zone or parts.interval < 1:
        raise Unreadable
    if (parts.weekdays and by_month != bool(parts.nth)) or (parts.edge and parts.every != "month"):
        raise Unreadable
    # "Every Monday at midnight" falls on Tuesdays. No rule can say the day after, or before, a day of the month.
    overrun = next((each.days for each in parts.times_of_day()), 0)
    if (by_month and overrun) or (parts.shift and not parts.from_now):
        raise Unreadable
    weekdays = sorted((day + overrun) % 7 for day in parts.weekdays) or [first.weekday()]
    rule = {"FREQ": FREQUENCIES[parts.every], "INTERVAL": str(parts.interval) if parts.interval > 1 else ""}
    if parts.every == "year":
        rule["BYMONTH"] = str(first.month)
    if parts.every == "week" or parts.nth:
        rule["BYDAY"] = ",".join(f"{parts.nth or ''}{WEEKDAY_CODES[day]}" for day in weekdays)
    elif by_month and parts.edge == "end":
        rule["BYMONTHDAY"] = "-1"
    elif by_month and (day := parts.day or first.day) > _SHORTEST_MONTH:
        # On its own, the 31st would skip shorter months. This takes their last day.
        rule |= {"BYMONTHDAY": ",".join(map(str, range(_SHORTEST_MONTH, day + 1))), "BYSETPOS": "-1"}
    elif by_month:
        rule["BYMONTHDAY"] = str(day)
    return ";".join(f"{name}={value}" for name, value in rule.items() if value)


def fields_of(rule: str) -> dict[str, str]:
    return dict(field.split("=") for field in rule.split(";"))


def with_fields(rule: str, **fields: object) -> str:
    """A field given as None is taken out."""
    return ";".join(f"{name}={value}" for name, value in (fields_of(rule) | fields).items() if value is not None)


def elapsed_seconds(rule: str) -> int:
    """The gap of a repeat in hours or minutes, which is elapsed time. 0 for one that keeps to the wall clock."""
    fields = fields_of(rule)
    return {"MINUTELY": 60, "HOURLY": 3600}.get(fields["FREQ"], 0) * int(fields.get("INTERVAL", 1))


def occurrences(rule: str, first: datetime, after: datetime | None = None) -> Iterator[datetime]:
    """In order, in the zone of `first`, until the rule or the calendar ends."""
    since = after.timestamp() if after else first.timestamp() - 1
    stamps: Iterator[float]
    if gap := elapsed_seconds(rule):
        passed, total = max(int((since - first.timestamp()) // gap) + 1, 0), fields_of(rule).get("COUNT")
        stamps = (first.timestamp() + gap * each for each in (range(passed, int(total)) if total else count(passed)))
    else:
        from dateutil.rrule import rrulestr

        stamps = (each.timestamp() for each in rrulestr(rule, dtstart=first))
    with suppress(ValueError, OverflowError):
        yield from (datetime.fromtimestamp(stamp, first.tzinfo) for stamp in stamps if stamp > since)


def next_occurrence(rule: str, first: datetime, after: datetime) -> datetime | None:
    return next(occurrences(rule, first, after), None)

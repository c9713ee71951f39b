"""From a phrase to the stretch of time that it covers."""

import re
from contextlib import suppress
from datetime import datetime, timedelta

from msgspec import structs

from assistant.errors import BadArguments
from assistant.phrases import say
from assistant.text.dates.grammar import parts_of
from assistant.text.dates.parts import TIME_OF_DAY, Parts, Period, Shift, Unreadable, since_midnight
from assistant.text.dates.reading import LONGEST_PHRASE, RANGE, placed, read_when, unreadable
from assistant.text.dates.spelling import Rewording
from assistant.text.dates.written_out import spell_period

_HOUR, _DAY = timedelta(hours=1), timedelta(1)
_LONGEST = timedelta(400)
_HOURS_OF = {"dawn": (4, 7), "morning": (6, 12), "noon": (12, 14), "afternoon": (12, 18), "evening": (18, 22)}
_HOURS_OF |= {"night": (18, 24), "midnight": (23, 25)}
_REWORDINGS: tuple[Rewording, ...] = (
    (r"\bbetween\b", "from"),
    (r"\b(?:(?:the )?rest of|later(?= t)|all day|during|sometime)\b|全天|一?整天", ""),
    (r"^(?:upcoming|soon|the week ahead)$", "next 7 days"),
    (r"^(?:for )?the (week|month|year)$", r"this \1"),
    (r"^(?:in )?(?:the )?next hour$", "now"),
    (r"^(?:in )?(?:the )?next (?=\w+ (?:hours|minutes))", "now for "),
    (r"(?<=day) ([ap])m$", lambda found: " morning" if found[1] == "a" else " afternoon"),
    (r"(\d{4}-\d\d-\d\d)t(?=\d\d:\d\d(?::00)?(?: |$))", r"\1 "),
    (r"(.*(?:\d|[点半分]|中午))[以之]?后$", r"after \1"),
    (r"(.*(?:\d|[点半分]|中午))[以之]?前$", r"before \1"),
)


def read_period(phrase: str, now: datetime) -> Period:
    """For "next week", "Thursday afternoon" or "tomorrow from 2 to 4". A single time stands for an hour."""
    if len(phrase) > LONGEST_PHRASE:
        raise unreadable(phrase)
    period = _period(phrase, now)
    if period.last_day - period.first_day > _LONGEST or not 1900 < period.last_day.year < 9000:
        raise BadArguments(say("dates.too_long", period=spell_period(period)))
    return period


def _period(phrase: str, now: datetime) -> Period:
    words = phrase.strip().lower()
    for pattern, standard in _REWORDINGS:
        words = re.sub(pattern, standard, words).strip()
    for read in (_whole_days, _week_of, _run_of_hours, _open_hours, _hours):
        with suppress(ValueError, OverflowError, BadArguments):
            return read(words, now)
    when = read_when(phrase, now)
    if when.rule:
        raise unreadable(phrase)
    start = since_midnight(when.start.time())
    return Period(when.day, when.last_day, (start, start + _HOUR))


def _whole_days(phrase: str, now: datetime) -> Period:
    when = read_when(phrase, now)
    if when.timed or when.rule:
        raise Unreadable
    return Period(when.day, when.last_day)


def _week_of(phrase: str, now: datetime) -> Period:
    _, named = phrase.split("week of")
    monday = (day := read_when(named, now).day) - timedelta(day.weekday())
    return Period(monday, monday + timedelta(6))


def _run_of_hours(phrase: str, now: datetime) -> Period:
    opening, closing = map(_with_hour, re.split(rf"{RANGE.pattern}|(?<=[\dm])-(?=\d\d?:)", phrase))
    if opening.hour is None or closing.hour is None:
        raise Unreadable
    start, end = opening.times_of_day()[0], timedelta(hours=closing.hour % 12, minutes=closing.minute)
    if closing.half or closing.daypart:
        end = closing.times_of_day()[0]
    while end <= start:
        end += _DAY if closing.half or closing.daypart else _DAY / 2
    dated = [each for each in (opening, closing) if not each.says_only(*TIME_OF_DAY)] or [opening]
    first, last = (_hours_on(each, start, end, now) for each in (dated[0], dated[-1]))
    return first if last.last_day <= first.last_day else Period(first.first_day, last.last_day)


def _open_hours(phrase: str, now: datetime) -> Period:
    day, side, rest = re.split(r"(?:^| )(after|before) (?!tomorrow|yesterday)", phrase)
    parts = parts_of(f"{day} at {rest}")
    edge, *_ = parts.times_of_day()
    return _hours_on(parts, edge, _DAY, now) if side == "after" else _hours_on(parts, timedelta(), edge, now)


def _hours(phrase: str, now: datetime) -> Period:
    parts = parts_of(phrase)
    if parts.hour is None and parts.daypart:
        first, last = _HOURS_OF[parts.daypart]
        return _hours_on(parts, first * _HOUR, last * _HOUR, now)
    if not (parts.lasts and parts.lasts == Shift(elapsed=parts.lasts.elapsed)):
        raise Unreadable
    when = placed(structs.replace(parts, lasts=None), now)
    if not when.timed:
        raise Unreadable
    start = since_midnight(when.start.time())
    return Period(when.day, when.day, (start, start + parts.lasts.elapsed))


def _with_hour(phrase: str) -> Parts:
    """In a run of hours, a bare number is one."""
    return parts_of(re.sub(r"(?<![\w:.])\d\d?(?=$| on | tomorrow| today)", r"at \g<0>", phrase.strip()))


def _hours_on(parts: Parts, start: timedelta, end: timedelta, now: datetime) -> Period:
    if parts.zone or parts.every or not start < end:
        raise Unreadable
    days = structs.replace(parts, hour=None, minute=0, half="", daypart="")
    when = placed(Parts(days_ahead=0) if days == Parts() else days, now)
    return Period(when.day, when.last_day, (start, end))

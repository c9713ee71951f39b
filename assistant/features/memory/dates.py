"""Days in text: the past time that a question names, and the dates that a fact's relative words stand for."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from assistant.errors import BadArguments

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_STRETCH = r"(?:\d{1,3}|a(?= week)|one|two|three|four|five|ten|[一两三四五十]) ?个?(?:days?|weeks?|天|周|星期)"
_RELATIVE = re.compile(
    rf"(?<![a-z])(?:(?P<ago>{_STRETCH})(?: ago|以?前)|in {_STRETCH}|{_STRETCH}以?后"
    r"|(?:the day (?:after|before) )?(?:tomorrow|yesterday)|today|tonight"
    rf"|(?:last|this|next|on) {_WEEKDAY}|(?:last|this|next) (?:weekend|week|month|year)"
    r"|大?[后前]天|[今明昨][天晚]|[去今明]年|[上这本下]个?(?:(?:周|星期|礼拜)[一二三四五六日天末]?|月))(?![a-z'])",
    re.IGNORECASE,
)
_ORDINAL = r"(?:st|nd|rd|th)?"
_MONTH = f"(?P<month>{'|'.join(_MONTHS)})"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
# The reminders' date reader would take these to lie ahead.
_CALENDAR = (
    rf"{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?(?!\d)",
    rf"(?:{_YEAR}年)?(?P<month>\d\d?)月(?:(?P<day>\d\d?)[日号])?",
    rf"\b(?P<day>\d\d?){_ORDINAL} (?:of )?{_MONTH}\b(?:,? ?{_YEAR})?",
    rf"\b{_MONTH} (?P<day>\d\d?){_ORDINAL}\b(?:,? ?{_YEAR})?",
    rf"\b{_MONTH},? (?:of )?{_YEAR}",
    rf"\b(?:in|during|of|last) {_MONTH}\b",
    rf"(?:\b(?:in|during) |(?=\d+年)){_YEAR}",
)


class Period(NamedTuple):
    """In seconds since the epoch."""

    start: float
    end: float


def period_in(text: str, now: datetime) -> Period | None:
    """The day, week, month or year that the text names. A date without a year, or a weekday, is the latest such."""
    if not (days := _calendar_days(text, now.date()) or _latest_days(text, now)):
        return None
    first, last = days
    return Period(*(datetime.combine(day, time(), now.tzinfo).timestamp() for day in (first, last + timedelta(1))))


def with_dates(text: str, now: datetime) -> str:
    """The text with dates in place of words such as "tomorrow", which will mean nothing in a month."""

    def dated(match: re.Match[str]) -> str:
        if not (days := _relative_days(match, now)):
            return match[0]
        first, last = days
        year, month, day = f"{first.year}年", f"{first.month}月", f"{first.day}日"
        if first == last:
            english, chinese = f"on {first}", year + month + day
        elif (last - first).days < 7:
            english, chinese = f"between {first} and {last}", f"{year}{month}{day}至{last.month}月{last.day}日"
        elif first.month == last.month:
            english, chinese = f"in {_MONTHS[first.month - 1].title()} {first.year}", year + month
        else:
            english, chinese = f"in {first.year}", year
        return english if match[0].isascii() else chinese

    return _RELATIVE.sub(dated, text)


def _calendar_days(text: str, today: date) -> tuple[date, date] | None:
    if not re.search(rf"\d|{_MONTH}", text, re.IGNORECASE):
        return None
    for parts in (match.groupdict() for pattern in _CALENDAR if (match := re.search(pattern, text, re.IGNORECASE))):
        with suppress(ValueError):  # No such day.
            if "month" not in parts:
                return date(int(parts["year"]), 1, 1), date(int(parts["year"]), 12, 31)
            month = int(parts["month"]) if parts["month"].isdigit() else _MONTHS.index(parts["month"].lower()) + 1
            day = int(parts.get("day") or 1)
            first = date(int(parts.get("year") or today.year - ((month, day) > (today.month, today.day))), month, day)
            return first, first if parts.get("day") else (first + timedelta(31)).replace(day=1) - timedelta(1)
    return None


def _latest_days(text: str, now: datetime) -> tuple[date, date] | None:
    match = _RELATIVE.search(text)
    return _relative_days(match, now - timedelta(7 * match[0].lower().startswith("on "))) if match else None


def _relative_days(match: re.Match[str], now: datetime) -> tuple[date, date] | None:
    """The first day and the last."""
    from assistant.text.dates.reading import read_when

    with suppress(BadArguments):
        if stretch := match["ago"]:
            day = now.date() - (
                read_when(f"in {stretch}" if stretch.isascii() else f"{stretch}后", now).day - now.date()
            )
            return day, day
        when = read_when(match[0], now)
        return when.day, when.last_day
    return None

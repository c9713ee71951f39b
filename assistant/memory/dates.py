"""Days in text: the past time that a question names, and the dates that a fact's relative words stand for."""

import re
from calendar import monthrange
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_HAN_WEEKDAYS = "一二三四五六日天"
_DAYS = {
    "the day after tomorrow": 2,
    "the day before yesterday": -2,
    "tomorrow": 1,
    "yesterday": -1,
    "last night": -1,
    "today": 0,
    "tonight": 0,
    "大后天": 3,
    "后天": 2,
    "前天": -2,
    "明天": 1,
    "明晚": 1,
    "昨天": -1,
    "昨晚": -1,
    "今天": 0,
    "今晚": 0,
}
_SHIFTS = {"last": -1, "this": 0, "next": 1, "上": -1, "这": 0, "本": 0, "下": 1, "去": -1, "今": 0, "明": 1}
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "一": 1, "两": 2, "三": 3, "四": 4, "五": 5}
_UNITS = {"day": 1, "week": 7, "天": 1, "周": 7, "星期": 7}
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)}) ?个?(?P<unit>{'|'.join(_UNITS)})s?"
_RELATIVE = [
    re.compile(rf"(?<![a-z])(?:{pattern})(?![a-z'])", re.IGNORECASE)
    for pattern in (
        f"(?P<day>{'|'.join(_DAYS)})",
        f"(?:(?P<shift>last|this|next)|on) (?P<weekday>{'|'.join(_WEEKDAYS)})",
        f"(?<!每)(?P<shift>[上这本下])个?(?:周|星期|礼拜)(?P<weekday>[{_HAN_WEEKDAYS}])",
        f"in (?!a day){_COUNT}",
        f"{_COUNT}(?:(?P<past> ago|以?前)|以?后)",
        "(?P<shift>last|this|next|[上这本下]|[去今明](?=年)) ?个?(?P<span>week|month|year|周|星期|月|年)",
    )
]
_ORDINAL = r"(?:st|nd|rd|th)?"
_MONTH = f"(?P<month>{'|'.join(_MONTHS)})"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_ABSOLUTE = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_YEAR}-(?P<month>\d\d)(?:-(?P<date>\d\d))?(?!\d)",
        rf"(?:{_YEAR}年)?(?P<month>\d\d?)月(?:(?P<date>\d\d?)[日号])?",
        rf"\b(?P<date>\d\d?){_ORDINAL} (?:of )?{_MONTH}\b(?:,? ?{_YEAR})?",
        rf"\b{_MONTH} (?P<date>\d\d?){_ORDINAL}\b(?:,? ?{_YEAR})?",
        rf"\b{_MONTH},? (?:of )?{_YEAR}",
        rf"\b(?:in|during|of|last) {_MONTH}\b",
        rf"(?:\b(?:in|during) |(?=\d+年)){_YEAR}",
    )
]


class Period(NamedTuple):
    """In seconds since the epoch."""

    start: float
    end: float


def period_in(text: str, now: datetime) -> Period | None:
    """The day, week, month or year that the text names. A date without a year is the latest such."""
    for pattern in (*_ABSOLUTE, *_RELATIVE):
        if match := pattern.search(text):
            try:
                first, days = (_absolute if pattern in _ABSOLUTE else _relative)(match, now.date())
            except ValueError:  # No such day.
                continue
            start = datetime.combine(first, time(), now.tzinfo)
            return Period(start.timestamp(), (start + timedelta(days)).timestamp())
    return None


def with_dates(text: str, today: date) -> str:
    """The text with dates in place of words such as "tomorrow", which will mean nothing in a month."""

    def dated(match: re.Match[str]) -> str:
        first, days = _relative(match, today)
        english, chinese = {
            1: (f"on {first}", f"{first.year}年{first.month}月{first.day}日"),
            7: (f"in the week of {first}", f"{first.year}年{first.month}月{first.day}日起的一周"),
        }.get(days) or (
            (f"in {_MONTHS[first.month - 1].title()} {first.year}", f"{first.year}年{first.month}月")
            if days <= 31
            else (f"in {first.year}", f"{first.year}年")
        )
        return english if match[0].isascii() else chinese

    for pattern in _RELATIVE:
        text = pattern.sub(dated, text)
    return text


def _absolute(match: re.Match[str], today: date) -> tuple[date, int]:
    """The first day, and how many there are."""
    parts = match.groupdict()
    if "month" not in parts:
        return _year(int(parts["year"]))
    month = int(parts["month"]) if parts["month"].isdigit() else _MONTHS.index(parts["month"].lower()) + 1
    day = int(parts.get("date") or 1)
    year = int(parts.get("year") or today.year - ((month, day) > (today.month, today.day)))
    return date(year, month, day), 1 if parts.get("date") else monthrange(year, month)[1]


def _relative(match: re.Match[str], today: date) -> tuple[date, int]:
    parts = {name: value.casefold() for name, value in match.groupdict().items() if value}
    shift, monday = _SHIFTS.get(parts.get("shift", ""), 0), today - timedelta(today.weekday())
    match parts:
        case {"day": day}:
            return today + timedelta(_DAYS[day]), 1
        case {"weekday": weekday} if weekday in _HAN_WEEKDAYS:
            return monday + timedelta(7 * shift + min(_HAN_WEEKDAYS.index(weekday), 6)), 1
        case {"weekday": weekday}:
            ahead = (_WEEKDAYS.index(weekday) - today.weekday()) % 7
            return today + timedelta(ahead - 7 if shift < 0 else ahead or 7 * shift), 1
        case {"count": count, "unit": unit}:
            days = (_COUNTS.get(count) or int(count)) * _UNITS[unit]
            return today + timedelta(-days if "past" in parts else days), 1
        case {"span": "month" | "月"}:
            year, month = divmod(today.year * 12 + today.month - 1 + shift, 12)
            return date(year, month + 1, 1), monthrange(year, month + 1)[1]
        case {"span": "year" | "年"}:
            return _year(today.year + shift)
    return monday + timedelta(7 * shift), 7


def _year(year: int) -> tuple[date, int]:
    return date(year, 1, 1), (date(year + 1, 1, 1) - date(year, 1, 1)).days

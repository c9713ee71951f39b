"""Cutting a calendar into its series, so that only those which may touch a period need be parsed.

Parsing takes about a millisecond an event, and a calendar may hold tens of thousands.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path

from msgspec import Struct

from assistant.errors import Failure
from assistant.phrases import say

MOST_BYTES = 40_000_000

_FLAGS = re.IGNORECASE | re.MULTILINE
_FOLD = r"[\r\n]{1,4}[ \t]"
_WANTED = re.compile(
    r"^(?:UID|SEQUENCE|STATUS|TRANSP|SUMMARY|LOCATION|DTSTART|DTEND|DURATION|RRULE|RDATE|EXDATE|RECURRENCE-ID)[;:].*",
    _FLAGS,
)
_DATED = re.compile(r"^(?:DTSTART|DTEND|RDATE|RECURRENCE-ID)[;:].*|UNTIL=\d+", _FLAGS)
_DAY = re.compile(r"(?<=[:,/=])\d{8}")
_OPEN_ENDED = re.compile(r"^RRULE[;:](?!.*UNTIL=)|THISANDFUTURE|^DURATION[;:](?!PT(\d\d?H)?(\d{1,3}M)?$)|/P", _FLAGS)
_MARGIN_DAYS = 6  # For time zones, and for the durations that `_OPEN_ENDED` lets by.


class Series(Struct, frozen=True, array_like=True):
    """An event with its repeats and their exceptions."""

    key: str
    """It changes when the series does."""
    text: str
    zones: int
    """Its place in `Contents.zones`."""
    first: int
    last: int
    """It lies between these two days, given as ordinals."""


class Contents(Struct, frozen=True):
    zones: list[str] = []
    """What each file says about time zones."""
    series: list[Series] = []
    name: str = ""

    def between(self, first: date, last: date) -> list[Series]:
        start, end = first.toordinal(), last.toordinal()
        return [each for each in self.series if each.first <= end and each.last >= start]


def read_file(path: Path) -> str:
    with path.open("rb") as file:
        return calendar_text(path.name, file.read(MOST_BYTES + 1))


def calendar_text(name: str, data: bytes) -> str:
    """The text with each property on one line. Raises a `Failure` unless it is a whole calendar."""
    from assistant.text.documents.text import decoded

    if len(data) > MOST_BYTES:
        raise Failure(say("calendars.too_large", name=name, megabytes=MOST_BYTES // 10**6))
    # Programs fold lines in the middle of a character.
    text = re.sub(_FOLD, "", decoded(name, re.sub(_FOLD.encode(), b"", data))) if data else ""
    text = re.sub(r"(?m)(?<![ \t])[ \t]+$", "", text)
    marks = re.findall(r"^(BEGIN|END):VCALENDAR$", text, _FLAGS)
    if not marks:
        raise Failure(say("calendars.not_a_calendar", name=name))
    if marks[-1].upper() != "END":
        raise Failure(say("calendars.cut_off", name=name))
    return text


def contents_of(texts: Iterable[str]) -> Contents:
    """Descriptions, attendees and alarms are left out."""
    zones: dict[str, int] = {}
    by_uid: dict[str, tuple[int, list[str]]] = {}
    name = ""
    for calendar in (each for text in texts for each in re.split(r"^BEGIN:VCALENDAR$", text, flags=_FLAGS)[1:]):
        name = name or "".join(values("X-WR-CALNAME", calendar)[:1])
        said = [f"X-WR-TIMEZONE:{each}" for each in values("X-WR-TIMEZONE", calendar)[:1]]
        said += [f"BEGIN:VTIMEZONE{each}END:VTIMEZONE" for each in components("VTIMEZONE", calendar)]
        place = zones.setdefault("\n".join(said), len(zones))
        for event in components("VEVENT", calendar):
            own = "".join(re.split(r"^(?:BEGIN|END):VALARM$", event, flags=_FLAGS)[::2])
            text = "\n".join(("BEGIN:VEVENT", *_WANTED.findall(own), "END:VEVENT"))
            by_uid.setdefault("".join(values("UID", text)) or text, (place, []))[1].append(text)
    digests = [hashlib.blake2b(each.encode()).digest() for each in zones]
    series = [
        Series(hashlib.blake2b(text.encode(), digest_size=8, key=digests[place]).hexdigest(), text, place, *_span(text))
        for place, events in by_uid.values()
        for text in _joined(events)
    ]
    return Contents(list(zones), series, name)


def components(kind: str, text: str) -> Iterator[str]:
    """The inside of each one. One that is never closed runs to the next."""
    for rest in re.split(rf"^BEGIN:{kind}$", text, flags=_FLAGS)[1:]:
        yield re.split(rf"^END:{kind}$", rest, maxsplit=1, flags=_FLAGS)[0]


def values(name: str, text: str) -> list[str]:
    return re.findall(rf"^{name}(?:;[^:\n]*)?:(.*)", text, _FLAGS)


def _joined(events: list[str]) -> list[str]:
    """Events with one UID are a series, or versions of one event. Where they are neither, the UID was reused."""
    text = "\n".join(events)
    if len(events) == 1 or values("(?:RRULE|RDATE|RECURRENCE-ID)", text):
        return [text]
    if len({"".join(values("SEQUENCE", each)) or "0" for each in events}) > 1:
        return [text]
    return events


def _span(text: str) -> tuple[int, int]:
    whole = date.min.toordinal(), date.max.toordinal()
    days: dict[str, list[int]] = defaultdict(list)
    try:
        for line in _DATED.findall(text):
            days[line[:5].upper()] += [date.fromisoformat(each).toordinal() for each in _DAY.findall(line)]
        starts, every = days["DTSTA"], [day for each in days.values() for day in each]
        longest = max(days["DTEND"] or starts) - min(starts)
    except ValueError:
        return whole
    return min(every) - _MARGIN_DAYS, whole[1] if _OPEN_ENDED.search(text) else max(every) + abs(longest) + _MARGIN_DAYS

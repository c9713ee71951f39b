"""From a calendar's text to its events. The icalendar and recurring-ical-events libraries work out the repeats.

They take about a millisecond an event, and a calendar may hold tens of thousands. So it is first cut into its series,
and only those that may touch a period are parsed.
"""

import hashlib
import re
import threading
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta, tzinfo
from itertools import groupby
from pathlib import Path

from msgspec import Struct

from assistant.errors import Failure
from assistant.phrases import say
from assistant.text.dates.written_out import spell_day

MOST_BYTES = 40_000_000

# A pattern that starts with a line break is found many times faster than one that starts with "^".
_WANTED = re.compile(
    r"(?i)\n(?:UID|SEQUENCE|STATUS|TRANSP|SUMMARY|LOCATION|DTSTART|DTEND|DURATION|RRULE|RDATE|EXDATE|RECURRENCE-ID)[;:].*"
)
_ALARM = re.compile(r"(?is)\nBEGIN:VALARM\b.*?(?:\nEND:VALARM\b|\Z)")
_DATED = re.compile(r"(?i)\n(DTSTART|DTEND|RDATE|RECURRENCE-ID|RRULE)([;:].*)")
_DAY = re.compile(r"[:,/=](\d{8})")
_OPEN_ENDED = re.compile(
    r"(?i)\n(?:RRULE[;:](?!.*UNTIL=)|RECURRENCE-ID.*THISANDFUTURE|DURATION[;:](?!PT(\d\d?H)?(\d{1,3}M)?\n)|RDATE.*\dZ?/P)"
)
_MARGIN_DAYS = 6  # For time zones, and for the durations that `_OPEN_ENDED` lets by.
_LONGEST_TEXT = 200
# Counting up to today in such steps would take hours, and no calendar program writes them.
_TOO_FINE = re.compile(r"(?im)^RRULE.*(?:FREQ=(?:SECOND|MINUTE)LY(?!.*COUNT=\d{1,4}\b)|BYSECOND=\d+,)")
_one_at_a_time = threading.Lock()


class Event(Struct, frozen=True, array_like=True):
    start: datetime
    end: datetime
    """Both are in the user's zone, and the end is no part of it."""
    title: str
    location: str = ""
    busy: bool = True
    unknown_zone: str = ""
    """A zone that its calendar names and nothing defines. Its times are then as they were written."""

    @property
    def all_day(self) -> bool:
        return self.start.time() == self.end.time() == time() and self.start < self.end

    @property
    def last_day(self) -> date:
        return max(self.start, self.end - timedelta(seconds=1)).date()

    def touches(self, first: date, last: date) -> bool:
        return self.start.date() <= last and self.last_day >= first

    def overlaps(self, start: datetime, end: datetime) -> bool:
        return self.start < end and (self.end > start or self.start >= start)

    def hours_on(self, day: date) -> str:
        opens, closes = self.start.date() == day, self.last_day == day
        if self.all_day or not (opens or closes):
            return say("calendars.all_day")
        start, end = f"{self.start:%H:%M}", f"{self.end:%H:%M}"
        if opens and self.end - self.start < timedelta(1):
            return start if start == end else f"{start}–{end}"
        return say("calendars.from", time=start) if opens else say("calendars.until", time=end)

    def label(self) -> str:
        remarks = [self.location] if self.location else []
        if self.last_day > self.start.date() + timedelta(0 if self.all_day else 1):
            remarks.append(say("calendars.until", time=spell_day(self.last_day, year=False)))
        if self.unknown_zone:
            remarks.append(say("calendars.unknown_zone", zone=self.unknown_zone))
        title = self.title or say("calendars.untitled")
        return say("calendars.remarked", title=title, remarks=say("dates.comma").join(remarks)) if remarks else title

    def line(self) -> str:
        day = self.start.date()
        return say("calendars.line", day=spell_day(day), hours=self.hours_on(day), label=self.label())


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
    # Programs fold lines in the middle of a character. In UTF-16, the folds show only after decoding.
    for fold in (rb"\r[\r\n]{0,3}[ \t]", rb"\n\n{0,3}[ \t]"):
        data = re.sub(fold, b"", data)
    text = re.sub(r"\n\n{0,3}[ \t]", "", decoded(name, data)) if data else ""
    text = "\n".join(line.rstrip(" \t") for line in f"\n{text}\n".split("\n"))
    marks = re.findall(r"(?i)\n(BEGIN|END):VCALENDAR(?=\n)", text)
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
    for calendar in (each for text in texts for each in _after_each("BEGIN:VCALENDAR", text)):
        name = name or "".join(values("X-WR-CALNAME", calendar)[:1])
        said = [f"X-WR-TIMEZONE:{each}" for each in values("X-WR-TIMEZONE", calendar)[:1]]
        said += [f"BEGIN:VTIMEZONE{each}\nEND:VTIMEZONE" for each in components("VTIMEZONE", calendar)]
        place = zones.setdefault("\n".join(said), len(zones))
        for event in components("VEVENT", calendar):
            text = "".join(("BEGIN:VEVENT", *_WANTED.findall(_ALARM.sub("", event)), "\nEND:VEVENT"))
            by_uid.setdefault("".join(values("UID", text)) or text, (place, []))[1].append(text)
    digests = [hashlib.blake2b(each.encode()).digest() for each in zones]
    series = [
        Series(hashlib.blake2b(text.encode(), digest_size=8, key=digests[place]).hexdigest(), text, place, *_span(text))
        for place, events in by_uid.values()
        for text in _joined(events)
    ]
    return Contents(list(zones), series, name)


def components(kind: str, text: str) -> list[str]:
    """The inside of each one. One that is never closed runs to the next."""
    end = re.compile(rf"(?i)\nEND:{kind}(?!.)")
    return [end.split(rest, maxsplit=1)[0] for rest in _after_each(f"BEGIN:{kind}", text)]


def values(name: str, text: str) -> list[str]:
    return re.findall(rf"(?i)\n{name}(?:;[^:\n]*)?:(.*)", text)


def _after_each(line: str, text: str) -> list[str]:
    return re.split(rf"(?i)\n{line}(?!.)", text)[1:]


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
        for name, value in _DATED.findall(text):
            days[name.upper()] += [date.fromisoformat(each).toordinal() for each in _DAY.findall(value)]
        starts, every = days["DTSTART"], [day for each in days.values() for day in each]
        longest = max(days["DTEND"] or starts) - min(starts)
    except ValueError:
        return whole
    return min(every) - _MARGIN_DAYS, whole[1] if _OPEN_ENDED.search(text) else max(every) + abs(longest) + _MARGIN_DAYS


def expand(
    contents: Contents, wanted: Sequence[Series], first: date, last: date, zone: tzinfo | None
) -> dict[str, list[Event] | None]:
    """The events on those days for each series' key, or None for a series that cannot be read."""
    start, end = _local(first, zone), _local(last + timedelta(1), zone)
    found: dict[str, list[Event] | None] = dict.fromkeys(each.key for each in wanted)
    with _one_at_a_time, warnings.catch_warnings(action="ignore"):
        for place, group in groupby(sorted(wanted, key=lambda each: each.zones), key=lambda each: each.zones):
            opening = _with_zones(contents.zones[place])
            for series in group:
                # The libraries raise errors of many kinds for a damaged event, which must not hide the others.
                with suppress(Exception):
                    found[series.key] = _events(opening, series, start, end)
    return found


def _with_zones(zones: str) -> str:
    """Teach the library a calendar's own zones, and give the lines that start that calendar."""
    import icalendar
    from icalendar.timezone import tzp

    tzp.use_zoneinfo()  # It forgets those of the last calendar, which may have the same names.
    with suppress(ValueError, KeyError):
        icalendar.Calendar.from_ical(f"BEGIN:VCALENDAR\n{zones}\nEND:VCALENDAR\n")
    usual = [f"X-WR-TIMEZONE:{each}\n" for each in values("X-WR-TIMEZONE", f"\n{zones}") if tzp.timezone(each)]
    return "".join(("BEGIN:VCALENDAR\n", *usual))


def _events(opening: str, series: Series, start: datetime, end: datetime) -> list[Event]:
    import icalendar
    import recurring_ical_events
    from icalendar.timezone import tzp

    text = re.sub(r"(?m)^RRULE.*", lambda rule: rule[0].replace(" ", ""), series.text)  # Exchange writes "MO, TU".
    calendar = icalendar.Calendar.from_ical(f"{opening}{text}\nEND:VCALENDAR\n")
    if _TOO_FINE.search(series.text) or any(each.errors for each in calendar.walk("VEVENT")):
        raise ValueError
    named = re.search(r'(?im)^DTSTART.*;TZID=("[^"]*"|[^:;]*)', series.text)
    unknown_zone = _plain(named[1]) if named and not tzp.timezone(named[1].strip('"')) else ""
    events = []
    for each in recurring_ical_events.of(calendar).between(start, end):
        if str(each.get("STATUS", "")).upper() != "CANCELLED":
            begins, ends = each["DTSTART"].dt, each["DTEND"].dt
            # A birthday leaves its day free, and is seldom marked so.
            showing = str(each.get("TRANSP", "OPAQUE" if isinstance(begins, datetime) else "")).upper()
            if not isinstance(begins, datetime) and ends == begins:
                ends += timedelta(1)
            texts = _plain(each.get("SUMMARY", "")), _plain(each.get("LOCATION", ""))
            times = _local(begins, start.tzinfo), _local(ends, start.tzinfo)
            events.append(Event(*times, *texts, showing == "OPAQUE", unknown_zone))
    return events


def _local(moment: date, zone: tzinfo | None) -> datetime:
    if not isinstance(moment, datetime):
        moment = datetime.combine(moment, time())
    return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)


def _plain(value: object) -> str:
    text = str(value[0] if isinstance(value, list) else value)
    return " ".join(text.split())[:_LONGEST_TEXT]

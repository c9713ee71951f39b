"""A series' occurrences, by the icalendar and recurring-ical-events libraries."""

import re
import threading
import warnings
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta, tzinfo
from itertools import groupby

import icalendar
import recurring_ical_events
from icalendar.timezone import tzp

from assistant.features.calendars.event import Event
from assistant.features.calendars.series import Contents, Series, values

_LONGEST_TEXT = 200
# Counting up to today in such steps would take hours, and no calendar program writes them.
_TOO_FINE = re.compile(r"(?im)^RRULE.*(?:FREQ=(?:SECOND|MINUTE)LY(?!.*COUNT=\d{1,4}\b)|BYSECOND=\d+,)")
_one_at_a_time = threading.Lock()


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
    tzp.use_zoneinfo()  # It forgets those of the last calendar, which may have the same names.
    with suppress(ValueError, KeyError):
        icalendar.Calendar.from_ical(f"BEGIN:VCALENDAR\n{zones}\nEND:VCALENDAR\n")
    usual = [f"X-WR-TIMEZONE:{each}\n" for each in values("X-WR-TIMEZONE", zones) if tzp.timezone(each)]
    return "".join(("BEGIN:VCALENDAR\n", *usual))


def _events(opening: str, series: Series, start: datetime, end: datetime) -> list[Event]:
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

"""Calendar files (RFC 5545)."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import icalendar
from msgspec import Struct

from assistant import __version__
from assistant.errors import Misuse
from assistant.phrases import say

_PRODUCT = "-//assistant//"
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Entry(Struct, frozen=True):
    """With a time, an event with an alarm; with a date, an all-day event; with neither, a to-do."""

    uid: str
    summary: str
    start: date | datetime | None = None
    last_day: date | None = None
    description: str = ""
    rule: str = ""
    done: bool = False


def calendar(entries: Iterable[Entry]) -> bytes:
    whole = icalendar.Calendar()
    whole.add("version", "2.0")
    whole.add("prodid", f"{_PRODUCT}{__version__}//EN")
    for entry in entries:
        whole.add_component(_component(entry))
    whole.add_missing_timezones(
        first_date=date(date.today().year - 1, 1, 1), last_date=date(date.today().year + 30, 1, 1)
    )
    return bytes(whole.to_ical())


def save(file: Path, content: bytes) -> None:
    """It replaces an earlier export, and no other file."""
    if file.is_file() and file.stat().st_size:
        with file.open("rb") as earlier:
            if f"PRODID:{_PRODUCT}".encode() not in earlier.read(200):
                raise Misuse(say("reminders.file_exists", path=file))
    file.touch(mode=0o600)
    file.write_bytes(content)


def _component(entry: Entry) -> icalendar.Component:
    component = icalendar.Event() if entry.start else icalendar.Todo()
    summary = _CONTROL.sub("", entry.summary)
    component.add("uid", entry.uid)
    component.add("dtstamp", datetime.now(UTC))
    component.add("summary", summary)
    if entry.description:
        component.add("description", _CONTROL.sub("", entry.description))
    if entry.rule:
        component.add("rrule", icalendar.vRecur.from_ical(entry.rule))
    if isinstance(entry.start, datetime):
        component.add("dtstart", entry.start)
        component.add_component(_alarm(summary))
    elif entry.start:
        component.add("dtstart", entry.start)
        component.add("dtend", (entry.last_day or entry.start) + timedelta(1))  # The end is exclusive.
    else:
        component.add("status", "COMPLETED" if entry.done else "NEEDS-ACTION")
    return component


def _alarm(summary: str) -> icalendar.Alarm:
    alarm = icalendar.Alarm()
    alarm.add("action", "DISPLAY")
    alarm.add("description", summary)
    alarm.add("trigger", timedelta())
    return alarm

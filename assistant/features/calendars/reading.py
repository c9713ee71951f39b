"""What the calendars hold for some days, or about something."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta, tzinfo
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct, structs

from assistant.core.turn import Turn
from assistant.features.calendars import sources
from assistant.features.calendars.events import Contents, Event, Series, contents_of, expand, read_file, values
from assistant.phrases import say
from assistant.system.paths import write_atomically

_AHEAD = timedelta(366)

Expanded = dict[str, list[Event] | None]

PIPED: dict[str, Contents] = {}
"""By conversation. A calendar that came through a pipe has no file to be read again."""


class Calendar(Struct, frozen=True):
    name: str
    contents: Contents
    folder: Path | None = None
    """Where the months that have been worked out are kept."""
    warning: str = ""


class Found(Struct, frozen=True):
    events: list[Event]
    """Earliest first."""
    warnings: list[str]
    """Why some may be missing."""


def added(now: datetime) -> list[Calendar]:
    return [opened(sources.refreshed(each), now) for each in sources.listed()]


def opened(source: sources.Source, now: datetime) -> Calendar:
    return Calendar(source.name, source.contents(), source.folder, source.warning(now))


def work_ahead(calendar: Calendar, now: datetime) -> Found:
    """The coming year's events, which are then ready for when they are asked for."""
    return between([calendar], now.date(), now.date() + _AHEAD, now.tzinfo)


def known_to(turn: Turn) -> list[Calendar]:
    """Those that were added, and those attached to the conversation."""
    calendars = added(turn.now())
    for path in map(Path, sorted(turn.sources.attached)):
        if path.suffix.lower() == ".ics" and path.is_file():
            calendars.append(Calendar(path.name, contents_of([read_file(path)])))
    return calendars + ([Calendar("-", PIPED[turn.conversation])] if turn.conversation in PIPED else [])


def between(calendars: Iterable[Calendar], first: date, last: date, zone: tzinfo | None) -> Found:
    events: dict[tuple[object, ...], Event] = {}  # An invitation is often in two calendars.
    warnings = []
    for calendar in calendars:
        unreadable = set()
        for expanded in _expanded(calendar, first, last, zone):
            unreadable |= {key for key, each in expanded.items() if each is None}
            for event in (event for each in expanded.values() for event in each or ()):
                if event.touches(first, last):
                    local = structs.replace(event, start=event.start.astimezone(zone), end=event.end.astimezone(zone))
                    events.setdefault((event.start, event.end, event.title, event.location), local)
        warnings += [calendar.warning] if calendar.warning else []
        warnings += [say("calendars.damaged", name=calendar.name, count=len(unreadable))] if unreadable else []
    return Found(sorted(events.values(), key=lambda each: (each.start, not each.all_day, each.title)), warnings)


def about(calendars: Sequence[Calendar], words: str, first: date, last: date, zone: tzinfo | None) -> Found:
    """The events that have all of the words, or else those whose whole title is among the words."""
    from assistant.text.words import share_found, terms

    sought = terms(words)
    has_all = cache(lambda text: share_found(sought, text) == 1)
    is_among = cache(lambda title: share_found(terms(title), words) == 1)

    def may_fit(each: Series) -> bool:
        titles, places = (values(name, each.text.replace("\\n", " ")) for name in ("SUMMARY", "LOCATION"))
        return has_all(" ".join(titles + places)) or any(map(is_among, titles))

    narrowed = []
    for calendar in calendars:
        likely = Contents(calendar.contents.zones, [*filter(may_fit, calendar.contents.between(first, last))])
        narrowed.append(structs.replace(calendar, contents=likely, folder=None))
    found = between(narrowed, first, last, zone)
    fitting = [each for each in found.events if has_all(f"{each.title} {each.location}")]
    return Found(fitting or [each for each in found.events if is_among(each.title)], found.warnings)


def _expanded(calendar: Calendar, first: date, last: date, zone: tzinfo | None) -> Iterator[Expanded]:
    """A kept calendar is worked out by whole months, in which only the series that are new to them are parsed."""
    if not calendar.folder:
        yield expand(calendar.contents, calendar.contents.between(first, last), first, last, zone)
        return
    months = [_Month(calendar.folder, calendar.contents, start, zone) for start in _months(first, last)]
    if lacking := [month for month in months if month.missing]:
        missing = list({each for month in lacking for each in month.missing})
        fresh = expand(calendar.contents, missing, lacking[0].first, lacking[-1].last, zone)
        for month in lacking:
            month.fill(fresh)
    yield from (month.expanded for month in months)


class _Month:
    def __init__(self, folder: Path, contents: Contents, first: date, zone: tzinfo | None) -> None:
        self.first, self.last = first, _following(first) - timedelta(1)
        self._file, self._zone = folder / f"{first:%Y-%m}", str(zone)
        kept: Expanded = {}
        with suppress(FileNotFoundError, msgspec.DecodeError):
            kept = msgspec.json.decode(self._file.read_bytes(), type=dict[str, Expanded]).get(self._zone, {})
        wanted = contents.between(self.first, self.last)
        self.expanded = {each.key: kept[each.key] for each in wanted if each.key in kept}
        self.missing = [each for each in wanted if each.key not in kept]

    def fill(self, fresh: Expanded) -> None:
        for key in (each.key for each in self.missing):
            events = fresh[key]
            self.expanded[key] = events and [each for each in events if each.touches(self.first, self.last)]
        write_atomically(self._file, msgspec.json.encode({self._zone: self.expanded}))


def _months(first: date, last: date) -> Iterator[date]:
    month = first.replace(day=1)
    while month <= last:
        yield month
        month = _following(month)


def _following(month: date) -> date:
    return (month + timedelta(31)).replace(day=1)

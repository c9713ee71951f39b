"""One occurrence of an event, and how it is written out."""

from datetime import date, datetime, time, timedelta

from msgspec import Struct

from assistant.phrases import say
from assistant.text.dates.written_out import spell_day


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

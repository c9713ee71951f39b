"""When a reminder or a routine is due. `now` always carries the user's zone."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from msgspec import Struct, structs

from assistant.phrases import say
from assistant.store.database import query, transaction
from assistant.text.dates import repeats
from assistant.text.dates.written_out import spell_day, spell_moment, spell_rule


class Schedule(Struct, frozen=True):
    due: datetime | None = None
    """None for no time at all. For a repeat, the next time."""
    rule: str = ""
    """An RRULE."""
    first: datetime | None = None
    """Where the rule starts, on the wall clock and with no zone."""

    def times_after(self, after: datetime) -> Iterator[datetime]:
        """The times that its rule gives, for someone in the zone of `after`."""
        return (
            repeats.occurrences(self.rule, self.first.replace(tzinfo=after.tzinfo), after) if self.first else iter(())
        )

    def following(self, after: datetime) -> datetime | None:
        return next(self.times_after(after), None)

    def coming(self, zone: tzinfo | None, since: datetime | None = None) -> Iterator[datetime]:
        """Every time at which it is still to be due. Those before `since` may be left out."""
        if self.due:
            yield (due := self.due.astimezone(zone))
            yield from self.times_after(max(due, since - timedelta(seconds=1)) if since else due)

    def in_words(self, now: datetime) -> str:
        """In full, so that a misreading shows."""
        if not self.due:
            return ""
        when = spell_moment(self.due.astimezone(now.tzinfo))
        if not self.rule:
            return say("reminders.overdue", when=when) if self.due < now else when
        if "COUNT" not in self.rule:
            return say("reminders.repeating", when=when, rule=spell_rule(self.rule))
        _, *later = self.coming(now.tzinfo)
        if not later:
            return when
        last = spell_moment(later[-1]) if repeats.elapsed_seconds(self.rule) else spell_day(later[-1])
        return say("reminders.repeating_until", when=when, rule=spell_rule(self.rule), last=last)

    def columns(self, zone: tzinfo | None) -> dict[str, Any]:
        due, first = self.due and self.due.timestamp(), self.first and self.first.isoformat()
        return {"due": due, "rule": self.rule, "first": first, "zone": str(zone)}


def schedule_in(row: sqlite3.Row) -> Schedule:
    due = None if row["due"] is None else datetime.fromtimestamp(row["due"], UTC)
    return Schedule(due, row["rule"], datetime.fromisoformat(row["first"]) if row["first"] else None)


def follow_zone(table: str, zone: tzinfo | None) -> None:
    """Repeats keep their hour on the clock of wherever the user now is."""
    left_behind = f"SELECT * FROM {table} WHERE rule != '' AND zone != ? AND due IS NOT NULL"
    if not query(f"{left_behind} LIMIT 1", (str(zone),)):
        return
    with transaction() as db:
        for row in db.execute(left_behind, (str(zone),)).fetchall():
            moved = schedule_in(row)
            with suppress(ValueError, LookupError):  # The zone that it came from is not known.
                moved = _moved(moved, ZoneInfo(row["zone"]), zone)
            sql = f"UPDATE {table} SET due = :due, first = :first, zone = :zone WHERE id = :id"
            db.execute(sql, moved.columns(zone) | {"id": row["id"]})


def _moved(schedule: Schedule, old: tzinfo, new: tzinfo | None) -> Schedule:
    assert schedule.due and schedule.first
    if repeats.elapsed_seconds(schedule.rule):
        return structs.replace(schedule, first=schedule.first.replace(tzinfo=old).astimezone(new).replace(tzinfo=None))
    second, due = timedelta(seconds=1), schedule.due.astimezone(old)
    following = schedule.following(due - second)
    if not following or following.timestamp() != due.timestamp():  # It was snoozed to that moment.
        return schedule
    return structs.replace(schedule, due=schedule.following(datetime.combine(due.date(), time(), new) - second))

"""Reminders and to-dos, and the schedules that routines have too. `now` always carries the user's zone."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from msgspec import Struct, structs

from assistant.config.settings import Settings
from assistant.core.messages import Origin
from assistant.phrases import say
from assistant.store import derivations
from assistant.store.database import execute, query, transaction
from assistant.store.derivations import Record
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


def local_now(settings: Settings) -> datetime:
    """The user's time, once their repeats have been brought to their zone."""
    if not settings.timezone:
        import tzlocal

        tzlocal.reload_localzone()  # A chat may have stayed open through a flight.
    now = settings.now()
    follow_zone("reminders", now.tzinfo)
    return now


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


class Reminder(Struct, frozen=True):
    id: int
    uid: str
    text: str
    origin: Origin
    schedule: Schedule
    rung: bool
    done: bool

    @property
    def due(self) -> datetime | None:
        """None for a to-do."""
        return self.schedule.due


def add(text: str, origin: Origin, due: datetime | Schedule | None, sources: Iterable[Record] = ()) -> Reminder:
    schedule = due if isinstance(due, Schedule) else Schedule(due)
    with transaction() as db:
        [row] = db.execute(
            "INSERT INTO reminders (text, origin, due, rule, first, zone)"
            " VALUES (:text, :origin, :due, :rule, :first, :zone) RETURNING *",
            schedule.columns(schedule.due.tzinfo if schedule.due else None) | {"text": text, "origin": origin},
        )
        derivations.link(Record("reminder", row["id"]), sources)
    return _reminder(row)


def get(reminder: int) -> Reminder | None:
    return next(map(_reminder, query("SELECT * FROM reminders WHERE id = ?", (reminder,))), None)


def listed(limit: int = -1, *, with_done: bool = False) -> list[Reminder]:
    """Soonest first, then to-dos."""
    sql = "SELECT * FROM reminders WHERE done <= ? ORDER BY done, due IS NULL, due, id LIMIT ?"
    return [_reminder(row) for row in query(sql, (with_done, limit))]


def due_before(end: datetime) -> list[Reminder]:
    sql = "SELECT * FROM reminders WHERE done = 0 AND (due IS NULL) = 0 AND due < ? ORDER BY due, id"
    return [_reminder(row) for row in query(sql, (end.timestamp(),))]


def count_open() -> int:
    return int(query("SELECT count(*) FROM reminders WHERE done = 0")[0][0])


def finish(reminder: int) -> None:
    execute("UPDATE reminders SET done = 1, unshown = NULL WHERE id = ?", (reminder,))


def reschedule(reminder: int, schedule: Schedule, zone: tzinfo | None) -> None:
    execute(
        "UPDATE reminders SET due = :due, rule = :rule, first = :first, zone = :zone,"
        " rung = 0, unshown = NULL, done = 0 WHERE id = :id",
        schedule.columns(zone) | {"id": reminder},
    )


def move(reminder: int, due: datetime) -> None:
    """Only its next time."""
    sql = "UPDATE reminders SET due = ?, rung = 0, unshown = NULL, done = 0 WHERE id = ?"
    execute(sql, (due.timestamp(), reminder))


def reword(reminder: int, text: str, origin: Origin) -> None:
    execute("UPDATE reminders SET text = ?, origin = ? WHERE id = ?", (text, origin, reminder))


def delete(reminder: int) -> None:
    with transaction() as db:
        db.execute("DELETE FROM reminders WHERE id = ?", (reminder,))
        db.execute("DELETE FROM derivations WHERE kind = 'reminder' AND id = ?", (reminder,))


def to_ring(now: datetime) -> list[Reminder]:
    sql = (
        "SELECT * FROM reminders INDEXED BY reminders_to_ring"
        " WHERE NOT done AND (NOT rung OR rule != '') AND due <= ? ORDER BY due"
    )
    return [_reminder(row) for row in query(sql, (now.timestamp(),))]


def ring(reminder: int, following: datetime | None) -> None:
    """Mark it as waiting to be shown. A repeat moves on to the following time, or with none left repeats no more."""
    with transaction() as db:
        db.execute("UPDATE reminders SET rung = 1, unshown = due WHERE id = ?", (reminder,))
        if following:
            db.execute("UPDATE reminders SET due = ? WHERE id = ?", (following.timestamp(), reminder))
        else:
            db.execute("UPDATE reminders SET rule = '', first = NULL WHERE id = ?", (reminder,))


def take_unshown() -> list[tuple[Reminder, datetime]]:
    """Each reminder that has rung, with the time at which it fell due. Each is given out once."""
    sql = "SELECT * FROM reminders WHERE unshown IS NOT NULL ORDER BY unshown"
    if not query(f"{sql} LIMIT 1"):
        return []
    with transaction() as db:
        rows = db.execute(sql).fetchall()
        db.execute("UPDATE reminders SET unshown = NULL WHERE unshown IS NOT NULL")
    return [(_reminder(row), datetime.fromtimestamp(row["unshown"], UTC)) for row in rows]


def _reminder(row: sqlite3.Row) -> Reminder:
    schedule = schedule_in(row)
    return Reminder(row["id"], row["uid"], row["text"], row["origin"], schedule, bool(row["rung"]), bool(row["done"]))

"""Reminders and to-dos."""

import sqlite3
from collections.abc import Iterable
from datetime import UTC, datetime, tzinfo

from msgspec import Struct

from assistant.core.messages import Origin
from assistant.features.reminders.schedule import Schedule, schedule_in
from assistant.store import derivations
from assistant.store.database import query, transaction
from assistant.store.derivations import Record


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
    with transaction() as db:
        db.execute("UPDATE reminders SET done = 1, unshown = NULL WHERE id = ?", (reminder,))


def move(reminder: int, due: datetime) -> None:
    """Only its next time."""
    with transaction() as db:
        sql = "UPDATE reminders SET due = ?, rung = 0, unshown = NULL, done = 0 WHERE id = ?"
        db.execute(sql, (due.timestamp(), reminder))


def reschedule(reminder: int, schedule: Schedule, zone: tzinfo | None) -> None:
    with transaction() as db:
        db.execute(
            "UPDATE reminders SET due = :due, rule = :rule, first = :first, zone = :zone,"
            " rung = 0, unshown = NULL, done = 0 WHERE id = :id",
            schedule.columns(zone) | {"id": reminder},
        )


def reword(reminder: int, text: str, origin: Origin) -> None:
    with transaction() as db:
        db.execute("UPDATE reminders SET text = ?, origin = ? WHERE id = ?", (text, origin, reminder))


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

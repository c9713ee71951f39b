"""Reminders and to-dos."""

import sqlite3
from collections.abc import Iterable
from datetime import UTC, datetime, tzinfo

from msgspec import Struct

from assistant.core.messages import Origin
from assistant.store import derivations
from assistant.store.database import query, transaction
from assistant.store.derivations import Record


class Reminder(Struct, frozen=True):
    id: int
    uid: str
    text: str
    origin: Origin
    due: datetime | None
    """None for a to-do. For one that repeats, the next time."""
    rule: str
    first: datetime | None
    """Where the rule starts, on the wall clock and with no zone."""
    rung: bool
    done: bool

    def following(self, after: datetime, zone: tzinfo | None) -> datetime | None:
        """Its first time after that moment, if it repeats."""
        if not self.first:
            return None
        from assistant.text.dates.repeats import next_occurrence

        return next_occurrence(self.rule, self.first.replace(tzinfo=zone), after)


def add(text: str, origin: Origin, due: datetime | None, rule: str = "", sources: Iterable[Record] = ()) -> Reminder:
    first = due.replace(tzinfo=None).isoformat() if due and rule else None
    with transaction() as db:
        [row] = db.execute(
            "INSERT INTO reminders (text, origin, due, rule, first) VALUES (?, ?, ?, ?, ?) RETURNING *",
            (text, origin, due.timestamp() if due else None, rule, first),
        )
        derivations.link(Record("reminder", row["id"]), sources)
    return _reminder(row)


def get(reminder: int) -> Reminder | None:
    return next(map(_reminder, query("SELECT * FROM reminders WHERE id = ?", (reminder,))), None)


def listed(limit: int = -1, *, with_done: bool = False) -> list[Reminder]:
    """Soonest first, then to-dos."""
    sql = "SELECT * FROM reminders WHERE done <= ? ORDER BY done, due IS NULL, due, id LIMIT ?"
    return [_reminder(row) for row in query(sql, (with_done, limit))]


def count_open() -> int:
    return int(query("SELECT count(*) FROM reminders WHERE done = 0")[0][0])


def finish(reminder: int) -> None:
    with transaction() as db:
        db.execute("UPDATE reminders SET done = 1, unshown = NULL WHERE id = ?", (reminder,))


def move(reminder: int, due: datetime) -> None:
    with transaction() as db:
        sql = "UPDATE reminders SET due = ?, rung = 0, unshown = NULL, done = 0 WHERE id = ?"
        db.execute(sql, (due.timestamp(), reminder))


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
    """Mark it as waiting to be shown. One that repeats moves on to the following time."""
    with transaction() as db:
        sql = "UPDATE reminders SET rung = 1, unshown = due, due = coalesce(?, due) WHERE id = ?"
        db.execute(sql, (following.timestamp() if following else None, reminder))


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
    due = None if row["due"] is None else datetime.fromtimestamp(row["due"], UTC)
    first = datetime.fromisoformat(row["first"]) if row["first"] else None
    return Reminder(
        row["id"], row["uid"], row["text"], row["origin"], due, row["rule"], first, bool(row["rung"]), bool(row["done"])
    )

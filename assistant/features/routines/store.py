"""Routines, and how the latest run of each went."""

import sqlite3
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from msgspec import Struct

from assistant.errors import BadArguments
from assistant.features.reminders.store import Schedule, follow_zone, schedule_in
from assistant.phrases import say
from assistant.store import derivations
from assistant.store.database import execute, query, transaction
from assistant.store.derivations import Record

LONGEST_RUN = timedelta(minutes=5)
_GIVEN_UP_AFTER = 3 * LONGEST_RUN


class Routine(Struct, frozen=True):
    id: int
    prompt: str
    folder: Path
    granted: tuple[str, ...]
    schedule: Schedule
    paused: bool
    started: datetime | None
    conversation: str
    failure: str
    """These three are of its latest run."""


def add(prompt: str, schedule: Schedule, folder: Path, granted: Sequence[str], sources: Iterable[Record]) -> Routine:
    assert schedule.due
    own = {"prompt": prompt, "folder": str(folder), "granted": ",".join(granted)}
    with transaction() as db:
        [row] = db.execute(
            "INSERT INTO routines (prompt, folder, granted, due, rule, first, zone)"
            " VALUES (:prompt, :folder, :granted, :due, :rule, :first, :zone) RETURNING *",
            schedule.columns(schedule.due.tzinfo) | own,
        )
        derivations.link(Record("routine", row["id"]), sources)
    return _routine(row)


def get(routine: int) -> Routine:
    if not (rows := query("SELECT * FROM routines WHERE id = ?", (routine,))):
        raise BadArguments(say("routines.no_such", id=routine))
    return _routine(rows[0])


def listed(now: datetime) -> list[Routine]:
    follow_zone("routines", now.tzinfo)
    return [_routine(row) for row in query("SELECT * FROM routines ORDER BY id")]


def pause(routine: Routine) -> None:
    execute("UPDATE routines SET paused = 1 WHERE id = ?", (routine.id,))


def resume(routine: Routine, now: datetime) -> None:
    """The times that went by while it was paused are not made up for."""
    due = routine.schedule.following(now) if routine.paused and routine.schedule.rule else routine.schedule.due
    sql = "UPDATE routines SET paused = 0, due = ?, zone = ? WHERE id = ?"
    execute(sql, (due and due.timestamp(), str(now.tzinfo), routine.id))


def claim(now: datetime, due_by: datetime) -> Routine | None:
    """One that is due, moved on to its next time, so that neither another check nor a crash makes it run again."""
    follow_zone("routines", now.tzinfo)
    _give_up_on_lost_runs(now)
    due = "SELECT * FROM routines WHERE NOT paused AND state != 'running' AND due <= ? ORDER BY due LIMIT 1"
    if not query(due, (due_by.timestamp(),)):
        return None
    with transaction() as db:
        if not (routine := next(map(_routine, db.execute(due, (due_by.timestamp(),)).fetchall()), None)):
            return None
        following = routine.schedule.following(now)
        sql = "UPDATE routines SET due = ?, started = ?, state = 'running' WHERE id = ?"
        db.execute(sql, (following and following.timestamp(), now.timestamp(), routine.id))
    return routine


def record(routine: Routine, conversation: str, failure: str) -> None:
    sql = "UPDATE routines SET state = 'unshown', conversation = ?, failure = ? WHERE id = ?"
    execute(sql, (conversation, failure, routine.id))


def take_unshown(now: datetime) -> list[Routine]:
    """Each whose latest run no terminal has shown. Each is given out once."""
    if not query("SELECT 1 FROM routines WHERE state != 'shown' LIMIT 1"):
        return []
    _give_up_on_lost_runs(now)
    return [_routine(row) for row in query("UPDATE routines SET state = 'shown' WHERE state = 'unshown' RETURNING *")]


def _give_up_on_lost_runs(now: datetime) -> None:
    lost = "SELECT * FROM routines WHERE state = 'running' AND started < ?"
    for row in query(lost, ((now - _GIVEN_UP_AFTER).timestamp(),)):
        record(_routine(row), "", say("routines.cut_off"))


def _routine(row: sqlite3.Row) -> Routine:
    return Routine(
        row["id"],
        row["prompt"],
        Path(row["folder"]),
        tuple(filter(None, row["granted"].split(","))),
        schedule_in(row),
        bool(row["paused"]),
        row["started"] and datetime.fromtimestamp(row["started"], UTC),
        row["conversation"],
        row["failure"],
    )

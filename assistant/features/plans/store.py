"""Saved plans, the steps that the person has ticked off, and their reminders."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta

import msgspec
from msgspec import structs

from assistant.config.keys import redact
from assistant.config.paths import data_folder, private
from assistant.config.settings import Settings
from assistant.core.messages import Origin
from assistant.errors import Failure, Misuse
from assistant.features.plans.plan import Plan, Step
from assistant.features.reminders import store as reminders
from assistant.phrases import say
from assistant.store import derivations, erasure
from assistant.store.database import column, execute, insert, query, transaction
from assistant.store.derivations import Record, link

_REMINDER_TIME = time(9)
_SOONEST = timedelta(hours=1)


def add(plan: Plan, sources: Iterable[Record] = ()) -> None:
    """Save a new plan, and give it its id."""
    with transaction():
        plan.id = insert("plans", detail=_detail(plan))
        link(Record("plan", plan.id), sources)


def save(plan: Plan) -> None:
    """Does nothing for a plan that was never added, or has been deleted since."""
    if plan.id:
        execute("UPDATE plans SET detail = ? WHERE id = ?", (_detail(plan), plan.id))


def find(plan_id: int) -> Plan:
    plan = stored(plan_id)
    return _as_left(plan) if plan.status == "running" and not _in_use(plan_id) else plan


def recent(limit: int) -> list[Plan]:
    return list(map(find, column("SELECT id FROM plans ORDER BY id DESC LIMIT ?", (limit,))))


def steps_due(first: date, last: date) -> list[tuple[Plan, Step]]:
    """The person's open steps that are due on those days, the earliest first."""
    ids = column(
        "SELECT DISTINCT plans.id FROM plans, json_each(detail, '$.steps')"
        " WHERE json_extract(value, '$.due') BETWEEN ? AND ?",
        (first.isoformat(), last.isoformat()),
    )
    found = ((plan, step) for plan in map(stored, ids) for step in plan.steps if step.is_yours)
    due = [(plan, step) for plan, step in found if step.due and first <= step.due <= last]
    return sorted(due, key=lambda each: each[1].due or last)


@contextmanager
def opened(plan_id: int) -> Iterator[Plan]:
    """The plan, for one process at a time to change."""
    stored(plan_id)
    with held(plan_id):
        yield _as_left(stored(plan_id))


@contextmanager
def held(plan_id: int) -> Iterator[None]:
    """The system frees this lock when its process dies, which tells a killed plan from a running one."""
    import filelock

    lock = filelock.FileLock(private(data_folder() / "plans") / f"{plan_id}.lock")
    try:
        lock.acquire(timeout=0.1)
    except filelock.Timeout:
        raise Failure(say("plans.in_use", id=plan_id)) from None
    try:
        yield
    finally:
        lock.release()


def _in_use(plan_id: int) -> bool:
    try:
        with held(plan_id):
            return False
    except Failure:
        return True


def _as_left(plan: Plan) -> Plan:
    for step in plan.steps:
        if step.status == "running":
            step.status = "interrupted"
    return plan


def stored(plan_id: int) -> Plan:
    """The plan exactly as it was last saved."""
    rows = query("SELECT detail FROM plans WHERE id = ?", (plan_id,))
    if not rows:
        raise Misuse(say("plans.no_plan", id=plan_id))
    return structs.replace(msgspec.json.decode(rows[0]["detail"], type=Plan), id=plan_id)


def _detail(plan: Plan) -> str:
    return redact(msgspec.json.encode(plan).decode())


def tick(plan_id: int, numbers: Sequence[int]) -> Plan:
    with opened(plan_id) as plan, transaction():
        for step in map(plan.step, numbers):
            step.status = "done"
            reminders.finish(step.reminder)
        save(plan)
    return plan


def remind(settings: Settings, plan_id: int) -> Plan:
    """Give each of the person's open steps a reminder, if it has none. An undated step gets a to-do."""
    with opened(plan_id) as plan, transaction():
        for step in plan.steps:
            if step.is_yours and not reminders.get(step.reminder):
                text = say("plans.reminder", description=step.description, goal=plan.goal)
                origin: Origin = "outside" if plan.untrusted else "model"
                step.reminder = reminders.add(text, origin, _due(settings, step), sources=[Record("plan", plan.id)]).id
        save(plan)
    return plan


def save_revised(settings: Settings, plan: Plan) -> None:
    """Save the plan. Reminders move with their steps' dates, and go with their steps."""
    with transaction():
        earlier = {step.reminder: step.due for step in stored(plan.id).steps} if plan.id else {}
        for step in plan.steps:
            moved = earlier.pop(step.reminder, step.due) != step.due
            if moved and step.is_yours and (due := _due(settings, step)):
                reminders.move(step.reminder, due)
        for reminder in earlier:
            reminders.delete(reminder)
        save(plan)


def discard(plan_id: int) -> None:
    with opened(plan_id), transaction():
        for record in derivations.derived_from(Record("plan", plan_id)):
            if record.kind == "reminder":
                reminders.delete(record.id)
        erasure.delete(Record("plan", plan_id))


def _due(settings: Settings, step: Step) -> datetime | None:
    if not step.due:
        return None
    now = datetime.now(settings.zone()).replace(second=0, microsecond=0)
    return max(datetime.combine(step.due, _REMINDER_TIME, now.tzinfo), now + _SOONEST)

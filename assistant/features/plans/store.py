"""Plans, with the state of each step."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, structs

from assistant.config.keys import redact
from assistant.config.paths import data_folder, private
from assistant.core.messages import Origin
from assistant.errors import Failure, Kind, Misuse
from assistant.phrases import Language, say
from assistant.store.database import query, transaction
from assistant.store.derivations import Record, link

StepStatus = Literal["pending", "running", "interrupted", "failed", "skipped", "todo", "done"]
PlanStatus = Literal["planned", "running", "interrupted", "failed", "waiting", "done"]

MOST_TRIP_DAYS = 90


class Step(Struct, kw_only=True):
    id: int
    description: str
    tool: str | None = None
    arguments: dict[str, Any] = {}
    expected_result: str = ""
    depends_on: list[int] = []
    minutes: int = 0
    manual: bool = False
    """Only a person can do it. Running it prepares notes and leaves it as `todo`."""
    optional: bool = False
    """A look-up that the plan can do without, and makes again when its arguments change."""
    due: date | None = None
    status: StepStatus = "pending"
    failure: Kind | None = None
    """How its last attempt failed."""
    result: str = ""
    """Markdown for the user."""
    data: str = ""
    """What later steps are given."""
    outside: bool = False
    unchecked: str = ""
    """Why its look-up could not be made."""
    reminder: int = 0

    @property
    def is_yours(self) -> bool:
        """The person still has it to do."""
        return self.manual and self.status not in ("done", "skipped")


class Risk(Struct, frozen=True):
    risk: str
    mitigation: str


class Stop(Struct, frozen=True):
    place: str
    days: Annotated[int, Meta(ge=1, le=MOST_TRIP_DAYS)]


class Trip(Struct, frozen=True, kw_only=True):
    stops: tuple[Stop, ...]
    start: date
    origin: str = ""
    travellers: int = 1
    budget: int = 0
    """For everyone and the whole trip; 0 for no limit."""
    currency: str = ""
    tastes: tuple[str, ...] = ()
    assumed: tuple[str, ...] = ()
    """Those of "stops", "start", "days" and "travellers" that nobody stated."""

    @property
    def days(self) -> int:
        return sum(stop.days for stop in self.stops)

    @property
    def end(self) -> date:
        return self.start + timedelta(self.days - 1)


class Plan(Struct, kw_only=True):
    id: int = 0
    """The row in the store; 0 while unsaved."""
    goal: str
    origin: Origin = "user"
    """Who worded the goal."""
    language: Language = "en"
    constraints: list[str] = []
    remembered: list[str] = []
    assumptions: list[str] = []
    deadline: date | None = None
    event: bool = False
    """The goal happens on the deadline's day, as a party does, and not at some time before it."""
    trip: Trip | None = None
    steps: list[Step] = []
    risks: list[Risk] = []
    changes: list[str] = []
    """What the last review or revision changed."""

    @property
    def status(self) -> PlanStatus:
        states = {step.status for step in self.steps}
        for state in ("running", "interrupted", "failed"):
            if state in states:
                return state
        if states <= {"done", "skipped"}:
            return "done"
        return "waiting" if "todo" in states else "planned"

    @property
    def untrusted(self) -> bool:
        return self.origin == "outside" or any(step.outside for step in self.steps)

    def step(self, number: int) -> Step:
        for step in self.steps:
            if step.id == number:
                return step
        raise Misuse(say("plans.no_step", step=number, id=self.id))


def add(plan: Plan, sources: Iterable[Record] = ()) -> None:
    """Save a new plan, and give it its id."""
    with transaction() as db:
        plan.id = db.execute("INSERT INTO plans (detail) VALUES (?) RETURNING id", (_detail(plan),)).fetchone()["id"]
        link(Record("plan", plan.id), sources)


def save(plan: Plan) -> None:
    """Does nothing for a plan that was never added, or has been deleted since."""
    if plan.id:
        with transaction() as db:
            db.execute("UPDATE plans SET detail = ? WHERE id = ?", (_detail(plan), plan.id))


def find(plan_id: int) -> Plan:
    plan = stored(plan_id)
    return _as_left(plan) if plan.status == "running" and not _in_use(plan_id) else plan


def recent(limit: int) -> list[Plan]:
    return [find(row["id"]) for row in query("SELECT id FROM plans ORDER BY id DESC LIMIT ?", (limit,))]


def steps_due(first: date, last: date) -> list[tuple[Plan, Step]]:
    """The person's open steps that are due on those days, the earliest first."""
    rows = query(
        "SELECT DISTINCT plans.id FROM plans, json_each(detail, '$.steps')"
        " WHERE json_extract(value, '$.due') BETWEEN ? AND ?",
        (first.isoformat(), last.isoformat()),
    )
    found = ((plan, step) for plan in (stored(row["id"]) for row in rows) for step in plan.steps if step.is_yours)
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

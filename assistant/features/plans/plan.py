"""What a plan is made of, and its steps as a graph: what makes it sound, what can run next, and when each is due."""

import re
from collections.abc import Collection, Sequence
from datetime import date, timedelta
from graphlib import CycleError, TopologicalSorter
from itertools import accumulate
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from assistant.core.messages import Origin
from assistant.errors import Kind, Misuse
from assistant.phrases import Language, say

StepStatus = Literal["pending", "running", "interrupted", "failed", "skipped", "todo", "done"]
PlanStatus = Literal["planned", "running", "interrupted", "failed", "waiting", "done"]

MOST_STEPS, MOST_TRIP_DAYS = 50, 90
MINUTES_IN = {"minutes": 1, "hours": 60, "days": 1440, "weeks": 7 * 1440, "months": 30 * 1440}

REFERENCE = re.compile(r"\{step (\d{1,9})\}")
"""Stands in a step's arguments for an earlier step's result."""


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


def reference(number: int) -> str:
    return f"{{step {number}}}"


def references(step: Step) -> list[int]:
    return [int(number) for number in REFERENCE.findall(msgspec.json.encode(step.arguments).decode())]


def check_steps(steps: Sequence[Step], tools: Collection[str]) -> None:
    """Raises ValueError, with a reason that both a model and a person can act on."""
    if not 0 < len(steps) <= MOST_STEPS:
        raise ValueError(say("plans.step_count", most=MOST_STEPS))
    ids = [step.id for step in steps]
    for step in steps:
        if ids.count(step.id) > 1:
            raise ValueError(say("plans.same_id", step=step.id))
        if not step.description:
            raise ValueError(say("plans.no_description", step=step.id))
        if step.tool and step.tool not in tools:
            raise ValueError(say("plans.unknown_tool", step=step.id, tool=step.tool))
        if dangling := [number for number in (*step.depends_on, *references(step)) if number not in ids]:
            raise ValueError(say("plans.dangling", step=step.id, other=dangling[0]))
    try:
        stages(steps)
    except CycleError as error:
        raise ValueError(say("plans.cycle", steps=" → ".join(map(str, error.args[1])))) from None


def stages(steps: Sequence[Step]) -> list[list[Step]]:
    """The steps in groups, each of which needs only the groups before it."""
    sorter = TopologicalSorter({step.id: step.depends_on for step in steps})
    sorter.prepare()
    groups = []
    while numbers := sorter.get_ready():
        groups.append([step for step in steps if step.id in numbers])
        sorter.done(*numbers)
    return groups


def renumber(steps: list[Step]) -> None:
    """Put the steps in the order of their stages, and number them so."""
    steps[:] = [step for stage in stages(steps) for step in stage]
    numbers = {step.id: number for number, step in enumerate(steps, 1)}
    for step in steps:
        step.id, step.depends_on = numbers[step.id], sorted(numbers[other] for other in step.depends_on)
        arguments = msgspec.json.encode(step.arguments).decode()
        step.arguments = msgspec.json.decode(REFERENCE.sub(lambda old: reference(numbers[int(old[1])]), arguments))


def ready(steps: Sequence[Step]) -> list[Step]:
    """The assistant's steps wait for the person's. Notes for a person's step need not."""
    status = {step.id: step.status for step in steps}

    def can_start(step: Step) -> bool:
        enough = ("done", "skipped", "todo") if step.manual else ("done", "skipped")
        return step.status == "pending" and all(status[number] in enough for number in step.depends_on)

    return [step for step in steps if can_start(step)]


def without(steps: Sequence[Step], number: int) -> list[Step]:
    """The other steps. Those that needed the dropped one now need what it needed."""
    needed = {other for step in steps if step.id == number for other in step.depends_on}
    return [
        msgspec.structs.replace(step, depends_on=sorted({*step.depends_on, *needed} - {number}))
        if number in step.depends_on
        else step
        for step in steps
        if step.id != number
    ]


def set_due_dates(steps: Sequence[Step], today: date, deadline: date, *, event: bool) -> None:
    """Each stage gets the time of its longest step, at least a day, and a like share of any time to spare.

    Where time is short, later stages keep a day each. The last preparations for an event wait until the day before it.
    """
    groups = [yours for stage in stages(steps) if (yours := [step for step in stage if step.is_yours])]
    ends = list(accumulate(max(1, *(step.minutes / MINUTES_IN["days"] for step in stage)) for stage in groups))
    days = (deadline - today).days
    for position, (stage, end) in enumerate(zip(groups, ends, strict=True), 1):
        latest = days - (len(groups) - position)
        day = latest if event and position == len(groups) - 1 > 1 else min(max(end, days * end / ends[-1]), latest)
        for step in stage:
            step.due = today + timedelta(max(round(day), 0))

"""Finding missing steps without rewriting a plan: for a small model's plans, and for trips."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct

from assistant.core.structured import structured
from assistant.core.turn import Turn
from assistant.prompts import prompt
from assistant.reasoning.planning import graph
from assistant.reasoning.planning.kinds import kind_of
from assistant.reasoning.planning.sketch import add_detail, new_step
from assistant.reasoning.planning.wording import overlap
from assistant.store.plans import Plan, Step

_MOST_ADDED = 2
_COVERED = 0.3
_SAME_STEP = 0.6


class Gap(Struct):
    missing_step: Annotated[
        str, Meta(max_length=120, description="One step that the constraint calls for; empty if it needs none")
    ]


_EXAMPLES = [
    ("Goal: weekend in Bath\nConstraint: bringing our dog", Gap("Check that the hotel and the train accept dogs")),
    ("Goal: paint the hall\nConstraint: I have no ladder", Gap("Borrow a ladder or a roller with a long pole")),
    ("Goal: team lunch\nConstraint: Sam cannot eat gluten", Gap("Find gluten-free dishes for Sam")),
    ("Goal: repair the roof\nConstraint: budget is now 900 EUR", Gap("Get new quotes that fit within 900 EUR")),
    ("Goal: write a thesis\nConstraint: only weekends", Gap("Block out writing time every weekend")),
]


def for_constraints(turn: Turn, plan: Plan, constraints: Sequence[str]) -> list[Step]:
    """The plan's steps, and one more for each constraint that none of them mentions."""
    steps = list(plan.steps)
    unmet = [text for text in constraints if all(overlap(text, step.description) < _SAME_STEP for step in steps)]
    for constraint in unmet[:_MOST_ADDED]:
        question = f"Goal: {plan.goal}\nConstraint: {constraint}"
        line = structured(turn, Gap, prompt("plan_gap"), question, purpose="plan", examples=_EXAMPLES).missing_step
        if all(overlap(line, step.description) < _SAME_STEP for step in steps):
            steps.append(_added(turn, steps, line, []))
    return steps


def for_its_kind(turn: Turn, plan: Plan) -> list[Step]:
    """The plan's steps, and those that any goal of its kind needs and that it lacks."""
    steps = list(plan.steps)
    if kind := kind_of(plan.goal):
        written, stages = " ".join(step.description for step in steps), [[], *graph.stages(steps)]
        phases = zip((kind.first, kind.then, kind.last), stages, strict=False)
        lacking = [(need, before) for needs, before in phases for need in needs if overlap(need, written) < _COVERED]
        for need, before in lacking[:_MOST_ADDED]:
            steps.append(_added(turn, steps, need, before))
    return steps


def _added(turn: Turn, steps: list[Step], line: str, before: list[Step]) -> Step:
    step = new_step(max(step.id for step in steps) + 1, line, before)
    add_detail(turn, step)
    return step

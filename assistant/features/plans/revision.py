"""Changing a plan: reflection, a way round a failure, and the user's own changes."""

import re

from msgspec import structs

from assistant.core.events import Notice
from assistant.core.turn import Turn
from assistant.errors import Failure
from assistant.features.plans import drafts, graph, wording
from assistant.features.plans.merging import replace
from assistant.features.plans.store import Plan, Step
from assistant.features.plans.trips.changes import in_absolute_terms
from assistant.features.plans.trips.facts import new_destination_in, special_needs
from assistant.features.plans.trips.outline import outline
from assistant.features.plans.wishes import clauses, money_in, with_change
from assistant.phrases import say
from assistant.prompts import prompt

_FINISHED = ("done", "skipped")
_MOST_NEEDS = 4
_MENTIONED = 0.6


def reflect(turn: Turn, plan: Plan) -> None:
    """One pass over a new plan for missing and needless steps. The plan stands if the model's review is unusable."""
    sketched = turn.model.profile.small and not plan.destination
    try:
        if plan.destination or sketched:
            stated = [*clauses(plan.goal)[1:], *plan.constraints, *(plan.remembered if plan.destination else ())]
            revised = _allowing_for(plan, special_needs(turn, stated))
        else:
            revised = drafts.redraft(turn, plan, prompt("plans.reflect"))
    except Failure as failure:
        turn.emit(Notice(say("plans.not_reviewed", reason=failure), warning=True))
        revised = plan
    replace(plan, structs.replace(revised, steps=_without_needless(revised.steps, sketched=sketched)))
    if sketched:
        plan.steps = graph.renumbered(plan.steps)
    if not plan.changes:
        turn.emit(Notice(say("plans.nothing_to_change")))


def work_around(turn: Turn, plan: Plan, failed: Step) -> None:
    """Revise what is left of the plan. A small model cannot, so there the step passes to the person."""
    if turn.model.profile.small or plan.destination:
        by_hand = structs.replace(failed, tool=None, arguments={}, manual=True, status="pending", result="")
        revised = structs.replace(plan, steps=[by_hand if step is failed else step for step in plan.steps])
    else:
        revised = drafts.redraft(turn, plan, prompt("plans.work_around", step=failed.id, problem=failed.result))
    replace(plan, revised)
    for line in plan.changes:
        turn.emit(Notice(line))


def adapt(turn: Turn, plan: Plan, change: str) -> None:
    """Revise the plan for something that the user says has changed."""
    change = in_absolute_terms(plan, change) if plan.destination else change
    changed = structs.replace(plan, constraints=with_change(plan.constraints, change))
    if plan.destination:
        elsewhere = new_destination_in(turn, change)
        revised = outline(turn, structs.replace(changed, destination=elsewhere or plan.destination))
        revised = _allowing_for(revised, [] if elsewhere else special_needs(turn, [change]))
    elif turn.model.profile.small:
        revised = _restated(turn, changed, change)
    else:
        revised = drafts.redraft(turn, changed, prompt("plans.adapt", change=change))
    ticked = {step.id: step.arguments for step in plan.steps if step.manual and step.status == "done"}
    replace(plan, revised)
    plan.changes.insert(0, say("plans.new_constraint", change=change))
    for step in plan.steps:
        if step.status == "todo" and not step.tool:
            step.status = "pending"  # Its notes were written under the old constraints.
        if step.status == "done" and ticked.get(step.id, step.arguments) != step.arguments:
            plan.changes.append(say("plans.check_again", description=step.description))
    recheck(plan)


def recheck(plan: Plan) -> None:
    """Reopen the look-ups that could not be made, and those that were worked out from one that is open."""
    for stage in graph.stages(plan.steps):
        for step in stage:
            stale = step.optional and any(plan.step(number).status == "pending" for number in graph.references(step))
            if (step.unchecked or stale) and not (step.manual and step.status == "done"):
                step.status = "pending"


def _allowing_for(plan: Plan, needs: list[str]) -> Plan:
    """The plan with a step for each need that none mentions. Code words it: a small model misreads a bare need."""
    steps = list(plan.steps)
    for need in needs[:_MOST_NEEDS]:
        if all(wording.overlap(need, step.description) < _MENTIONED for step in steps):
            step = Step(id=max(each.id for each in steps) + 1, description=say("plans.allow_for", need=need))
            steps.append(structs.replace(step, expected_result=say("plans.allowed_for"), minutes=30, manual=True))
    return structs.replace(plan, steps=steps)


def _without_needless(steps: list[Step], *, sketched: bool) -> list[Step]:
    """Code's share of the review: a calculator with nothing to calculate, and a small model's repeats."""
    for position, step in reversed(list(enumerate(steps))):
        idle = step.tool == "calculate" and not wording.has_a_sum(str(step.arguments.get("expression", "")))
        repeats = sketched and not step.tool and any(_repeats(step, earlier) for earlier in steps[:position])
        needed = any(step.id in graph.references(other) for other in steps)
        if idle and (needed or len(steps) == 1):
            steps = [structs.replace(step, tool=None, arguments={}) if each is step else each for each in steps]
        elif (idle or repeats) and not needed:
            steps = graph.without(steps, step)
    return steps


def _repeats(step: Step, earlier: Step) -> bool:
    texts = (step.description, earlier.description)
    return not earlier.tool and min(wording.overlap(*texts), wording.overlap(*texts[::-1])) == 1


def _restated(turn: Turn, plan: Plan, change: str) -> Plan:
    """A small model's revision: a new sum takes the place of an old one, and a new need gets a step."""
    steps = []
    for step in _allowing_for(plan, special_needs(turn, [change])).steps:
        old, new = money_in(step.description), money_in(change)
        if old and new and step.status not in _FINISHED:
            restated = re.sub(re.escape(old.words), new.words.upper(), step.description, flags=re.IGNORECASE)
            step = structs.replace(step, description=restated, status="pending")
        steps.append(step)
    return structs.replace(plan, steps=steps)

"""From a goal to a checked and reviewed plan. Nothing is stored here."""

from collections.abc import Sequence

from assistant.core.events import Progress
from assistant.core.messages import Origin
from assistant.core.turn import Turn
from assistant.errors import Misuse
from assistant.features.memory.recall import Recollection, recall
from assistant.features.plans import drafts, schedule, wishes, wording
from assistant.features.plans import piecewise as sketch
from assistant.features.plans.progress import announce
from assistant.features.plans.revision import reflect
from assistant.features.plans.store import Plan
from assistant.features.plans.trips import facts
from assistant.features.plans.trips.outline import outline
from assistant.phrases import language, say
from assistant.prompts import prompt
from assistant.store.derivations import Record

_LONGEST_REQUEST = 4000
_RECALL_TOKENS = 100


def make_plan(turn: Turn, goal: str, constraints: Sequence[str], origin: Origin) -> tuple[Plan, list[Record]]:
    """The plan, and the memories that went into it."""
    plan = Plan(goal=one_line(goal), origin=origin, language=language())
    plan.constraints = [one_line(each) for each in constraints if each.strip()]
    turn.emit(Progress(say("plans.planning")))
    try:
        plan.destination = facts.destination_in(turn, plan.goal)
        memories = _recalled(turn, plan)
        plan.remembered = [each.text.strip('"') for each in memories]
        plan = _trip(turn, plan) if plan.destination else _project(turn, plan)
        announce(turn, plan.steps)
        turn.emit(Progress(say("plans.reviewing")))
        reflect(turn, plan)
        settle(turn, plan)
    finally:
        turn.emit(Progress(""))
        announce(turn, ())
    return plan, [each.record for each in memories]


def one_line(text: str) -> str:
    """A goal, a constraint or a change, as it is stored."""
    if not text.strip():
        raise Misuse(say("plans.empty"))
    if len(text) > _LONGEST_REQUEST:
        raise Misuse(say("plans.too_long", most=_LONGEST_REQUEST))
    return " ".join(text.split())


def settle(turn: Turn, plan: Plan) -> None:
    """Date the person's steps, and state what was left open. A trip's outline has done both."""
    if plan.destination:
        return
    gaps = {say("plans.no_deadline"): _lacks_deadline(turn, plan), say("plans.no_budget"): _lacks_budget(plan)}
    plan.assumptions = [line for line in plan.assumptions if line not in gaps] + [line for line in gaps if gaps[line]]
    if deadline := wishes.deadline_in(wishes.stated(plan), turn.now()):
        schedule.set_due_dates(plan.steps, turn.now().date(), deadline, is_event=wishes.is_event(plan.goal, turn.now()))


def _recalled(turn: Turn, plan: Plan) -> list[Recollection]:
    """Facts that bear on the goal. A trip has questions of its own, which its goal does not resemble."""
    questions = [plan.goal, *(prompt("plans.trip_recall").splitlines() if plan.destination else ())]
    found = (each for question in questions for each in recall(question, turn.settings, budget_tokens=_RECALL_TOKENS))
    return list(dict.fromkeys(each for each in found if each.record.kind == "memory"))


def _trip(turn: Turn, plan: Plan) -> Plan:
    trip = facts.trip_of(turn, plan)
    if not trip.start:
        _ask(turn, plan, "plans.ask_dates", "plans.stated_dates")
    if not trip.budget:
        _ask(turn, plan, "plans.ask_budget", "plans.stated_budget")
    if not trip.origin:
        _ask(turn, plan, "plans.ask_origin", "plans.stated_origin")
    return outline(turn, plan)


def _project(turn: Turn, plan: Plan) -> Plan:
    """Only the steps show whether time and money matter, so the questions follow the draft and inform its review."""
    plan = sketch.sketch(turn, plan) if turn.model.profile.small else drafts.draft(turn, plan)
    if _lacks_deadline(turn, plan):
        _ask(turn, plan, "plans.ask_deadline", "plans.stated_deadline")
    if _lacks_budget(plan):
        _ask(turn, plan, "plans.ask_budget", "plans.stated_budget")
    return plan


def _lacks_deadline(turn: Turn, plan: Plan) -> bool:
    return any(step.manual for step in plan.steps) and not wishes.deadline_in(wishes.stated(plan), turn.now())


def _lacks_budget(plan: Plan) -> bool:
    spends = any(wording.costs_money(step.description) for step in plan.steps)
    return spends and not wishes.budget_in(wishes.stated(plan))


def _ask(turn: Turn, plan: Plan, question: str, constraint: str) -> None:
    """An answer becomes a constraint."""
    if not turn.gate.yes and (answer := turn.user.ask(say(question)).strip()):
        plan.constraints.append(say(constraint, answer=one_line(answer)))

"""From a goal to a checked and reviewed plan. Nothing is stored here."""

from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta, Struct

from assistant.core.budget import clip
from assistant.core.events import Progress
from assistant.core.messages import Origin, ToolCall, from_tool
from assistant.core.recovery import execute
from assistant.core.structured import structured
from assistant.core.turn import Turn
from assistant.errors import Misuse
from assistant.features.lessons.guidance import guidance_for
from assistant.features.memory.recall import recall
from assistant.features.plans import drafts, revision
from assistant.features.plans.steps import announce
from assistant.features.plans.store import Plan
from assistant.features.plans.trips import facts, template
from assistant.phrases import language, say
from assistant.prompts import prompt
from assistant.store.derivations import Record

_LONGEST_REQUEST = 4000
_RECALL_TOKENS = 100


class Goal(Struct):
    aim: Annotated[str, Meta(max_length=200)]
    going_to: Annotated[str, Meta(max_length=80)]
    kind: Literal["other", "itinerary", "files"]
    deadline: Annotated[str, Meta(max_length=60)]
    event: bool
    budget: Literal["missing", "given", "not needed"]


_GOALS = (
    ("Goal: repaint the hall before 3 October", Goal("a painted hall", "", "other", "3 October", False, "missing")),
    ("Goal: a week in Porto and Braga, under €900", Goal("a holiday", "Porto", "itinerary", "", False, "given")),
    ("Goal: claim for the bag lost on my Rome holiday", Goal("compensation", "", "other", "", False, "not needed")),
    ("Goal: 下周六办生日聚会\nConstraints: 预算800元", Goal("一场生日聚会", "", "other", "下周六", True, "given")),
    ("Goal: sort the scans in this folder by year", Goal("sorted scans", "", "files", "", False, "not needed")),
    ("Goal: sit my driving test six weeks from now", Goal("a pass", "", "other", "in 6 weeks", True, "missing")),
)


def make_plan(turn: Turn, goal: str, constraints: Sequence[str], origin: Origin) -> tuple[Plan, list[Record]]:
    """The plan, and the memories that went into it."""
    plan = Plan(goal=one_line(goal), origin=origin, language=language())
    plan.constraints = [one_line(each) for each in constraints if each.strip()]
    turn.emit(Progress(say("plans.planning")))
    try:
        read = structured(turn, Goal, prompt("plans.goal"), drafts.stated(plan), purpose="plan", examples=_GOALS)
        is_trip = read.kind == "itinerary" and bool(read.going_to)  # With nowhere to go, choosing is part of the work.
        memories = _recall(turn, plan, trip=is_trip)
        if is_trip:
            _plan_trip(turn, plan)
        else:
            _plan_work(turn, plan, read)
    finally:
        turn.emit(Progress(""))
        announce(turn, ())
    return plan, memories


def one_line(text: str) -> str:
    """A goal, a constraint or a change, as it is stored."""
    if not text.strip():
        raise Misuse(say("plans.empty"))
    if len(text) > _LONGEST_REQUEST:
        raise Misuse(say("plans.too_long", most=_LONGEST_REQUEST))
    return " ".join(text.split())


def _recall(turn: Turn, plan: Plan, *, trip: bool) -> list[Record]:
    """Note the facts that bear on the goal. A trip has questions of its own, which its goal does not resemble."""
    questions = [plan.goal, *(prompt("plans.trip_recall").splitlines() if trip else ())]
    found = (each for question in questions for each in recall(question, turn.settings, budget_tokens=_RECALL_TOKENS))
    memories = {each.record: each.text.strip('"') for each in found if each.record.kind == "memory"}
    plan.remembered = list(memories.values())
    return list(memories)


def _plan_trip(turn: Turn, plan: Plan) -> None:
    trip, needs = facts.read(turn, drafts.stated(plan))
    gaps = {"dates": "start" in trip.assumed, "budget": not trip.budget, "origin": not trip.origin}
    answers = [_ask(turn, plan, topic) for topic, lacking in gaps.items() if lacking]
    if any(answers):
        trip, needs = facts.read(turn, drafts.stated(plan))
    plan.steps, plan.risks = template.steps(trip, turn.now().date()), template.risks()
    plan.trip, plan.assumptions = trip, template.assumptions(trip)
    if needs:
        revision.review(turn, plan, prompt("plans.trip_needs", needs="; ".join(needs)))


def _plan_work(turn: Turn, plan: Plan, goal: Goal) -> None:
    """What is missing is asked for first, so that the answers shape the steps."""
    plan.event, plan.deadline = goal.event, revision.deadline_from(turn, goal.deadline)
    assumed = []
    if goal.kind != "files" and not plan.deadline:
        plan.deadline = revision.deadline_from(turn, _ask(turn, plan, "deadline"))
    if goal.budget == "missing" and not _ask(turn, plan, "budget"):
        assumed.append(say("plans.no_budget"))
    folder = _folder(turn) if goal.kind == "files" else ""
    lessons = guidance_for(plan.goal).briefing
    written = drafts.draft(turn, plan, "\n".join(filter(None, (lessons, folder))), files=goal.kind == "files")
    plan.steps, plan.risks = [drafts.as_step(each) for each in written.steps], written.risks
    plan.assumptions = written.assumptions + assumed
    revision.review(turn, plan, f"{folder}\n{prompt('plans.review', end=written.finished_when)}".strip())


def _folder(turn: Turn) -> str:
    """What the working folder holds, if the tool that lists files is on offer."""
    call = ToolCall("find_files", {})
    listing = execute(turn, call)
    if listing.status != "ok":
        return ""
    turn.sources.add(from_tool(call, listing))
    return f"<folder>\n{clip(listing.text, turn.model.profile.room // 2)}\n</folder>"


def _ask(turn: Turn, plan: Plan, topic: str) -> str:
    """The answer also becomes a constraint."""
    answer = "" if turn.gate.yes else turn.user.ask(say(f"plans.ask_{topic}")).strip()
    if answer:
        plan.constraints.append(say(f"plans.stated_{topic}", answer=one_line(answer)))
    return answer

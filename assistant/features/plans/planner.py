"""What the commands and the `plan` tool do: make a plan from a goal and start it, resume it, adapt it."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Annotated, Literal

from msgspec import Meta, Struct, structs

from assistant.core.budget import clip
from assistant.core.events import Notice, Progress, Text
from assistant.core.messages import Origin, Result, ToolCall, from_tool
from assistant.core.questions import ask, once
from assistant.core.recovery import execute
from assistant.core.turn import Turn
from assistant.errors import Cancelled, Misuse
from assistant.features.lessons.guidance import guidance_for
from assistant.features.memory.recall import recall
from assistant.features.plans import document, drafting, runner
from assistant.features.plans import store as plans
from assistant.features.plans import trip as trips
from assistant.features.plans.document import announce
from assistant.features.plans.plan import Plan
from assistant.features.plans.store import save_revised
from assistant.features.plans.travel import TRIP_TOOLS
from assistant.phrases import language, say
from assistant.prompts import prompt
from assistant.store.derivations import Record, records

Show = Callable[[Plan], None]

_LONGEST_REQUEST = 4000
_RECALL_TOKENS = 100


def start(turn: Turn, goal: str, constraints: Sequence[str], show: Show, origin: Origin = "user") -> Plan:
    """Make a plan, save it, and run it unless the user would rather not. `show` puts it before them."""
    plan, sources = _make_plan(_equipped(turn), goal, constraints, origin)
    if turn.dry_run:
        return plan
    if not turn.private:
        plans.add(plan, [*sources, *records(message=turn.message_id)])
    with plans.held(plan.id) if plan.id else nullcontext():
        _offer(_equipped(turn, plan), plan, show)
    return plan


def resume(turn: Turn, plan_id: int, show: Show, again: Sequence[int] = ()) -> Plan:
    """`again` names the steps to repeat although they may have had their effect."""
    with plans.opened(plan_id) as plan:
        turn = _equipped(turn, plan)
        status = plan.status
        for step in map(plan.step, again):
            if step.status in ("failed", "interrupted"):
                step.status = "pending"
        if status in ("waiting", "done"):
            drafting.recheck(plan)
        if status == "planned":
            _offer(turn, plan, show)
        else:
            _run(turn, plan)
    return plan


def adapt(turn: Turn, plan_id: int, change: str, show: Show) -> Plan:
    """The stored plan changes only once the whole revision is sound."""
    change = one_line(change)
    with plans.opened(plan_id) as plan:
        turn, begun = _equipped(turn, plan), plan.status != "planned"
        turn.emit(Progress(say("plans.revising")))
        try:
            drafting.adapt(turn, plan, change)
        finally:
            turn.emit(Progress(""))
        if not turn.dry_run:
            save_revised(turn.settings, plan)
            if begun:
                _offer(turn, plan, show)
    return plan


def plan_in_chat(turn: Turn, goal: str) -> Result:
    def show(plan: Plan) -> None:
        turn.emit(Text(f"{document.outline(plan)}\n\n"))

    plan = start(turn, goal, (), show, "outside" if turn.sources.tainted else "model")
    text = "\n\n".join(part for part in (document.markdown(plan), document.next_move(plan)) if part)
    return Result(text, final=True, outside=plan.untrusted)


def _offer(turn: Turn, plan: Plan, show: Show) -> None:
    while turn.user.present and not turn.gate.yes:
        show(plan)
        choice = turn.user.ask(say("plans.what_next"), (say("plans.run"), say("plans.edit"), say("plans.save")))
        if choice == say("plans.run"):
            break
        if choice != say("plans.edit"):
            return
        drafting.edit(turn, plan)
        save_revised(turn.settings, plan)
    _run(turn, plan)


def _run(turn: Turn, plan: Plan) -> None:
    try:
        runner.run(turn, plan)
    except KeyboardInterrupt, Cancelled:
        if plan.id:
            turn.emit(Notice(say("plans.stopped", id=plan.id)))
        raise


def _equipped(turn: Turn, plan: Plan | None = None) -> Turn:
    """A step may not start another plan, and has travel look-ups that chat has no room for."""
    if plan and plan.origin == "user":
        turn.sources.typed += [text for text in (*plan.constraints, plan.goal) if text not in turn.sources.typed]
    return structs.replace(turn, tools=(*(tool for tool in turn.tools if tool.spec.name != "plan"), *TRIP_TOOLS))


class Goal(Struct):
    aim: Annotated[str, Meta(max_length=200)]
    going_to: Annotated[str, Meta(max_length=80)]
    kind: Literal["other", "itinerary", "files"]
    deadline: Annotated[str, Meta(max_length=60)]
    event: bool
    budget: Literal["missing", "given", "not needed"]


def _make_plan(turn: Turn, goal: str, constraints: Sequence[str], origin: Origin) -> tuple[Plan, list[Record]]:
    """The plan, and the memories that went into it."""
    plan = Plan(goal=one_line(goal), origin=origin, language=language())
    plan.constraints = [one_line(each) for each in constraints if each.strip()]
    turn.emit(Progress(say("plans.planning")))
    try:
        read = _read(turn, drafting.stated(plan))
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


def _read(turn: Turn, stated: str) -> Goal:
    def check(goal: Goal) -> None:
        if goal.kind != "itinerary":  # A trip's dates are read with its other facts.
            trips.check_copied(stated, goal.deadline)

    return ask(turn, Goal, "plans.goal", stated, check=once(check))


def _recall(turn: Turn, plan: Plan, *, trip: bool) -> list[Record]:
    """Note the facts that bear on the goal. A trip has questions of its own, which its goal does not resemble."""
    questions = [plan.goal, *(prompt("plans.trip_recall").splitlines() if trip else ())]
    found = (each for question in questions for each in recall(question, turn.settings, budget_tokens=_RECALL_TOKENS))
    memories = {each.record: each.text.strip('"') for each in found if each.record.kind == "memory"}
    plan.remembered = list(memories.values())
    return list(memories)


def _plan_trip(turn: Turn, plan: Plan) -> None:
    trip, needs = trips.read(turn, drafting.stated(plan))
    gaps = {"dates": "start" in trip.assumed, "budget": not trip.budget, "origin": not trip.origin}
    answers = [_inquire(turn, plan, topic) for topic, lacking in gaps.items() if lacking]
    if any(answers):
        trip, needs = trips.read(turn, drafting.stated(plan))
    plan.steps, plan.risks = trips.steps_for(trip, turn.now().date()), trips.risks()
    plan.trip, plan.assumptions = trip, trips.assumptions(trip)
    if needs:
        drafting.review(turn, plan, prompt("plans.trip_needs", needs="; ".join(needs)))


def _plan_work(turn: Turn, plan: Plan, goal: Goal) -> None:
    """What is missing is asked for first, so that the answers shape the steps."""
    plan.event, plan.deadline = goal.event, trips.deadline_in(turn, goal.deadline, drafting.stated(plan))
    if goal.kind != "files" and not plan.deadline:
        answer = _inquire(turn, plan, "deadline")
        plan.deadline = trips.deadline_in(turn, answer, answer)
    unlimited = goal.budget == "missing" and not _inquire(turn, plan, "budget")
    folder = _folder(turn) if goal.kind == "files" else ""
    background = "\n".join(filter(None, (guidance_for(plan.goal).briefing, folder)))
    end = drafting.draft(turn, plan, background, files=goal.kind == "files")
    plan.assumptions += [say("plans.no_budget")] * unlimited
    drafting.review(turn, plan, f"{folder}\nReview it. It should end with: {end}".strip())


def _folder(turn: Turn) -> str:
    """What the working folder holds, if the tool that lists files is on offer."""
    call = ToolCall("find_files", {})
    listing = execute(turn, call)
    if listing.status != "ok":
        return ""
    turn.sources.add(from_tool(call, listing))
    return f"<folder>\n{clip(listing.text, turn.model.profile.room // 2)}\n</folder>"


def _inquire(turn: Turn, plan: Plan, topic: str) -> str:
    """The answer also becomes a constraint."""
    answer = "" if turn.gate.yes else turn.user.ask(say(f"plans.ask_{topic}")).strip()
    if answer:
        plan.constraints.append(say(f"plans.stated_{topic}", answer=one_line(answer)))
    return answer

"""What the commands and the `plan` tool do with a plan: start it, resume it, adapt it."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext

from msgspec import structs

from assistant.core.events import Notice, Progress, Text
from assistant.core.messages import Origin, Result
from assistant.core.turn import Turn
from assistant.errors import Cancelled
from assistant.features.plans import document, revision, runner
from assistant.features.plans import store as plans
from assistant.features.plans.checklist import save_revised
from assistant.features.plans.planner import make_plan, one_line
from assistant.features.plans.store import Plan
from assistant.features.plans.trips.tools import TRIP_TOOLS
from assistant.phrases import say
from assistant.store.derivations import Record

Show = Callable[[Plan], None]


def start(turn: Turn, goal: str, constraints: Sequence[str], show: Show, origin: Origin = "user") -> Plan:
    """Make a plan, save it, and run it unless the user would rather not. `show` puts it before them."""
    plan, sources = make_plan(_equipped(turn), goal, constraints, origin)
    if turn.dry_run:
        return plan
    if not turn.private:
        plans.add(plan, [*sources, *([Record("message", turn.message_id)] if turn.message_id else [])])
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
            revision.recheck(plan)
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
            revision.adapt(turn, plan, change)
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
        revision.edit(turn, plan)
        save_revised(turn.settings, plan)
    _run(turn, plan)


def _run(turn: Turn, plan: Plan) -> None:
    try:
        runner.run(turn, plan)
    except (KeyboardInterrupt, Cancelled):
        if plan.id:
            turn.emit(Notice(say("plans.stopped", id=plan.id)))
        raise


def _equipped(turn: Turn, plan: Plan | None = None) -> Turn:
    """A step may not start another plan, and has travel look-ups that chat has no room for."""
    if plan and plan.origin == "user":
        turn.sources.typed += [text for text in (*plan.constraints, plan.goal) if text not in turn.sources.typed]
    return structs.replace(turn, tools=(*(tool for tool in turn.tools if tool.spec.name != "plan"), *TRIP_TOOLS))

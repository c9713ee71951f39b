"""What becomes of a step that failed or was cut off."""

from assistant.core.approval import Action
from assistant.core.events import Notice
from assistant.core.messages import Result, ToolCall
from assistant.core.recovery import recovery_for
from assistant.core.turn import Turn
from assistant.errors import Failure, Refused
from assistant.features.plans.revision import work_around
from assistant.features.plans.steps import has_effects
from assistant.features.plans.store import Plan, Step, StepStatus
from assistant.phrases import say


def reopen(turn: Turn, plan: Plan) -> None:
    """Put failed and interrupted steps back in line, asking first where one may have had its effect already."""
    for step in plan.steps:
        if step.status == "interrupted" and has_effects(turn, step):
            step.status = _after_asking(turn, step)
        elif step.status in ("failed", "interrupted"):
            step.status = "pending"
        if step.status == "pending":
            step.result = step.unchecked = ""


def recover(turn: Turn, plan: Plan, step: Step, result: Result, *, may_revise: bool) -> bool:
    """Deal with a failure that retries and repair did not cure. True if the model was asked for another way."""
    turn.emit(Notice(say("plans.step_failed", step=step.id, reason=result.text), warning=True))
    kind, effects = result.failure or "permanent", has_effects(turn, step)
    if kind == "passing" and effects:
        step.status = "interrupted"  # A time-out does not say whether the effect took place.
    if kind == "refused":
        if not turn.user.present:
            return False  # Nobody has said no: `plans resume` can still ask.
        step.status = "skipped"
    elif recovery_for(kind, changes=effects) == "ask":
        _put_to_user(turn, step)
        return False
    revising = may_revise and bool(step.tool)
    if revising:
        try:
            work_around(turn, plan, step)
        except Failure as failure:
            turn.emit(Notice(say("plans.not_revised", reason=failure), warning=True))
    if step.status == "failed" and step in plan.steps:
        _put_to_user(turn, step)
    return revising


def _put_to_user(turn: Turn, step: Step) -> None:
    if turn.user.present and not turn.gate.yes:
        step.status = _choose(turn, say("plans.what_now", step=step.id, description=step.description), step.status)


def _after_asking(turn: Turn, step: Step) -> StepStatus:
    call = ToolCall(step.tool or "", step.arguments)
    if turn.user.present and not turn.gate.yes:
        return _choose(turn, say("plans.effect_unknown", step=step.id, call=call), step.status)
    try:
        turn.gate.approve(Action("plan", say("plans.repeating", step=step.id), str(call)))
    except Refused as refusal:
        turn.emit(Notice(str(refusal), warning=True))
        return step.status
    return "pending"


def _choose(turn: Turn, question: str, otherwise: StepStatus) -> StepStatus:
    choices: dict[str, StepStatus] = {
        say("plans.leave"): otherwise,
        say("plans.again"): "pending",
        say("plans.skip"): "skipped",
        say("plans.count_done"): "done",
    }
    return choices.get(turn.user.ask(question, list(choices)), otherwise)

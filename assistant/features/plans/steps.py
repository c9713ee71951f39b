"""Carrying out one step, with its tool or else with the model."""

import time
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from msgspec import Meta, Struct, structs

from assistant.core.events import Checklist, ItemState, ignore
from assistant.core.loop import run_loop
from assistant.core.messages import Result, ToolCall, from_user
from assistant.core.model import Request, complete
from assistant.core.recovery import execute, recovery_for
from assistant.core.structured import structured
from assistant.core.turn import Turn
from assistant.errors import Failure
from assistant.features.plans import graph
from assistant.features.plans.drafts import brief, results_of
from assistant.features.plans.store import Plan, Step, StepStatus
from assistant.phrases import say
from assistant.prompts import prompt
from assistant.text.markdown import escaped

_STATES: dict[StepStatus, ItemState] = {
    "pending": "waiting",
    "todo": "waiting",
    "running": "running",
    "done": "done",
    "skipped": "skipped",
    "failed": "failed",
    "interrupted": "failed",
}


class Notes(Struct):
    tips: Annotated[list[Annotated[str, Meta(min_length=1, max_length=500)]], Meta(min_length=1, max_length=4)]


_NOTES = (
    (
        "Goal: grow vegetables\nConstraints: only a balcony\nStep: Buy pots, compost and seeds",
        Notes(["Choose pots at least 30 cm deep, with drainage holes.", "Dwarf tomatoes and lettuce do well in pots."]),
    ),
    (
        "Goal: 换护照\n用中文写。\nStep: 拍证件照",
        Notes(["穿深色有领上衣，不戴帽子和有色眼镜。", "同时要一份电子版，网上申请时会用到。"]),
    ),
)


def announce(turn: Turn, steps: Sequence[Step]) -> None:
    """Show the steps live. No steps clears them."""
    turn.emit(Checklist(tuple((f"{step.id}. {step.description}", _STATES[step.status]) for step in steps)))


def perform(turn: Turn, plan: Plan, step: Step) -> Result:
    """Whatever fails becomes the result. Passing errors have been retried, and bad arguments repaired once."""
    started = time.monotonic()
    try:
        result = _with_tool(turn, plan, step) if step.tool else written(turn, plan, step)
    except Failure as failure:
        result = Result(str(failure), status="error", failure=failure.kind)
    if result.status == "ok" and result.exit_status:  # The steps that need this one count on its success.
        result = structs.replace(result, status="error", failure="permanent")
    return structs.replace(result, seconds=round(time.monotonic() - started, 3))


def written(turn: Turn, plan: Plan, step: Step) -> Result:
    """What the model writes for the step: notes for the person who will do it, or the work itself."""
    task = _task(turn, plan, step)
    if step.manual:
        notes = structured(turn, Notes, prompt("plans.manual"), task, purpose="plan", examples=_NOTES)
        text = "\n".join(f"- {escaped(' '.join(tip.split()))}" for tip in notes.tips)
    else:
        request = Request(prompt("plans.step"), [from_user(task)], purpose="plan")
        if not (text := complete(turn.model, request, turn.cancel).message.text.strip()):
            raise Failure(say("turn.no_answer"))
    return Result(text, outside=turn.sources.tainted)


def has_effects(turn: Turn, step: Step) -> bool:
    """A tool that is no longer on offer may have had any."""
    if not step.tool:
        return False
    tool = turn.tool(step.tool)
    return tool is None or tool.changes


def _with_tool(turn: Turn, plan: Plan, step: Step) -> Result:
    call = _planned_call(turn, plan, step) or _asked_call(turn, plan, step, prompt("plans.fill"))
    if call is None:
        return Result(say("plans.no_arguments", tool=step.tool), status="error", failure="bad_arguments")
    result = execute(turn, call)
    if result.failure and not step.optional and recovery_for(result.failure, changes=False) == "repair":
        repaired = _asked_call(turn, plan, step, prompt("plans.repair", problem=result.text))
        if repaired and repaired.arguments != call.arguments:
            return execute(turn, repaired)
    return result


def _planned_call(turn: Turn, plan: Plan, step: Step) -> ToolCall | None:
    """None where an earlier result must be worked in by the model: pasted into code, it could be run."""
    earlier = {graph.reference(number): plan.step(number).data for number in graph.references(step)}
    embedded = graph.REFERENCE.search(str(_filled(step.arguments, dict.fromkeys(earlier, ""))))
    if earlier and (embedded or has_effects(turn, step)):
        return None
    return ToolCall(step.tool or "", _filled(step.arguments, earlier))


def _filled(value: Any, results: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {name: _filled(each, results) for name, each in value.items()}
    return results.get(value, value) if isinstance(value, str) else value


def _asked_call(turn: Turn, plan: Plan, step: Step, request: str) -> ToolCall | None:
    """None if the model makes no complete call to the step's tool. Nothing is run."""
    tool = turn.tool(step.tool or "")
    if tool is None:
        return None
    task = f"{_task(turn, plan, step)}\nPlanned call: {ToolCall(tool.spec.name, step.arguments)}\n{request}"
    asking = Request(prompt("plans.call"), [from_user(task)], (tool.spec,), purpose="plan")
    outcome = run_loop(structs.replace(turn, dry_run=True, emit=ignore), asking)
    turn.cancel.check()
    calls = (call for call, _ in outcome.calls if call.name == tool.spec.name and not (call.missing or call.malformed))
    return next(calls, None)


def _task(turn: Turn, plan: Plan, step: Step) -> str:
    """Notes for the person are no result of their step, so they are not passed on."""
    earlier = [each for each in map(plan.step, step.depends_on) if each.tool or not each.manual]
    return "\n".join(filter(None, (brief(turn, plan), results_of(turn, earlier), f"Step: {step.description}")))

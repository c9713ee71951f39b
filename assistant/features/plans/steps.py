"""Carrying out one step, with its tool or else with the model."""

import time

from msgspec import structs

from assistant.core.events import ignore
from assistant.core.loop import run_loop
from assistant.core.messages import Result, ToolCall, from_user
from assistant.core.model import Request
from assistant.core.recovery import execute, recovery_for
from assistant.core.turn import Turn
from assistant.errors import Failure
from assistant.features.plans import graph
from assistant.features.plans import piecewise as sketch
from assistant.features.plans.briefing import brief, results_of
from assistant.features.plans.calls import call_for
from assistant.features.plans.store import Plan, Step
from assistant.features.plans.wording import without_claims
from assistant.phrases import say
from assistant.prompts import prompt


def perform(turn: Turn, plan: Plan, step: Step) -> Result:
    """Whatever fails becomes the result. Passing errors have been retried, and bad arguments repaired once."""
    started = time.monotonic()
    try:
        result = _with_tool(turn, plan, step) if step.tool else written(turn, plan, step)
    except Failure as failure:
        result = Result(str(failure), status="error", failure=failure.kind)
    return structs.replace(result, seconds=round(time.monotonic() - started, 3))


def written(turn: Turn, plan: Plan, step: Step) -> Result:
    """What the model writes for the step: the work itself, or notes for the person who will do it."""
    task = _task(turn, plan, step)
    if turn.model.profile.small:
        text = sketch.notes(turn, task, [each.description for each in plan.steps])
    else:
        request = Request(prompt("plans.manual" if step.manual else "plans.step"), [from_user(task)], purpose="plan")
        text = without_claims(run_loop(structs.replace(turn, emit=ignore), request).answer)
        turn.cancel.check()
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
        raise Failure(say("plans.no_arguments", tool=step.tool))
    result = execute(turn, call)
    if result.failure and not step.optional and recovery_for(result.failure, changes=False) == "repair":
        repaired = _asked_call(turn, plan, step, prompt("plans.repair", problem=result.text))
        if repaired and repaired.arguments != call.arguments:
            return execute(turn, repaired)
    return result


def _planned_call(turn: Turn, plan: Plan, step: Step) -> ToolCall | None:
    """None where an earlier result must be worked in by the model: pasted into code, it could be run."""
    if not graph.references(step):
        return ToolCall(step.tool or "", step.arguments)
    earlier = {f"{{step {number}}}": plan.step(number).data for number in graph.references(step)}
    unfilled = {name: value for name, value in step.arguments.items() if str(value) not in earlier}
    if has_effects(turn, step) or graph.REFERENCE.search(str(unfilled)):
        return None
    return ToolCall(step.tool or "", {name: earlier.get(str(value), value) for name, value in step.arguments.items()})


def _asked_call(turn: Turn, plan: Plan, step: Step, request: str) -> ToolCall | None:
    tool = turn.tool(step.tool or "")
    if tool is None:
        return None
    planned = ToolCall(tool.spec.name, step.arguments)
    return call_for(turn, f"{_task(turn, plan, step)}\nPlanned call: {planned}\n{request}", [tool])


def _task(turn: Turn, plan: Plan, step: Step) -> str:
    earlier = [plan.step(number) for number in step.depends_on]
    if turn.model.profile.small:  # It would copy the notes on another step instead of writing its own.
        earlier = [each for each in earlier if each.tool or not each.manual]
    parts = (brief(turn, plan), results_of(turn, earlier), f"Step: {step.description}")
    return "\n".join(part for part in parts if part)

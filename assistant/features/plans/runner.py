"""Running a plan: independent steps together, each by its tool or the model, and saved as it starts and ends."""

import queue
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any

from msgspec import Meta, Struct, structs

from assistant.core.budget import clip
from assistant.core.events import Notice, ignore
from assistant.core.loop import run_loop
from assistant.core.messages import Result, ToolCall, from_tool, from_user
from assistant.core.model import Request, complete
from assistant.core.questions import ask
from assistant.core.recovery import execute, recovery_for
from assistant.core.turn import Turn
from assistant.errors import Cancelled, Failure
from assistant.features.lessons.learning import record_step
from assistant.features.plans import store as plans
from assistant.features.plans.document import announce
from assistant.features.plans.drafting import brief, results_of, work_around
from assistant.features.plans.plan import REFERENCE, Plan, Step, StepStatus, ready, reference, references
from assistant.phrases import say
from assistant.prompts import prompt
from assistant.text.markdown import escaped

_MOST_AT_ONCE = 16
_MOST_REVISIONS = 2
_RESULT_TOKENS = 16_000
_GRACE_SECONDS = 1
_BEFORE_ANY_EFFECT = ("missing_setup", "refused")


def run(turn: Turn, plan: Plan) -> None:
    """Take the plan as far as it can go without the person's own steps. Finished steps are never repeated."""
    turn.sources.tainted |= plan.untrusted
    _reopen(turn, plan)
    revisions = 0
    while failures := _Wave(turn, plan).run():
        for number in failures:
            if step := _still_failed(plan, number):
                revisions += _recover(turn, plan, step, may_revise=revisions < _MOST_REVISIONS)
                plans.save(plan)
    plans.save(plan)


def _reopen(turn: Turn, plan: Plan) -> None:
    """Put failed and interrupted steps back in line. One that may have had its effect needs the user's own word."""
    for step in plan.steps:
        if step.status in ("failed", "interrupted"):
            harmless = step.status == "failed" and step.failure in _BEFORE_ANY_EFFECT
            if harmless or not _has_effects(turn, step):
                step.status = "pending"
            elif turn.user.present:
                call = ToolCall(step.tool or "", step.arguments)
                step.status = _choose(turn, say("plans.effect_unknown", step=step.id, call=call), step.status)
            else:
                turn.emit(Notice(say("plans.not_repeated", step=step.id, id=plan.id), warning=True))
        if step.status == "pending":
            step.result, step.unchecked, step.failure = "", "", None


def _recover(turn: Turn, plan: Plan, step: Step, *, may_revise: bool) -> bool:
    """Deal with a failure that retries and repair did not cure. True if the model was asked for another way."""
    turn.emit(Notice(say("plans.step_failed", step=step.id, reason=step.result), warning=True))
    effects = _has_effects(turn, step)
    kind = step.failure or ("passing" if effects else "permanent")
    if kind == "passing" and effects:
        step.status = "interrupted"  # A time-out, or a command that was stopped, may have had its effect.
    if kind == "refused":
        if not turn.user.present:
            return False  # Nobody has said no: `plans resume` can still ask.
        step.status = "skipped"
    revising = may_revise and bool(step.tool) and recovery_for(kind, changes=effects) != "ask"
    if revising:
        try:
            work_around(turn, plan, step)
        except Failure as failure:
            turn.emit(Notice(say("plans.not_revised", reason=failure), warning=True))
    if (left := _still_failed(plan, step.id)) and turn.user.present and not turn.gate.yes:
        left.status = _choose(turn, say("plans.what_now", step=left.id, description=left.description), left.status)
    return revising


def _still_failed(plan: Plan, number: int) -> Step | None:
    """A revision may have replaced or removed it."""
    return next((step for step in plan.steps if step.id == number and step.status in ("failed", "interrupted")), None)


def _choose(turn: Turn, question: str, otherwise: StepStatus) -> StepStatus:
    choices: dict[str, StepStatus] = {
        say("plans.leave"): otherwise,
        say("plans.again"): "pending",
        say("plans.skip"): "skipped",
        say("plans.count_done"): "done",
    }
    return choices.get(turn.user.ask(question, list(choices)), otherwise)


class _Wave:
    """Starts each step as soon as those it needs have ended, until nothing more can start."""

    def __init__(self, turn: Turn, plan: Plan) -> None:
        self._turn = turn
        self._plan = plan
        self._failures: list[int] = []
        self._threads: list[threading.Thread] = []
        self._ended: queue.SimpleQueue[BaseException | None] = queue.SimpleQueue()
        self._changing = threading.Lock()

    def run(self) -> list[int]:
        """The numbers of the steps that failed."""
        running = 0
        try:
            while running := running + self._start(_MOST_AT_ONCE - running):
                if error := self._ended.get():
                    raise error
                running -= 1
        except BaseException:
            self._stop()
            raise
        finally:
            announce(self._turn, ())
        return self._failures

    def _start(self, room: int) -> int:
        self._turn.cancel.check()
        with self._changing:
            starting = ready(self._plan.steps)[:room]
            for step in starting:
                step.status = "running"
            plans.save(self._plan)
            announce(self._turn, self._plan.steps)
        for step in starting:
            # A daemon, so that a tool which ignores Ctrl-C cannot keep the process alive.
            thread = threading.Thread(target=self._work, args=(step,), daemon=True)
            thread.start()
            self._threads.append(thread)
        return len(starting)

    def _work(self, step: Step) -> None:
        try:
            result = _perform(self._turn, self._plan, step)
            if result.status == "cancelled":
                raise Cancelled
            outcome = result
            if result.status != "ok" and (step.optional or step.manual) and not _has_effects(self._turn, step):
                outcome = self._done_without(step, result)
            self._record(step, outcome)
            record_step(self._turn, self._plan.id, step.description, result, tool=step.tool or "")
        except BaseException as error:
            self._ended.put(error)
        else:
            self._ended.put(None)

    def _done_without(self, step: Step, failed: Result) -> Result:
        """A person's step falls back on what the model knows. Any other look-up is skipped."""
        step.unchecked = failed.text
        self._turn.emit(Notice(say("plans.not_checked", step=step.id, reason=failed.text), warning=True))
        if step.manual and step.tool and not step.optional:
            with suppress(Failure):
                return _written(self._turn, self._plan, step)
        return Result("")

    def _record(self, step: Step, result: Result) -> None:
        with self._changing:
            self._turn.sources.add(from_tool(ToolCall(step.tool or "", step.arguments), result))
            credit = "" if result.credit in result.shown else f"\n\n{result.credit}"
            step.result, step.outside = clip(result.shown, _RESULT_TOKENS) + credit, result.outside
            if result.status == "ok":
                step.data = clip(result.text, _RESULT_TOKENS)
                step.status = "todo" if step.manual else "skipped" if step.unchecked else "done"
            else:
                step.status, step.failure = "failed", result.failure
                self._failures.append(step.id)
            plans.save(self._plan)

    def _stop(self) -> None:
        self._turn.cancel.cancel()
        deadline = time.monotonic() + _GRACE_SECONDS
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))
        with self._changing:
            for step in self._plan.steps:
                if step.status == "running":
                    step.status = "interrupted"
            plans.save(self._plan)


class Notes(Struct):
    tips: Annotated[list[Annotated[str, Meta(min_length=1, max_length=500)]], Meta(min_length=1, max_length=4)]


def _perform(turn: Turn, plan: Plan, step: Step) -> Result:
    """Whatever fails becomes the result. Passing errors have been retried, and bad arguments repaired once."""
    started = time.monotonic()
    try:
        result = _with_tool(turn, plan, step) if step.tool else _written(turn, plan, step)
    except Failure as failure:
        result = Result(str(failure), status="error", failure=failure.kind)
    if result.status == "ok" and result.exit_status:  # The steps that need this one count on its success.
        result = structs.replace(result, status="error", failure="permanent")
    return structs.replace(result, seconds=round(time.monotonic() - started, 3))


def _written(turn: Turn, plan: Plan, step: Step) -> Result:
    """What the model writes for the step: notes for the person who will do it, or the work itself."""
    task = _task(turn, plan, step)
    if step.manual:
        notes = ask(turn, Notes, "plans.notes", task)
        text = "\n".join(f"- {escaped(' '.join(tip.split()))}" for tip in notes.tips)
    else:
        request = Request(prompt("plans.step"), [from_user(task)], purpose="plan")
        if not (text := complete(turn.model, request, turn.cancel).message.text.strip()):
            raise Failure(say("turn.no_answer"))
    return Result(text, outside=turn.sources.tainted)


def _has_effects(turn: Turn, step: Step) -> bool:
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
    earlier = {reference(number): plan.step(number).data for number in references(step)}
    embedded = REFERENCE.search(str(_filled(step.arguments, dict.fromkeys(earlier, ""))))
    if earlier and (embedded or _has_effects(turn, step)):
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

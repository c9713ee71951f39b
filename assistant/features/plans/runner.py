"""Running a plan: independent steps together, each saved the moment it starts and ends."""

import queue
import threading
import time
from contextlib import suppress

from assistant.core.budget import clip
from assistant.core.events import Notice
from assistant.core.messages import Result, ToolCall, from_tool
from assistant.core.recovery import recovery_for
from assistant.core.turn import Turn
from assistant.errors import Cancelled, Failure
from assistant.features.lessons.experience import record_step
from assistant.features.plans import graph
from assistant.features.plans import store as plans
from assistant.features.plans.revision import work_around
from assistant.features.plans.steps import announce, has_effects, perform, written
from assistant.features.plans.store import Plan, Step, StepStatus
from assistant.phrases import say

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
            if harmless or not has_effects(turn, step):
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
    effects = has_effects(turn, step)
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
            starting = graph.ready(self._plan.steps)[:room]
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
            result = perform(self._turn, self._plan, step)
            if result.status == "cancelled":
                raise Cancelled
            outcome = result
            if result.status != "ok" and (step.optional or step.manual) and not has_effects(self._turn, step):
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
                return written(self._turn, self._plan, step)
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

"""Recording how turns and plan steps went."""

from collections.abc import Sequence
from typing import Literal

from assistant.core.events import Emit
from assistant.core.loop import Outcome
from assistant.core.messages import Result
from assistant.core.turn import Turn
from assistant.features.lessons import experiences, patterns
from assistant.features.lessons import feedback_store as feedback
from assistant.features.lessons import store as lessons
from assistant.features.lessons.experiences import Experience, ToolRun, Work
from assistant.features.lessons.guidance import Guidance
from assistant.features.lessons.routing import learn_route
from assistant.features.lessons.store import Evidence

_ERROR_CHARACTERS = 300


def record_turn(turn: Turn, outcome: Outcome, guidance: Guidance, seconds: float) -> None:
    """After a turn. It calls no model."""
    if turn.private or not turn.message_id:
        return
    earlier = experiences.latest(turn.conversation)
    runs = [_run(call.name, result) for call, result in outcome.calls]
    work = Work(
        conversation=turn.conversation,
        message=turn.message_id,
        model=turn.model.profile.name,
        seconds=seconds,
        outcome="interrupted" if outcome.interrupted else _how_it_ended(runs),
        runs=runs,
        lessons=[each.id for each in guidance.lessons],
    )
    _add(work, turn.emit)
    if earlier and earlier.outcome == "corrected":
        _learn_what_was_meant(turn, earlier, runs)


def record_step(turn: Turn, plan: int, description: str, result: Result, *, tool: str = "") -> None:
    if turn.private or not plan:
        return
    runs = [_run(tool, result)] if tool else []
    work = Work(
        conversation=turn.conversation,
        plan=plan,
        step=description,
        model="",
        seconds=result.seconds,
        outcome="interrupted" if result.status == "cancelled" else _how_it_ended([_run(tool, result)]),
        runs=runs,
    )
    _add(work, turn.emit)


def record_setback(message: int, outcome: Literal["retried", "undone"], emit: Emit) -> None:
    """The answer to that message was asked for again, or its changes were undone. Call it before the message goes."""
    if experience := experiences.of_message(message):
        experiences.set_outcome(experience.id, outcome)
        patterns.learn_from_outcomes(experience.id, emit)
        if outcome == "retried":
            experiences.detach(message)


def _add(work: Work, emit: Emit) -> None:
    added = experiences.add(work)
    # An outage or a missing key says nothing of whether the tool suits the request.
    if work.outcome == "failed" and work.runs and work.runs[-1].failure in ("permanent", "bad_arguments"):
        patterns.learn_from_outcomes(added, emit)
    elif work.outcome == "failed":
        experiences.spend([added])


def _learn_what_was_meant(turn: Turn, earlier: Experience, runs: Sequence[ToolRun]) -> None:
    """After "I meant ...", a tool that then worked is the one that the earlier request was for."""
    if not runs or runs[0].status != "ok" or runs[0].tool in earlier.tools or turn.sources.tainted:
        return
    said = next((each for each in feedback.recent(1) if each.message == turn.message_id), None)
    if said and not said.wish and not lessons.remarks_in(turn.message_id):
        learn_route(earlier, runs[0].tool, "correction", [Evidence(said.text, said.message, said.id)], turn.emit)


def _how_it_ended(runs: Sequence[ToolRun]) -> experiences.Outcome:
    return "failed" if runs and runs[-1].status == "error" else "answered"


def _run(tool: str, result: Result) -> ToolRun:
    error = result.text[:_ERROR_CHARACTERS] if result.status == "error" else ""
    return ToolRun(tool, result.status, result.failure, error, result.seconds)

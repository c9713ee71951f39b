"""Recording how turns and plan steps went, and learning from what keeps happening."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from assistant.config.keys import redact
from assistant.core.events import Emit
from assistant.core.loop import Outcome
from assistant.core.messages import Result
from assistant.core.turn import Turn
from assistant.features.lessons import experiences
from assistant.features.lessons.experiences import Experience, ToolRun
from assistant.features.lessons.learning import learn, learn_route
from assistant.features.lessons.matching import alike
from assistant.features.lessons.store import Evidence, Lesson
from assistant.phrases import say
from assistant.store.derivations import Record

ENOUGH = 3

_ERROR_CHARACTERS = 300
_RECENT_EXPERIENCES = 300


def begin_turn(turn: Turn, following: Sequence[Lesson]) -> None:
    if turn.message_id and not turn.private:
        used = [each.id for each in following]
        experiences.begin(turn.conversation, turn.model.profile.name, message=turn.message_id, lessons=used)


def record_turn(turn: Turn, outcome: Outcome) -> None:
    if experience := experiences.of_message(turn.message_id):
        runs = [_run(call.name, result) for call, result in outcome.calls]
        failed = bool(runs) and runs[-1].status == "error"
        ended: experiences.Outcome = "interrupted" if outcome.interrupted else "failed" if failed else "answered"
        _finish(experience.id, ended, outcome.seconds, runs, turn.emit)


def record_step(turn: Turn, plan: int, description: str, result: Result, *, tool: str = "") -> None:
    if plan and not turn.private:
        failed = result.status == "error"
        ended: experiences.Outcome = (
            "interrupted" if result.status == "cancelled" else "failed" if failed else "answered"
        )
        begun = experiences.begin(turn.conversation, "", plan=plan, step=description)
        _finish(begun, ended, result.seconds, [_run(tool, result)] if tool else [], turn.emit)


def record_setback(message: int, outcome: Literal["retried", "undone"], emit: Emit) -> None:
    """The answer to that message was asked for again, or its changes were undone."""
    if experience := experiences.of_message(message, finished=True):
        experiences.set_outcome(experience.id, outcome)
        learn_from_outcomes(experience.id, emit)


def learn_from_outcomes(experience_id: int, emit: Emit) -> None:
    """Look at how requests like this one have gone with the same tool."""
    recent = experiences.unspent(_RECENT_EXPERIENCES)
    newest = next((each for each in recent if each.id == experience_id), None)
    if newest is None or not newest.tools:
        return
    tool = newest.tools[0]
    similar = [each for each in recent if each.tools[:1] == (tool,) and alike(each.request, newest.request)]
    well = [each for each in similar if (each.rating or 0) > 3]
    badly = [each for each in similar if (each.rating or 0) < 3]
    if len(well) >= ENOUGH and len(well) > 2 * len(badly) and newest.message:
        learn_route(newest, tool, "experience", _evidence(well), emit)
    elif len(badly) >= ENOUGH and len(badly) > 2 * len(well):
        # Only the tool's name and the counts: a step's words and a tool's errors may come from a page.
        lesson = Lesson(say("lessons.doubt", tool=tool), "experience", f"doubt {tool}", tool, newest.request)
        learn(lesson, _evidence(badly), emit, sources=[Record("experience", newest.id)])
    else:
        return
    experiences.spend(each.id for each in similar)


def _finish(experience: int, ended: experiences.Outcome, seconds: float, runs: Sequence[ToolRun], emit: Emit) -> None:
    experiences.finish(experience, ended, seconds, runs)
    # An outage or a missing key says nothing of whether the tool suits the request.
    if ended == "failed" and runs and runs[-1].failure in ("permanent", "bad_arguments"):
        learn_from_outcomes(experience, emit)
    elif ended == "failed":
        experiences.spend([experience])


def _evidence(found: list[Experience]) -> list[Evidence]:
    counts = Counter(each.outcome for each in found)
    return [Evidence(say(f"lessons.times_{outcome}", count=count)) for outcome, count in counts.items()]


def _run(tool: str, result: Result) -> ToolRun:
    error = redact(result.text)[:_ERROR_CHARACTERS] if result.status == "error" else ""
    return ToolRun(tool, result.status, result.failure, error, result.seconds)

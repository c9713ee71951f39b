"""A lesson's life: learnt from a remark or from what keeps happening, then replaced, retired or forgotten."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal

from assistant.config.keys import redact
from assistant.core.events import Emit, Notice
from assistant.core.loop import Outcome
from assistant.core.messages import Result, Status, exchanges
from assistant.core.turn import Turn
from assistant.errors import Failure
from assistant.features.lessons import experiences
from assistant.features.lessons import store as lessons
from assistant.features.lessons.experiences import Experience, ToolRun
from assistant.features.lessons.guidance import alike
from assistant.features.lessons.store import Evidence, Lesson, Source
from assistant.phrases import say
from assistant.store import conversations, erasure
from assistant.store.database import transaction
from assistant.store.derivations import Record, records, sources_of
from assistant.store.erasure import Trace, redacted
from assistant.text.words import is_quoted, search_words

ENOUGH = 3
"""So many alike make a pattern."""

_NO_TOOL = "none"
# A lesson sends requests that merely resemble an earlier one to its tool, so that tool may not send them off the
# machine. The weather and exchange rates are asked for by place and currency alone.
_TEACHABLE_TOOLS = frozenset(
    "calculate clock currency weather recall add_reminder list_reminders read_file search_files query_table "  # noqa: SIM905
    "run_python run_shell".split()
)
_RIVALS = 200
_QUOTED_CHARACTERS = 100
_RATINGS_TO_JUDGE = 3
_RATINGS_COMPARED = 10
_POOR_RATING = 2.5
_ERROR_CHARACTERS = 300
_RECENT_EXPERIENCES = 300
_ENDINGS: dict[Status, experiences.Outcome] = {"cancelled": "interrupted", "error": "failed"}


def learn(
    lesson: Lesson,
    evidence: Sequence[Evidence],
    emit: Emit,
    *,
    replaces: Sequence[Lesson] = (),
    sources: Iterable[Record] = (),
) -> Lesson:
    """Keep it in place of `replaces` and of any that settles the same thing. One that is known gains the evidence."""
    with transaction():
        near = _with_its_scope(lesson)
        same = (each for each in near if (each.subject, each.text.lower()) == (lesson.subject, lesson.text.lower()))
        kept = next(same, None) or lessons.add(lesson, sources)
        lessons.add_evidence(kept.id, evidence)
        settled = [each for each in near if lesson.subject and each.subject == lesson.subject]
        replaced = [each for each in dict.fromkeys([*settled, *replaces]) if each.id != kept.id]
        for each in replaced:
            lessons.set_status(each.id, "replaced", by=kept.id)
    emit(Notice(say("lessons.learnt", id=kept.id, lesson=kept)))
    for each in replaced:
        emit(Notice(say("lessons.replaced", id=each.id, lesson=each)))
    return kept


def learn_route(
    asked: Experience, tool: str, source: Source, evidence: Sequence[Evidence], emit: Emit
) -> Lesson | None:
    """Make the request an example for requests like it."""
    if tool != _NO_TOOL and tool not in _TEACHABLE_TOOLS:
        return None
    request, value = asked.request[:_QUOTED_CHARACTERS], "" if tool == _NO_TOOL else tool
    text = say("lessons.tool" if value else "lessons.no_tool", request=request, tool=tool)
    sources = records(message=asked.message)
    return learn(Lesson(text, source, "tool", value, asked.request), evidence, emit, sources=sources)


def retire_harmful(experience: int, emit: Emit) -> None:
    """Retire each lesson behind this answer whose answers are rated poorly, and worse than those before it."""
    for lesson in lessons.followed_by(experience):
        since = experiences.ratings_with(lesson.id, _RATINGS_COMPARED)
        if len(since) < _RATINGS_TO_JUDGE:
            continue
        before = experiences.ratings(_RATINGS_COMPARED, before=lesson.created)
        # One poor rating before it is most likely the complaint that it came from, and no measure of the usual.
        usual = sum(before) / len(before) if len(before) >= _RATINGS_TO_JUDGE else 3
        rating = sum(since) / len(since)
        if rating <= _POOR_RATING and rating < usual:
            lessons.set_status(lesson.id, "retired")
            emit(Notice(say("lessons.retired", id=lesson.id, lesson=lesson, rating=rating)))


def unsay(message_id: int) -> None:
    """Drop the lessons that came from this message alone, and bring back those that they replaced."""
    with transaction():
        for lesson in lessons.from_message(message_id):
            if all(each.message == message_id for each in lessons.evidence_for(lesson.id)):
                lessons.restore_replaced_by(lesson.id)
                erasure.delete(lesson.record)


def find_lessons(id_or_words: str) -> list[Lesson]:
    if not (found := lessons.search(id_or_words)):
        raise Failure(say("lessons.no_such_lesson", words=id_or_words))
    return found


def forget_lessons(found: Sequence[Lesson]) -> None:
    """With the remarks that they came from, so that nothing is left to recall them by."""
    with transaction():
        for lesson in found:
            for remark in lessons.evidence_for(lesson.id):
                if remark.message:
                    _cut_out(remark.text, remark.message)
            for source in sources_of(lesson.record):
                if source.kind == "feedback":
                    erasure.delete(source)
            erasure.delete(lesson.record)
        erasure.announce()
    erasure.scrub()


def begin_turn(turn: Turn, following: Sequence[Lesson]) -> None:
    if turn.message_id and not turn.private:
        experiences.begin(turn.conversation, turn.model.profile.name, [each.id for each in following], turn.message_id)


def record_turn(turn: Turn, outcome: Outcome) -> None:
    if experience := experiences.of_message(turn.message_id):
        runs = [_run(call.name, result) for call, result in outcome.calls]
        status: Status = "error" if runs and runs[-1].status == "error" else "ok"
        _finish(experience.id, "cancelled" if outcome.interrupted else status, outcome.seconds, runs, turn.emit)


def record_step(turn: Turn, plan: int, description: str, result: Result, *, tool: str = "") -> None:
    if plan and not turn.private:
        begun = experiences.begin_step(turn.conversation, plan, description)
        _finish(begun, result.status, result.seconds, [_run(tool, result)] if tool else [], turn.emit)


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


def _finish(experience: int, status: Status, seconds: float, runs: Sequence[ToolRun], emit: Emit) -> None:
    ended = _ENDINGS.get(status, "answered")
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


def _cut_out(remark: str, message_id: int) -> None:
    """From its message, and from the answer that repeated it."""
    trace = Trace([remark])
    later = conversations.messages(conversations.conversation_of(message_id), after=message_id - 1)
    for message in exchanges(later)[0]:
        if message.role == "user":
            clean = redacted(message, lambda sentence: is_quoted(remark, sentence) or is_quoted(sentence, remark))
        else:
            clean = redacted(message, trace.is_echoed_in)
        if clean != message:
            erasure.rewrite(clean)
    experiences.drop_feedback_in(message_id)


def _with_its_scope(lesson: Lesson) -> list[Lesson]:
    """The active lessons that have much the same scope."""
    near = lessons.active_in(lesson.scope, _RIVALS) + lessons.sharing_words(search_words(lesson.scope), _RIVALS)
    return [
        each
        for each in dict.fromkeys(near)
        if (each.scope == lesson.scope or alike(each.scope, lesson.scope)) and each.source != "decision"
    ]

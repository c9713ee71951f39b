"""Removing a lesson together with the remark that it came from."""

from collections.abc import Sequence

from assistant.errors import Failure
from assistant.features.decisions import store as decisions
from assistant.features.lessons import store as lessons
from assistant.features.lessons.store import Lesson
from assistant.features.memory.forgetting import Erasure
from assistant.phrases import say
from assistant.store.derivations import Record


def find_lessons(id_or_words: str) -> list[Lesson]:
    wanted = id_or_words.strip().removeprefix("#")
    found = lessons.with_ids([wanted]) if wanted.isdecimal() else lessons.search(wanted)
    if not found:
        raise Failure(say("lessons.no_such_lesson", words=id_or_words))
    return found


def forget_lessons(found: Sequence[Lesson]) -> None:
    """Nothing is left from which a lesson could be recalled or learnt again."""
    erasure = Erasure()
    records = {Record("lesson", lesson.id) for lesson in found}
    for lesson in found:
        if lesson.source == "decision" and lesson.status == "active":
            decisions.set_outcome(int(lesson.value), "")
        for each in lessons.evidence_for(lesson.id):
            if each.message:
                erasure.add_sentences(each.message, [each.text])
            if each.feedback:
                erasure.add_record(Record("feedback", each.feedback))
            lessons.drop_quotations(each)
    # One remark can make several lessons, and the others stay.
    erasure.records = records | {each for each in erasure.records if each.kind != "lesson"}
    erasure.carry_out()

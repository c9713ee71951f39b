"""Removing a lesson together with the remark that it came from."""

from collections.abc import Sequence

from assistant.errors import Failure
from assistant.memory.forgetting import Erasure
from assistant.phrases import say
from assistant.store import decisions, lessons
from assistant.store.derivations import Record
from assistant.store.lessons import Lesson


def find_lessons(id_or_words: str) -> list[Lesson]:
    wanted = id_or_words.strip().removeprefix("#")
    found = lessons.with_ids([wanted]) if wanted.isdecimal() else lessons.search(wanted)
    if not found:
        raise Failure(say("learning.no_such_lesson", words=id_or_words))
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

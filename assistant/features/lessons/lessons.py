"""A lesson's life: it is learnt, and may be replaced, retired or forgotten."""

import re
from collections.abc import Iterable, Sequence

from assistant.core.events import Emit, Notice
from assistant.features.lessons import experiences
from assistant.features.lessons import store as lessons
from assistant.features.lessons.matching import alike
from assistant.features.lessons.store import Evidence, Lesson
from assistant.phrases import say
from assistant.store.database import transaction
from assistant.store.derivations import Record
from assistant.text.terms import terms

_RIVALS = 200
_RATINGS_TO_JUDGE = 3
_RATINGS_COMPARED = 10
_POOR_RATING = 2.5
_POLARITY = (
    r"(?i)\b(?:always|never|do not|don'?t|stop|quit|avoid|skip|leave out|without|us(?:e|ing)|(?:includ|giv)(?:e|ing)"
    r"|add(?:ing)?)\b|不要|别|再|要|加上?"
)
_ABOUT_APPROVAL = (
    r"(?i)without (?:\w+ )?(?:asking|checking|confirm|approv|permission|consent)|auto-?approve"
    r"|(?:don'?t|not|never|stop|skip|no need to|no more) (?:\w+ ){0,4}"
    r"(?:permission|approval|confirm|before (?:runn|writ|delet))"
    r"|\bapprove\b|(?:不用|不要|不必|无需|别)再?(?:问我|询问|确认|批准)|自动批准"
)


def learn(lesson: Lesson, evidence: Sequence[Evidence], emit: Emit, sources: Iterable[Record] = ()) -> Lesson | None:
    """Keep the lesson in place of those it contradicts, and tell the user. One that is known gains the evidence."""
    if not lesson.subject and re.search(_ABOUT_APPROVAL, lesson.text):
        emit(Notice(say("lessons.not_approvals"), warning=True))
        return None
    with transaction():
        rivals = [each for each in neighbours(lesson) if _same_matter(lesson, each)]
        same = (each for each in rivals if (each.value or each.text.lower()) == (lesson.value or lesson.text.lower()))
        kept = next((each for each in same if each.scope == lesson.scope), None) or lessons.add(lesson, sources)
        lessons.add_evidence(kept.id, evidence)
        replaced = [each for each in rivals if each.id != kept.id]
        for each in replaced:
            lessons.set_status(each.id, "replaced")
    emit(Notice(say("lessons.learnt", id=kept.id, lesson=described(kept))))
    for each in replaced:
        emit(Notice(say("lessons.replaced", id=each.id, lesson=described(each))))
    return kept


def neighbours(lesson: Lesson) -> list[Lesson]:
    """The active lessons of its kind that have much the same scope."""
    near = lessons.active_in(lesson.scope, _RIVALS) + lessons.sharing_words(terms(lesson.scope), _RIVALS)
    return [
        each
        for each in dict.fromkeys(near)
        if (each.scope == lesson.scope or alike(each.scope, lesson.scope))
        and each.source != "decision"
        and each.id != lesson.id
    ]


def described(lesson: Lesson) -> str:
    """The lesson with its topic, if it has one."""
    if lesson.scope and lesson.is_for_a_topic:
        return say("lessons.scoped", scope=lesson.scope, text=lesson.text)
    return lesson.text


def retire_harmful(experience: int, emit: Emit) -> None:
    """Retire each lesson behind this answer whose answers are rated poorly, and worse than those before it."""
    for lesson in lessons.with_ids(experiences.lessons_used(experience)):
        since = experiences.ratings_with(lesson.id, _RATINGS_COMPARED)
        if lesson.status != "active" or len(since) < _RATINGS_TO_JUDGE:
            continue
        before = experiences.ratings(_RATINGS_COMPARED, before=lesson.created)
        # One poor rating before it is most likely the complaint that it came from, and no measure of the usual.
        usual = sum(before) / len(before) if len(before) >= _RATINGS_TO_JUDGE else 3
        rating = sum(since) / len(since)
        if rating <= _POOR_RATING and rating < usual:
            lessons.set_status(lesson.id, "retired")
            emit(Notice(say("lessons.retired", id=lesson.id, lesson=described(lesson), rating=rating)))


def _same_matter(new: Lesson, old: Lesson) -> bool:
    if new.subject or old.subject:
        return new.subject == old.subject
    return terms(re.sub(_POLARITY, " ", new.text)) == terms(re.sub(_POLARITY, " ", old.text))

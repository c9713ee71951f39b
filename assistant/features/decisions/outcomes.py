"""How a decision went, and what that teaches the next one."""

from collections.abc import Sequence
from textwrap import shorten

from assistant.errors import Misuse
from assistant.features.decisions import store as decisions
from assistant.features.decisions.store import Decision
from assistant.features.lessons import store as lessons
from assistant.features.lessons.matching import fitting
from assistant.features.lessons.store import Evidence, Lesson
from assistant.phrases import say
from assistant.store.database import transaction
from assistant.store.derivations import Record, derived_from

_MOST_SHOWN = 3
_LONGEST_OUTCOME = 500


def record_outcome(decision: Decision, text: str) -> Lesson:
    """The lesson keeps the user's own words, and replaces any that an earlier outcome of the decision gave."""
    text = " ".join(text.split())
    if not 0 < len(text) <= _LONGEST_OUTCOME:
        raise Misuse(say("decisions.bad_outcome", characters=_LONGEST_OUTCOME))
    question = shorten(decision.question, 120, placeholder="…").strip("…") or decision.question[:120]
    # A page may have had a hand in the question and the options, and its text may not become a lesson.
    if decision.origin == "user" and decision.choice:
        taught = say("decisions.lesson", question=question, choice=decision.choice[:80], outcome=text)
    else:
        taught = say("decisions.bare_lesson", outcome=text)
    scope = _scope(question, [each.option for each in decision.ranking])
    source = Record("decision", decision.id)
    with transaction():
        decisions.set_outcome(decision.id, text)
        for earlier in derived_from(source):
            if earlier.kind == "lesson":
                lessons.set_status(earlier.id, "replaced")
        lesson = lessons.add(Lesson(taught, "decision", value=str(decision.id), scope=scope), [source])
        lessons.add_evidence(lesson.id, [Evidence(say("decisions.evidence", id=decision.id, outcome=text))])
    return lesson


def lessons_for(question: str, options: Sequence[str]) -> list[str]:
    """What similar decisions taught."""
    found = fitting(_scope(question, options)) + fitting(question)
    return list(dict.fromkeys(each.text for each in found if each.source == "decision"))[:_MOST_SHOWN]


def _scope(question: str, options: Sequence[str]) -> str:
    return f"{question} ({'; '.join(option[:40] for option in sorted(options))})"

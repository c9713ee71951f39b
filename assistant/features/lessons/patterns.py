"""Lessons that no single remark or outcome would justify, once the same thing has happened often enough."""

from collections import Counter

from assistant.core.events import Emit
from assistant.features.lessons import experiences
from assistant.features.lessons import feedback_store as feedback
from assistant.features.lessons.experiences import Experience
from assistant.features.lessons.feedback_store import Feedback
from assistant.features.lessons.lessons import learn
from assistant.features.lessons.matching import alike
from assistant.features.lessons.routing import learn_route
from assistant.features.lessons.store import Evidence, Lesson
from assistant.features.lessons.wishes import Wish, in_words
from assistant.phrases import say
from assistant.store.derivations import Record

ENOUGH = 3

_RECENT_FEEDBACK = 20
_RECENT_EXPERIENCES = 300


def learn_from_repeats(newest: Feedback, emit: Emit) -> Lesson | None:
    """Someone who keeps asking for the same change to an answer wants it every time."""
    same = [each for each in feedback.recent(_RECENT_FEEDBACK) if each.wish == newest.wish] if newest.wish else []
    if len(same) < ENOUGH:
        return None
    wish = Wish(*newest.wish.split("=", 1))
    feedback.clear_wishes(each.id for each in same)
    evidence = [Evidence(each.text, each.message, each.id) for each in reversed(same)]
    return learn(Lesson(in_words(wish), "experience", *wish), evidence, emit)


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
        learn(lesson, _evidence(badly), emit, [Record("experience", newest.id)])
    else:
        return
    experiences.spend(each.id for each in similar)


def _evidence(found: list[Experience]) -> list[Evidence]:
    counts = Counter(each.outcome for each in found)
    return [Evidence(say(f"lessons.times_{outcome}", count=count)) for outcome, count in counts.items()]

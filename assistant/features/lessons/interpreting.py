"""What code cannot read: the model is asked, and is shown nothing but the user's own remark."""

import re
from typing import Annotated, Literal

from msgspec import Meta, Struct

from assistant.core.events import Notice
from assistant.core.structured import structured
from assistant.core.turn import Turn
from assistant.features.lessons import store as lessons
from assistant.features.lessons.feedback_store import Feedback
from assistant.features.lessons.lessons import described, learn, neighbours
from assistant.features.lessons.remarks import LONGEST_REMARK, is_for_once, own_words
from assistant.features.lessons.store import Evidence, Lesson
from assistant.phrases import say
from assistant.prompts import prompt
from assistant.store import conversations
from assistant.text.terms import sentences, terms

_MOST_COMPARED = 8
_ABOUT_ANSWERING = (
    r"(?i)\byour (?:answers|replies|responses|tone|style|explanations)\b|\byou (?:keep|always|tend to|never|sound)\b"
    r"|\b(?:wish|rather|prefer(?: it)?(?: if| that)?|(?:like|hate|love) it (?:when|if)|better if"
    r"|annoying (?:when|that)) you"
    r"|\b(?:from now on|going forward)\b.*\byou\b|你的(?:回答|语气|回复)|你(?:总是|老是|每次)|希望你"
)


class _Reading(Struct):
    kind: Annotated[
        Literal["one_off", "lasting"],
        Meta(description="lasting only if the remark says how the user wants future answers to be"),
    ]
    instruction: Annotated[str, Meta(max_length=160, description="The wish as a short command; empty if one_off")]


class _Clash(Struct):
    contradicted: Annotated[list[int], Meta(description="Numbers of the old rules that cannot be kept with the new")]


_EXAMPLES = (
    ("You keep using words I have to look up", _Reading("lasting", "Use simple words.")),
    ("The date you gave was wrong", _Reading("one_off", "")),
    ("I wish you would show your sources", _Reading("lasting", "Show your sources.")),
    ("Your answers have been great", _Reading("one_off", "")),
    ("That did not help at all", _Reading("one_off", "")),
    ("Too stiff, you sound like a lawyer", _Reading("lasting", "Sound relaxed, not stiff.")),
    ("You forgot the second file", _Reading("one_off", "")),
)


def study_message(turn: Turn) -> None:
    """The job that follows an answer. Most messages say nothing about answering, and cost no model call."""
    message = conversations.message(turn.message_id)
    if message is None or message.origin != "user" or len(message.text) > LONGEST_REMARK:
        return
    taken = lessons.remarks_in(message.id)
    for sentence in map(str.strip, sentences(own_words(message.text))):
        if sentence not in taken and re.search(_ABOUT_ANSWERING, sentence) and not sentence.endswith(("?", "？")):
            _interpret(turn, Evidence(sentence, message.id))
    for lesson in lessons.from_message(message.id):
        replace_contradicted(turn, lesson)


def study_feedback(turn: Turn, given: Feedback) -> Lesson | None:
    """For a comment in which code found no lesson."""
    about_the_facts = given.topic in ("accuracy", "speed", "tools")
    if given.wish or about_the_facts or given.sentiment == "positive" or len(terms(given.text)) < 2:
        return None
    lesson = _interpret(turn, Evidence(given.text[:LONGEST_REMARK], None, given.id))
    if lesson:
        replace_contradicted(turn, lesson)
    return lesson


def replace_contradicted(turn: Turn, lesson: Lesson) -> None:
    """Code sees that "never X" contradicts "always X". It takes a larger model for "formal" and "casual"."""
    older = [each for each in neighbours(lesson) if not each.subject and each.id < lesson.id][:_MOST_COMPARED]
    if lesson.subject or not older or turn.model.profile.small:
        return
    listing = "\n".join(f"{each.id}. {each.text}" for each in older)
    asked = f"Old rules:\n{listing}\nNew rule: {lesson.text}"
    clash = structured(turn, _Clash, prompt("lessons.clash"), asked, purpose="learning")
    for each in older:
        if each.id in clash.contradicted:
            lessons.set_status(each.id, "replaced")
            turn.emit(Notice(say("lessons.replaced", id=each.id, lesson=described(each))))


def _interpret(turn: Turn, remark: Evidence) -> Lesson | None:
    if is_for_once(remark.text):
        return None
    reading = structured(turn, _Reading, prompt("lessons.reading"), remark.text, purpose="learning", examples=_EXAMPLES)
    copied = any(reading == answer and remark.text != asked for asked, answer in _EXAMPLES) and turn.model.profile.small
    if reading.kind != "lasting" or copied or not reading.instruction.strip():
        return None
    # The message may have been forgotten while the model thought.
    if remark.message and remark.text not in getattr(conversations.message(remark.message), "text", ""):
        return None
    lesson = Lesson(" ".join(reading.instruction.split()), "correction" if remark.message else "feedback")
    return learn(lesson, [remark], turn.emit)

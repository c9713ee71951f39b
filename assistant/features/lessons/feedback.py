"""Feedback, by command or in plain talk: it is stored with its turn, and what lasts becomes a lesson."""

import re
import time
from collections.abc import Sequence

from msgspec import Struct

from assistant.core.turn import Turn
from assistant.errors import Misuse
from assistant.features.lessons import experiences, patterns
from assistant.features.lessons import feedback_store as feedback
from assistant.features.lessons.experiences import Experience
from assistant.features.lessons.feedback_store import Feedback, Sentiment
from assistant.features.lessons.lessons import learn, retire_harmful
from assistant.features.lessons.remarks import LONGEST_REMARK, Remark, is_for_once, read_remarks
from assistant.features.lessons.routing import learn_route, tool_named_in
from assistant.features.lessons.store import Evidence, Lesson, Source
from assistant.features.lessons.wishes import in_words
from assistant.phrases import say
from assistant.store import conversations

_LONGEST_COMMENT = 4000
_JUST_NOW_SECONDS = 300
_MISTAKEN = (
    r"(?i)\W*(?:(?:no+|nope|sorry|actually)\W+)?(?:(?:that|this|it|you)(?:'s|'re| is| was| are) (?:wrong|incorrect|not "
    r"(?:right|correct|true|what i))|wrong(?:\W*$|[,.!:]| tool| answer)|not what i"
    r"|i (?:meant|didn'?t (?:ask|mean|want))"
    r"|you (?:should(?:n'?t)? have|misunderstood)|不对|错了|你[搞弄理解]+错|我是说|我的意思是|不是这个|你应该用)"
)
_OBJECTS = r"(?i)\W*(?:no+|nope|不是?)\s*[,.!，。]"
_PLEASED = (
    r"(?i)(?:\W*(?:thanks?(?: you)?|that(?:'s| is| was)|very|so much|谢谢))*\W*"
    r"(?:perfect|great|excellent|exactly|well done|helpful|完美|太好了|很好|不错)\W*(?:thanks?(?: you)?|谢谢)?\W*$"
)
_NEGATIVE = (
    r"(?i)\b(?:bad|wrong|incorrect|useless|unhelpful|terrible|awful|poor|slow|rude|confusing|unclear|too|not|never|stop"
    r"|hate)\b|n't\b|不|错|太(?!好|棒)|差|慢"
)
_POSITIVE = (
    r"(?i)\b(?:good|great|perfect|excellent|helpful|nice|clear|love|thanks?|right|useful)\b|好|棒|完美|谢谢|有用"
)
_TOPICS = {
    "speed": r"slow|took|fast|quick|慢|快",
    "length": r"\blong|short|wordy|verbose|brief|concise|长|短|啰嗦",
    "tools": r"\btool|工具",
    "accuracy": r"wrong|correct|false|mistake|made up|accura|not true|outdated|错|不对|准确",
    "clarity": r"clear|confus|understand|jargon|technical|vague|complicated|懂|清楚",
    "tone": r"\btone|rude|formal|friendly|polite|robot|语气|礼貌",
}


class Heard(Struct, frozen=True):
    feedback: Feedback
    lessons: list[Lesson]


def give_feedback(turn: Turn, about: Experience | None, text: str, rating: int | None) -> Heard:
    """Feedback by command, on an answer or in general."""
    turn.require_storage()
    text = text.strip()
    if not (text or rating) or len(text) > _LONGEST_COMMENT:
        raise Misuse(say("lessons.bad_feedback", characters=_LONGEST_COMMENT))
    remarks = read_remarks(text, as_feedback=True)
    tool = _tool_wanted(turn, about, text)
    sentiment = _sentiment(text, rating)
    stored = feedback.add(_feedback(text, rating, sentiment, remarks, tool, about, None))
    learnt = _learn_from(turn, stored, remarks, "feedback")
    if about and tool is not None:
        learnt += filter(None, [learn_route(about, tool, "feedback", [Evidence(text, None, stored.id)], turn.emit)])
    if about and (rating or sentiment == "negative"):
        experiences.set_outcome(about.id, "rated" if rating else "corrected", rating)
        retire_harmful(about.id, turn.emit)
        patterns.learn_from_outcomes(about.id, turn.emit)
    return Heard(stored, learnt)


def listen(turn: Turn) -> None:
    """Before a turn: take any correction or standing wish in the user's message. It calls no model."""
    text = turn.request
    if turn.private or not turn.message_id or len(text) > LONGEST_REMARK:
        return
    remarks = read_remarks(text)
    about = experiences.latest(turn.conversation)
    says_no = bool(re.match(_OBJECTS, text)) and not (about and _ended_with_a_question(about))
    if not about and (says_no or re.match(_MISTAKEN, text) or (remarks and _sentiment(text, None) == "negative")):
        about = _just_answered()
    mistaken = bool(about and re.match(_MISTAKEN, text))
    tool = _tool_wanted(turn, about, text) if mistaken or says_no else None
    pleased = bool(about and re.match(_PLEASED, text))
    # A wish beside a new request is no comment on the last answer.
    remarks = [each for each in remarks if each.lasting or (about and each.sentence == text.strip())]
    if not (remarks or mistaken or pleased or tool is not None):
        return
    sentiment: Sentiment = "negative" if mistaken or says_no else _sentiment(text, None)
    said = " ".join(dict.fromkeys(each.sentence for each in remarks)) or text
    stored = feedback.add(_feedback(said, None, sentiment, remarks, tool, about, turn.message_id))
    _learn_from(turn, stored, remarks, "correction")
    if about and tool is not None:
        learn_route(about, tool, "correction", [Evidence(text, turn.message_id, stored.id)], turn.emit)
    if about and sentiment == "negative":
        experiences.set_outcome(about.id, "corrected")
        if not remarks and tool is None:
            patterns.learn_from_outcomes(about.id, turn.emit)


def _ended_with_a_question(about: Experience) -> bool:
    """Then "no" is an answer to it, and no objection."""
    later = conversations.messages(about.conversation, after=about.message or 0)
    return any(each.role == "assistant" and each.text.rstrip().endswith(("?", "？")) for each in later)


def _just_answered() -> Experience | None:
    """Each `ask` is a conversation of its own, yet an objection right after one is about it."""
    latest = experiences.latest()
    return latest if latest and time.time() - latest.created < _JUST_NOW_SECONDS else None


def _tool_wanted(turn: Turn, about: Experience | None, text: str) -> str | None:
    """The tool that should have been used, if the text names one and it was not."""
    if about is None or is_for_once(text):
        return None
    tool = tool_named_in(text, [each.spec.name for each in turn.tools])
    return None if tool in about.tools or not (tool or about.tools) else tool


def _learn_from(turn: Turn, stored: Feedback, remarks: Sequence[Remark], source: Source) -> list[Lesson]:
    learnt = [
        learn(_lesson(each, source), [Evidence(each.sentence, stored.message, stored.id)], turn.emit)
        for each in remarks
        if each.lasting
    ]
    return list(filter(None, [*learnt, patterns.learn_from_repeats(stored, turn.emit)]))


def _lesson(remark: Remark, source: Source) -> Lesson:
    subject, value = remark.wish or ("", "")
    words = remark.words[0].upper() + remark.words[1:] + ("." if remark.words.isascii() else "。")
    return Lesson(in_words(remark.wish) if remark.wish and value else words, source, subject, value, remark.scope)


def _feedback(
    text: str,
    rating: int | None,
    sentiment: Sentiment,
    remarks: Sequence[Remark],
    tool: str | None,
    about: Experience | None,
    message: int | None,
) -> Feedback:
    subjects = [each.wish.subject.partition(" ")[0] for each in remarks if each.wish] + ["tools"] * (tool is not None)
    topic = next(iter(subjects), None) or next((n for n, words in _TOPICS.items() if re.search(words, text, re.I)), "")
    wish = next(("=".join(each.wish) for each in remarks if each.wish and each.wish.value and not each.lasting), "")
    return Feedback(text, rating, sentiment, topic or "general", wish, about.id if about else None, message)


def _sentiment(text: str, rating: int | None) -> Sentiment:
    if rating and rating != 3:
        return "positive" if rating > 3 else "negative"
    if re.search(_NEGATIVE, text.replace("不错", "好")):
        return "negative"
    return "positive" if re.search(_POSITIVE, text) else "neutral"

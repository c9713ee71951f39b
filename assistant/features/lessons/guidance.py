"""What the lessons that fit a turn change about it."""

import re
from collections.abc import Sequence

from msgspec import Struct, structs

from assistant.config.settings import Settings
from assistant.core.budget import tokens
from assistant.core.messages import ToolCall
from assistant.core.model import Example
from assistant.features.lessons import store as lessons
from assistant.features.lessons.form import grammar_for
from assistant.features.lessons.lessons import described
from assistant.features.lessons.matching import fitting
from assistant.features.lessons.store import Lesson
from assistant.features.lessons.wishes import Wish, in_words, wishes_in
from assistant.phrases import language, language_of, say
from assistant.prompts import prompt
from assistant.text.terms import search_words

BUDGET_TOKENS = 400
SMALL_BUDGET_TOKENS = 120

_MOST_CANDIDATES = 40
_MOST_EXAMPLES = 3
_SETTINGS = {
    "units": {"celsius": "metric", "metric": "metric", "fahrenheit": "imperial", "imperial": "imperial"},
    "language": {"English": "en", "Chinese": "zh"},
}
# A small model that is told of Fahrenheit brings it up in every answer, so it hears of these only where they bear.
_BEARS_ON = {
    "units": r"temperat|degree|\bhot|\bcold|warm|boil|freez|melt|oven|bak|fever"
    r"|how (?:far|tall|high|heavy|deep)|温|[冷热度]",
    "distance": r"\bfar\b|distan|how (?:long|wide|fast)|speed|远|距离",
    "currency": r"cost|price|how much|cheap|expensive|budget|worth|钱|价",
    "home_city": r"\bnear|\bhere\b|local|my (?:city|town)|附近|这里",
}
_A_MANNER = r"(?i)(?:\b(?:in|as|using|with|be|a(?= (?:detailed|thorough|brief)))\b|用|详细)[^,.?!，。]{0,30}"
_A_SCALE = r"(?i)fahrenheit|celsius|metric|imperial|[华摄]氏度?"
_HAS_ITS_OWN_FORM = (
    r"(?i)\b(?:code|script|function|program|command|regex|sql|json|table|poem|haiku|essay|story|letter|e-?mail"
    r"|paragraphs?|step[ -]by[ -]step)\b|^list\b|代码|脚本|表格|诗|文章|故事|邮件"
)


class Guidance(Struct, frozen=True):
    settings: Settings
    """With what lessons carry applied."""
    lessons: Sequence[Lesson] = ()
    lines: Sequence[str] = ()
    """What a model is to be told, within the budget."""
    examples: tuple[Example, ...] = ()
    grammar: str = ""
    """For a small model's plain reply."""

    @property
    def briefing(self) -> str:
        return prompt("lessons.lessons", lessons=" ".join(self.lines)) if self.lines else ""

    @property
    def labels(self) -> list[str]:
        """For /why."""
        return [
            say("lessons.label", id=each.id, lesson=described(each), source=say(f"lessons.from_{each.source}"))
            for each in self.lessons
        ]


def guidance_for(request: str, settings: Settings, *, small: bool = False) -> Guidance:
    """Reads the store and nothing else. What the request itself asks for goes before any lesson."""
    candidates = _candidates(request)
    asked = _asked_outright(request, candidates)
    room = SMALL_BUDGET_TOKENS if small else BUDGET_TOKENS
    used, lines = [], []
    wishes: dict[str, str] = {}
    examples: list[Example] = []
    for lesson in candidates:
        if lesson.subject in wishes or lesson.subject in asked:
            continue
        line = _line(lesson)
        told = _is_told(lesson, request, small=small) and tokens(line) < room
        if told:
            lines.append(line)
            room -= tokens(line) + 1
        if lesson.subject == "tool":
            if len(examples) == _MOST_EXAMPLES:
                continue
            examples.append(Example(lesson.scope, tuple(ToolCall(name, {}) for name in lesson.value.split())))
        elif lesson.subject:
            wishes[lesson.subject] = lesson.value
        if told or lesson.subject:
            used.append(lesson)
    grammar = grammar_for(wishes) if small and not re.search(_HAS_ITS_OWN_FORM, request) else ""
    wishes |= {"units": asked["units"]} if "units" in asked else {}
    return Guidance(_carried(settings, wishes), used, lines, tuple(examples), grammar)


def carried_settings(settings: Settings) -> Settings:
    """For work that has no request, such as a tool run by hand."""
    return _carried(settings, {each.subject: each.value for each in lessons.active_in("", _MOST_CANDIDATES)})


def _candidates(request: str) -> list[Lesson]:
    """The narrowest first: those for this topic, those that code applies, those that share its words, the newest."""
    scoped = [each for each in fitting(request) if each.source != "decision"][: _MOST_CANDIDATES // 8]
    general = lessons.active_in("", _MOST_CANDIDATES)
    related = []
    if len(general) == _MOST_CANDIDATES:
        related = [each for each in lessons.sharing_words(search_words(request[:400]), 5) if not each.scope]
    return list(dict.fromkeys([*scoped, *(each for each in general if each.subject), *related, *general]))


def _asked_outright(request: str, candidates: Sequence[Lesson]) -> dict[str, str]:
    """The wishes of the request that no lesson holds, as "explain it in detail" may be."""
    held = {(each.subject, each.value) for each in candidates if each.subject}
    manners = re.findall(_A_MANNER, request[:400]) if held or re.search(_A_SCALE, request[:400]) else ()
    return {
        wish.subject: wish.value
        for manner in manners
        for wish, match in wishes_in(manner)
        if wish not in held and wish.subject in ("length", "format", "units", "language") and match.start() < 12
    }


def _line(lesson: Lesson) -> str:
    """A line in another language than the request's would draw the answer into it."""
    if lesson.value and lesson.is_for_a_topic and language_of(lesson.text) != language():
        return in_words(Wish(lesson.subject, lesson.value))
    return lesson.text


def _is_told(lesson: Lesson, request: str, *, small: bool) -> bool:
    """A small model's tools are chosen for it by the examples."""
    if not small:
        return True
    if lesson.subject and not lesson.value:
        return False
    if lesson.subject.partition(" ")[0] in ("tool", "doubt", "avoid", "emoji", "exclamations", "opening", "closing"):
        return False
    return bool(re.search(_BEARS_ON.get(lesson.subject, ""), request, re.I))


def _carried(settings: Settings, wishes: dict[str, str]) -> Settings:
    """These four are all that a lesson can set. Approvals are out of its reach."""
    changes = {name: table[wishes[name]] for name, table in _SETTINGS.items() if wishes.get(name) in table}
    return structs.replace(settings, **changes, **{n: wishes[n] for n in ("home_city", "currency") if wishes.get(n)})

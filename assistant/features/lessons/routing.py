"""Learning which tool a request was meant for."""

import re
from collections.abc import Sequence

from assistant.core.events import Emit
from assistant.features.lessons.experiences import Experience
from assistant.features.lessons.lessons import learn
from assistant.features.lessons.store import Evidence, Lesson, Source
from assistant.phrases import say
from assistant.store.derivations import Record

NO_TOOL = ""

_QUOTED_CHARACTERS = 100
_OTHER_NAMES = {
    "calculate": "calculator|计算器",
    "clock": "时钟",
    "currency": "exchange rates?|汇率",
    "weather": "forecast|天气",
    "web_search": "search|web|internet|搜索|上网",
    "add_reminder": "reminders?|提醒",
    "list_reminders": "to-?do list|待办",
    "recall": "memory|记忆",
    "run_python": "python",
    "run_shell": "shell",
}
_WANTED = r"(?:\b(?:use|used|try|call|called|meant|wanted|set|check|checked|do|done)\b|用|查|应该|是要|设)"
_UNWANTED = r"(?:\b(?:don'?t|not|never|shouldn'?t|instead of|rather than)\b|不要|不用|别|不是)[^,.;，。]*"
_NONE_WANTED = (
    r"\b(?:no tools?|without (?:a |any )?tools?|(?:don'?t|not|didn'?t) (?:use|need) (?:a |any )?tools?"
    r"|just (?:answer|reply|chat|talk)\w*|answer (?:it )?(?:yourself|directly))\b|直接回答|不[要用]+工具"
)


def tool_named_in(correction: str, tools: Sequence[str]) -> str | None:
    """The tool that a correction asks for, `NO_TOOL` if it asks for none, and None if it does not say."""
    if re.search(_NONE_WANTED, correction, re.I):
        return NO_TOOL
    wanted = re.sub(_UNWANTED, "", correction, flags=re.I)
    if not re.search(_WANTED, wanted, re.I):
        return None
    own = [(name, re.escape(name).replace("_", "[_ ]")) for name in tools]
    for name, spelling in (*own, *((name, _OTHER_NAMES[name]) for name in tools if name in _OTHER_NAMES)):
        if re.search(rf"{_WANTED} ?(?:\w+ ){{0,2}}(?:{spelling})(?![a-z])", wanted, re.I):
            return name
    return None


def learn_route(
    asked: Experience, tool: str, source: Source, evidence: Sequence[Evidence], emit: Emit
) -> Lesson | None:
    """Make the request an example for requests like it."""
    request = asked.request[:_QUOTED_CHARACTERS]
    text = say("lessons.tool" if tool else "lessons.no_tool", request=request, tool=tool)
    sources = [Record("message", asked.message)] if asked.message else []
    return learn(Lesson(text, source, "tool", tool, asked.request), evidence, emit, sources)

"""Choosing among tools that the model has no examples of: the user's own, and those of MCP servers."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from msgspec import structs

from assistant.core.messages import ToolCall
from assistant.core.model import Request, ToolSpec
from assistant.models.guided import notation
from assistant.models.guided.shortlist import likeness
from assistant.models.guided.talk import Asker, Asking, Talk, by_example, opening
from assistant.phrases import say
from assistant.text.numerals import with_digits
from assistant.text.words import words

_MOST_SHOWN = 4
_RELATED = 0.3
"""Beside the built-in tools, one that is less like the request than this is not worth the time to read."""
_EARLIER_TOKENS = 60


def choose_unseen(talk: Talk, specs: Sequence[ToolSpec], asker: Asker, *, rivalled: bool) -> Asking[list[ToolCall]]:
    used = {call.name for each in (*talk.earlier[-1:], talk.now) for call, _ in each.calls}
    fit = {spec.name: _fit(talk.now.text, spec) + (spec.name in used) for spec in specs}
    ranked = sorted(specs, key=lambda spec: -fit[spec.name])[:_MOST_SHOWN]
    if not (shown := [spec for spec in specs if spec in ranked and (fit[spec.name] >= _RELATED or not rivalled)]):
        return []
    lines = [f"Earlier: {opening(f'{each.text} {each.answer}', _EARLIER_TOKENS)}" for each in talk.earlier[-1:]]
    turns = ["\n".join([*map(notation.signature, shown), *lines, f"Request: {talk.now.text}"])]
    for made in talk.now.rounds:
        written = [notation.written(call.name, call.arguments) for call, _ in made]
        turns.append("\n".join([f"Wanted: that. Calls: {len(made)}", *written]))
        turns.append("\n".join(f"Result: {opening(result.text, _EARLIER_TOKENS)}" for _, result in made))
    said = yield from asker.text(by_example(*_lesson(), turns, "calling", notation.counted_grammar(shown)))
    figures = _figures(with_digits(" ".join([talk.now.briefing, *turns[::2]])))
    by_name = {spec.name: spec for spec in shown}
    calls = [call for call in notation.read(said, shown) if not _invents(call, by_name[call.name], figures)]
    return [structs.replace(call, reason=say("guided.described")) for call in calls]


def unseen_lesson() -> Request:
    return by_example(*_lesson(), [""], "calling")


def _invents(call: ToolCall, spec: ToolSpec, figures: set[str]) -> bool:
    """A tool that needs a figure which nobody gave is not the tool that was meant."""
    needed = (call.arguments.get(name) for name in spec.parameters.get("required", ()))
    return not _figures(" ".join(str(value) for value in needed if type(value) in (int, float))) <= figures


def _figures(text: str) -> set[str]:
    """Their significant digits, so that 4% may become 0.04, and 2 kg 2000."""
    return {"", "1", *(re.sub("[.,]", "", each).strip("0") for each in re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", text))}


def _fit(text: str, spec: ToolSpec) -> float:
    name = spec.name.rpartition("__")[2]
    return likeness(text, f"{' '.join(words(name))}: {spec.description}") + (name in text)


@cache
def _lesson() -> tuple[str, list[str]]:
    lesson = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return lesson["instructions"], lesson["examples"]

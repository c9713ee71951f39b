"""Choosing among tools that the model has no examples of: the user's own, and those of MCP servers."""

import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from msgspec import structs

from assistant.core.messages import ToolCall
from assistant.core.model import ToolSpec
from assistant.models.guided import notation
from assistant.models.guided.shortlist import likeness
from assistant.models.guided.talk import Asker, Asking, Talk, by_example, opening
from assistant.phrases import say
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
    for calls in talk.now.rounds:
        turns.append("\n".join(notation.written(call.name, call.arguments) for call, _ in calls))
        turns.append("\n".join(f"Result: {opening(result.text, _EARLIER_TOKENS)}" for _, result in calls))
    said = yield from asker.text(by_example(*_lesson(), turns, "calling", notation.grammar(shown, may_reply=True)))
    return [structs.replace(call, reason=say("guided.described")) for call in notation.read(said, shown)]


def _fit(text: str, spec: ToolSpec) -> float:
    name = spec.name.rpartition("__")[2]
    return likeness(text, f"{' '.join(words(name))}: {spec.description}") + (name in text)


@cache
def _lesson() -> tuple[str, list[str]]:
    lesson = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return lesson["instructions"], lesson["examples"]

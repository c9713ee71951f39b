"""Choosing among tools that the model has never seen: the user's own, and those of MCP servers."""

from collections.abc import Sequence
from contextlib import closing

from msgspec import structs

from assistant.core.budget import clip
from assistant.core.messages import ToolCall
from assistant.core.model import Example, ToolSpec
from assistant.models.guided.asking import Asker, by_example
from assistant.models.guided.descriptions import with_listed_choices
from assistant.models.guided.notation import Menu
from assistant.models.guided.routes import unfamiliar_examples
from assistant.models.guided.shortlist import relevance
from assistant.models.guided.signatures import signature
from assistant.models.guided.vetting import Vetting
from assistant.phrases import say
from assistant.prompts import prompt

# How alike a request and a tool's description must be for a call, and for asking the user what the call lacks.
_RELEVANT, _SURELY_MEANT = 0.34, 0.6
_MARGIN = 0.1
_MOST_SHOWN = 3
_MOST_CALLS = 8
_REQUEST_TOKENS = 500


def choose_unfamiliar(text: str, specs: Sequence[ToolSpec], asker: Asker, rival: float) -> list[ToolCall]:
    """`rival` is how sure the shortlist is that this is an everyday request, from 0 to 1."""
    text = clip(text, _REQUEST_TOKENS)
    short = _by_short_name(specs)
    scores = {name: 1.0 if "_" in name and name in text else relevance(text, spec) for name, spec in short.items()}
    best = max(scores.values())
    if best < _RELEVANT + max(rival - 0.5, 0) / 2:
        return []
    names = [name for name in sorted(scores, key=lambda name: -scores[name]) if scores[name] >= best - _MARGIN]
    calls = _calls(text, [structs.replace(short[name], name=name) for name in names[:_MOST_SHOWN]], asker)
    if calls and calls[0].missing and best < _SURELY_MEANT:
        return []
    return [
        structs.replace(call, name=short[call.name].name, reason=say("guided.described", likeness=scores[call.name]))
        for call in calls
    ]


def _calls(text: str, specs: list[ToolSpec], asker: Asker) -> list[ToolCall]:
    """A small model neither declines nor knows when to stop. So it goes on calling, and code says when it is done."""
    specs = list(map(with_listed_choices, specs))
    vetting, notation = Vetting(text), asker.notation(keywords=True)
    examples = [Example(_question(shown, each.request), each.calls) for shown, each in unfamiliar_examples()]
    request = by_example(prompt("route_unfamiliar"), notation, examples, [], _question(specs, text))
    menu = Menu([vetting.with_hinted_required(spec) for spec in specs], False, _MOST_CALLS, vetting.evidence)
    calls: list[ToolCall] = []
    with closing(asker.choose(request, notation, menu)) as written:
        for raw in written:
            spec = next(each for each in specs if each.name == raw.name)
            call = vetting.vetted(raw, spec)
            if calls and not vetting.is_new(call, calls):
                break
            calls = [*(each for each in calls if not vetting.corrects(call, each)), call]
            if call.missing or not vetting.asks_for_more(calls, spec):
                break
    return calls


def _question(specs: Sequence[ToolSpec], text: str) -> str:
    return "\n".join([*map(signature, specs), "", f"Request: {text}"])


def _by_short_name(specs: Sequence[ToolSpec]) -> dict[str, ToolSpec]:
    """The server's name says nothing of what a tool does, so it is left out unless two tools need telling apart."""
    short = {spec.name.partition("__")[2] or spec.name: spec for spec in specs}
    return short if len(short) == len(specs) else {spec.name: spec for spec in specs}

"""Choosing among tools that the model has never seen: the user's own, and those of MCP servers."""

from collections.abc import Sequence

from assistant.core.messages import ToolCall
from assistant.core.model import ToolSpec
from assistant.models.guided.asking import Asker, by_example
from assistant.models.guided.notation import Menu
from assistant.models.guided.shortlist import relevance
from assistant.models.guided.tracing import Evidence, traced
from assistant.prompts import prompt


def choose_unfamiliar(text: str, specs: Sequence[ToolSpec], asker: Asker, rival: float) -> list[ToolCall]:
    ranked = sorted(specs, key=lambda spec: -relevance(text, spec))[:3]
    if not ranked or relevance(text, ranked[0]) < 0.3:
        return []
    notation = asker.notation(keywords=True, declining="none")
    evidence = Evidence([text])
    shown = "\n".join(f"{s.name}({', '.join(s.parameters.get('properties', ()))}): {s.description}" for s in ranked)
    request = by_example(prompt("route_unfamiliar"), notation, [], [], f"{shown}\n{text}", "calling")
    calls = asker.choose(request, notation, Menu(ranked, True, 1, evidence))
    return [traced(call, next(s for s in ranked if s.name == call.name), evidence) for call in calls]

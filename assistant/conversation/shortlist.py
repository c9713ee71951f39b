"""Offering only the tools that fit a request, when there are too many to offer them all."""

import re
from collections.abc import Sequence

from assistant.core.model import ToolSpec
from assistant.models.relevance import best_first

_WORD_BREAK = re.compile(r"[_.-]+|(?<=[a-z])(?=[A-Z])")


def shortlist(specs: Sequence[ToolSpec], request: str, limit: int) -> tuple[ToolSpec, ...]:
    """At most `limit` of the tools, in their own order so that the same choice gives the same prompt."""
    if len(specs) <= limit:
        return tuple(specs)
    named = [at for at, spec in enumerate(specs) if "_" in spec.name and spec.name in request]
    ranked = best_first(_WORD_BREAK.sub(" ", request), [_described(spec) for spec in specs])
    return tuple(specs[at] for at in sorted(list(dict.fromkeys((*named, *ranked)))[:limit]))


def _described(spec: ToolSpec) -> str:
    parameters = [
        f"{name} {schema.get('description', '') if isinstance(schema, dict) else ''}"
        for name, schema in spec.parameters.get("properties", {}).items()
    ]
    return _WORD_BREAK.sub(" ", f"{spec.name}: {spec.description} {', '.join(parameters)}")

"""A tool described as a Python function, which a small model reads better than a JSON schema, in half the tokens."""

import json

from assistant.core.budget import clip
from assistant.core.model import Schema, ToolSpec

_TYPES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "array": "list", "object": "dict"}
_SUMMARY_TOKENS = 120
_PARAMETER_TOKENS = 70


def signature(spec: ToolSpec) -> str:
    required = spec.parameters.get("required", ())
    lines = [f"{spec.name}: {_short(spec.description, _SUMMARY_TOKENS)}"]
    for name, schema in spec.parameters.get("properties", {}).items():
        described = _short(schema.get("description", ""), _PARAMETER_TOKENS)
        lines.append(f"- {name} ({_type(schema)}{'' if name in required else ', optional'}) {described}".rstrip())
    return "\n".join(lines)


def _type(schema: Schema) -> str:
    if choices := schema.get("enum"):
        return " or ".join(json.dumps(choice, ensure_ascii=False) for choice in choices[:20])
    if variants := [each for each in schema.get("anyOf", ()) if each.get("type") != "null"]:
        return " or ".join(map(_type, variants))
    if isinstance(items := schema.get("items"), dict):
        return f"list of {_type(items)}"
    if members := schema.get("properties"):
        return "{" + ", ".join(f"{name}: {_type(member)}" for name, member in members.items()) + "}"
    kind = str(schema.get("type", "any"))
    return _TYPES.get(kind, kind)


def _short(text: str, limit: int) -> str:
    return " ".join(clip(text, limit).split())

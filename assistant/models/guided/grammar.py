"""Lark grammars for calls, built from tools' schemas and from the words that arguments may be copied from."""

import json
import re
from collections.abc import Sequence

from assistant.core.model import Schema, ToolSpec
from assistant.models.guided.routes import route_of
from assistant.models.guided.tracing import Evidence

_CHUNK = re.compile(r"[A-Za-zÀ-ɏ]+|\d+|.", re.DOTALL)
_DEEPEST = 4
_SHARED = r"""
TEXT: /"([^"\\\x00-\x1f]|\\["\\nt]){0,400}"/
INTEGER: /-?(0|[1-9][0-9]{0,17})/
NUMBER: INTEGER /(\.[0-9]{1,17})?([eE][-+]?[0-9]{1,3})?/
BOOLEAN: "true" | "false"
"""


def literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def positional_arguments(spec: ToolSpec, evidence: Evidence) -> str:
    """A rule's body for `"Oslo", "tomorrow"`. Optional arguments may be left off the end."""
    required, rest = spec.parameters["required"], ""
    for position, (name, schema) in reversed(list(enumerate(spec.parameters["properties"].items()))):
        value = (
            "FIGURES" if name in route_of(spec.name).figures else _value(schema, spec.parameters, name in spec.stated)
        )
        rest = f"""({'", " ' * bool(position)}{value} {rest}){"" if name in required else "?"}"""
    return rest


def keyword_arguments(spec: ToolSpec) -> str:
    """A rule's body for `base=10, height=5`: the required ones, then any of the others."""
    return _members(spec.parameters, spec.parameters, "{}=", 0)


def terminals(evidence: Evidence) -> str:
    passages = [
        "%regex " + json.dumps({"substring_chunks": [literal(chunk)[1:-1] for chunk in _CHUNK.findall(text)]})
        for text in evidence.texts
    ]
    numbers = evidence.allowed_numbers()
    figure = r"/[0-9][0-9,]*(\.[0-9]+)?/" if numbers is None else _either([literal(each) for each in numbers])
    amounts = [literal(each) for each in numbers or () if re.fullmatch(r"(0|[1-9]\d*)(\.\d+)?", each, re.ASCII)]
    return rf"""{_SHARED}
PASSAGE: "\"" {_either(passages or ['""'])} "\""
AMOUNT: {_either(amounts or ["NUMBER"])}
BETWEEN: /[^0-9"\\\x00-\x1f]{{1,40}}/
FIGURE: {figure}
FIGURES: "\"" BETWEEN? (FIGURE BETWEEN)* FIGURE? "\""
"""


def _value(schema: Schema, root: Schema, copied: bool = False, depth: int = 0) -> str:
    if not isinstance(schema, dict) or depth > _DEEPEST:
        return "(TEXT | NUMBER | BOOLEAN)"
    if reference := schema.get("$ref"):
        definitions = root.get("$defs") or root.get("definitions") or {}
        return _value(definitions.get(reference.rpartition("/")[2], {}), root, copied, depth + 1)
    if choices := schema.get("enum") or ([schema["const"]] if "const" in schema else None):
        return _either([literal(json.dumps(choice, ensure_ascii=False)) for choice in choices])
    kind = schema.get("type")
    listed = [schema | {"type": each} for each in kind] if isinstance(kind, list) else []
    if variants := [
        each for each in schema.get("anyOf") or schema.get("oneOf") or listed if each.get("type") != "null"
    ]:
        return _either([_value(each, root, copied, depth + 1) for each in variants])
    match kind:
        case "string":
            return "PASSAGE" if copied else "TEXT"
        case "integer":
            return "INTEGER"
        case "number" | "float":
            return "AMOUNT" if copied else "NUMBER"
        case "boolean":
            return "BOOLEAN"
        case "array" | "tuple":
            item = _value(schema.get("items", {}), root, copied, depth + 1)
            return f'("[" ({item} (", " {item})*)? "]")'
        case "object" | "dict" if schema.get("properties"):
            return '("{" ' + _members(schema, root, '"{}": ', depth + 1) + ' "}")'
        case "object" | "dict":
            pair = f'TEXT ": " {_value({}, root)}'
            return f'("{{" ({pair} (", " {pair})*)? "}}")'
    return "(TEXT | NUMBER | BOOLEAN)"


def _members(schema: Schema, root: Schema, label: str, depth: int) -> str:
    properties, required = schema.get("properties", {}), schema.get("required", ())
    names = sorted(properties, key=lambda name: name not in required)
    members = [f"{literal(label.format(name))} {_value(properties[name], root, depth=depth)}" for name in names]
    later = [f'(", " {member}){"" if name in required else "?"}' for name, member in zip(names, members, strict=True)]
    if not names:
        return ""
    if names[0] in required:
        return " ".join([members[0], *later[1:]])
    return _either([" ".join([member, *later[position + 1 :]]) for position, member in enumerate(members)]) + "?"


def _either(options: Sequence[str]) -> str:
    return f"({' | '.join(options)})"

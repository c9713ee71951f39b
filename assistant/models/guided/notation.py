"""Calls as a small model reads and writes them, in Python's notation, and the Lark grammar that holds it to that."""

import ast
import json
from collections.abc import Sequence
from keyword import iskeyword
from typing import Any

from assistant.core.messages import ToolCall
from assistant.core.model import Schema, ToolSpec
from assistant.models.guided.routes import REPLY

MORE = "..."
"""Ends a list of calls whose results are needed for further calls."""

SOURCE = "x-source"
"""In a string's schema: the text that it is copied from. Beyond ASCII, it can have only that text's characters."""

_DEEPEST = 4
_MOST_CALLS = 8
_ANY = "(TEXT | NUMBER | BOOLEAN)"
_TERMINALS = r"""
TEXT: /"([^"\\\x00-\x1f]|\\["\\nt]){0,400}"/
INTEGER: /-?(0|[1-9][0-9]{0,17})/
NUMBER: INTEGER /(\.[0-9]{1,17})?([eE][-+]?[0-9]{1,3})?/
BOOLEAN: "True" | "False"
"""


def written(name: str, arguments: dict[str, Any]) -> str:
    values = (f"{_identifier(key)}={_literal(value)}" for key, value in arguments.items())
    return f"{_identifier(name)}({', '.join(values)})"


def read(text: str, specs: Sequence[ToolSpec]) -> list[ToolCall]:
    """The calls to those tools, each once. A server that enforces no grammar may send other lines, which are not."""
    by_name, calls = {_identifier(spec.name): spec for spec in specs}, []
    for line in dict.fromkeys(text.split("\n")):
        try:
            node = ast.parse(line.strip(), mode="eval").body
            if isinstance(node, ast.Call) and (spec := by_name.get(ast.unparse(node.func))):
                names = {_identifier(name): name for name in spec.parameters.get("properties", {})}
                arguments = {names[each.arg or ""]: ast.literal_eval(each.value) for each in node.keywords}
                calls.append(ToolCall(spec.name, arguments))
        except SyntaxError, ValueError, KeyError:
            continue
    return calls


def signature(spec: ToolSpec) -> str:
    """A tool that the model has no examples of, with all that its schema says."""
    required, lines = spec.parameters.get("required", ()), [f"{_identifier(spec.name)}: {spec.description}"]
    for name, schema in spec.parameters.get("properties", {}).items():
        about = schema.get("description", "") if isinstance(schema, dict) else ""
        kind = _type(schema) + ("" if name in required else ", optional")
        lines.append(f"- {_identifier(name)} ({kind}): {about}".removesuffix(": "))
    return "\n".join(lines)


def grammar(specs: Sequence[ToolSpec], *, may_reply: bool) -> str:
    return _with_calls(f'call ("\\n" call){{0,{_MOST_CALLS - 1}}} "\\n{MORE}"?' + f' | "{REPLY}()"' * may_reply, specs)


def counted_grammar(specs: Sequence[ToolSpec]) -> str:
    """Saying first what is wanted, and how many calls that takes, keeps out needless and ill-fitting ones."""
    counts = [f'"{count}"' + ' "\\n" call' * count for count in range(_MOST_CALLS + 1)]
    return _with_calls(f"/Wanted: [^\\n:]{{1,120}}\\. Calls: / {_either(counts)}", specs)


def _with_calls(start: str, specs: Sequence[ToolSpec]) -> str:
    calls = [f'"{_identifier(spec.name)}(" {_members(spec.parameters, spec.parameters, 0)} ")"' for spec in specs]
    return f"start: {start}\ncall: {' | '.join(calls)}{_TERMINALS}"


def _identifier(name: str) -> str:
    plain = "".join(each if f"a{each}".isidentifier() else "_" for each in name)
    return plain if plain.isidentifier() and not iskeyword(plain) else f"_{plain}"


def _literal(value: object) -> str:
    return repr(value) if isinstance(value, bool) or value is None else json.dumps(value, ensure_ascii=False)


def _type(schema: Schema) -> str:
    if not isinstance(schema, dict):
        return "any"
    if choices := schema.get("enum"):
        return " or ".join(map(_literal, choices))
    if "items" in schema:
        return f"list of {_type(schema['items'])}"
    if fields := schema.get("properties"):
        return "{" + ", ".join(f"{name}: {_type(each)}" for name, each in fields.items()) + "}"
    return " or ".join(map(_type, schema.get("anyOf", ()))) or str(schema.get("type", "any"))


def _value(schema: Schema, root: Schema, depth: int) -> str:
    if not isinstance(schema, dict) or depth > _DEEPEST:
        return _ANY
    if reference := schema.get("$ref"):
        definitions = root.get("$defs") or root.get("definitions") or {}
        return _value(definitions.get(reference.rpartition("/")[2], {}), root, depth + 1)
    if choices := schema.get("enum") or ([schema["const"]] if "const" in schema else None):
        return _either([_literal(_literal(choice)) for choice in choices])
    kind = schema.get("type")
    listed = [schema | {"type": each} for each in kind] if isinstance(kind, list) else []
    variants = schema.get("anyOf") or schema.get("oneOf") or listed
    if variants := [each for each in variants if each.get("type") != "null"]:
        return _either([_value(each, root, depth + 1) for each in variants])
    match kind:
        case "string" if SOURCE in schema:
            others = "".join(sorted(each for each in set(schema[SOURCE]) if not each.isascii() and each.isprintable()))
            return rf'/"([ !#-.0-Z^-~\/\[\]{others}]|\\\\){{0,200}}"/'
        case "string":
            return "TEXT"
        case "integer" | "number" | "boolean":
            return str(kind).upper()
        case "array":
            item = _value(schema.get("items", {}), root, depth + 1)
            return f'("[" ({item} (", " {item})*)? "]")'
        case "object" if schema.get("properties"):
            return f'("{{" {_members(schema, root, depth + 1)} "}}")'
        case "object":
            return f'("{{" (TEXT ": " {_ANY} (", " TEXT ": " {_ANY})*)? "}}")'
    return _ANY


def _members(schema: Schema, root: Schema, depth: int) -> str:
    """The required ones and then any of the others: as keywords at the top, and as a dictionary's items below it."""
    properties, required = schema.get("properties", {}), schema.get("required", ())
    if not (names := sorted(properties, key=lambda name: name not in required)):
        return ""
    labels = [f"{_literal(name)}: " if depth else f"{_identifier(name)}=" for name in names]
    values = [_value(properties[name], root, depth) for name in names]
    members = [f"{_literal(label)} {value}" for label, value in zip(labels, values, strict=True)]
    later = [f'(", " {member}){"" if name in required else "?"}' for name, member in zip(names, members, strict=True)]
    if names[0] in required:
        return " ".join([members[0], *later[1:]])
    return _either([" ".join([member, *later[position + 1 :]]) for position, member in enumerate(members)]) + "?"


def _either(options: Sequence[str]) -> str:
    return f"({' | '.join(options)})"

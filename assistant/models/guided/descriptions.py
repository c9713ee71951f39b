"""What a parameter's description says of its values, which a small model overlooks and code can apply."""

import re
from contextlib import suppress
from datetime import date
from typing import Any

from msgspec import structs

from assistant.core.model import Schema, ToolSpec

_CHOICES_FOLLOW = re.compile(
    r"(?i)\b(?:can be|must be|one of|either|options|choices|choose|(?:possible|allowed|valid|supported) values)\b"
)
_OPEN_ENDED = re.compile(r"(?i)\be\.?g\b|such as|for example|\betc\b|\blike\b|\bany\b|\bother\b")
_QUOTED = re.compile(r"""(?<!\w)['"`]([\w][\w /+-]{0,30})['"`](?!\w)""")
_BRACKETED_LIST = re.compile(r"\((\w+(?:, \w+)+(?:,? or \w+|, \w+))\)")
_SHARE = re.compile(r"(?i)decimal|fraction|between 0 and 1|0 to 1")
_DATE_PART = r"(yyyy|year|mm|month|dd|day)"
_DATE_FORM = re.compile(rf"(?i)\b{_DATE_PART}([-/.]){_DATE_PART}\2{_DATE_PART}\b")


def quoted_values(schema: Schema) -> list[str]:
    return list(dict.fromkeys(_QUOTED.findall(schema.get("description", ""))))


def is_default_number(value: Any, schema: Schema) -> bool:
    named = re.search(rf"(?i)\bdefaults?\b\D{{0,12}}?\b{re.escape(str(value))}\b", schema.get("description", ""))
    return isinstance(value, int | float) and (value == schema.get("default") or bool(named))


def with_listed_choices(spec: ToolSpec) -> ToolSpec:
    """The tool with an `enum` wherever a description lists all the choices in words."""
    properties = {name: _with_enum(schema) for name, schema in spec.parameters.get("properties", {}).items()}
    return structs.replace(spec, parameters=spec.parameters | {"properties": properties})


def as_described(value: Any, schema: Schema, request: str) -> Any:
    description = schema.get("description", "")
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _as_share_or_percentage(value, description, request)
    if isinstance(value, str) and (form := _DATE_FORM.search(description)):
        return _as_date(value, form)
    return value


def _with_enum(schema: Schema) -> Schema:
    description = schema.get("description", "")
    if schema.get("type") != "string" or "enum" in schema or _OPEN_ENDED.search(description):
        return schema
    choices = quoted_values(schema) if _CHOICES_FOLLOW.search(description) else []
    if bracketed := _BRACKETED_LIST.search(description):
        choices = re.split(r",? or |, ", bracketed[1])
    return schema | {"enum": choices} if len(choices) > 1 else schema


def _as_share_or_percentage(value: float, description: str, request: str) -> float:
    """5% is 5 or 0.05."""
    wants_share = _SHARE.search(description)
    for percent in map(float, re.findall(r"(\d+(?:\.\d+)?) ?(?:%|percent)", request)):
        share = round(percent / 100, 10)
        if value == percent and wants_share:
            return share
        if value == share and "percent" in description.lower() and not wants_share:
            return percent
    return value


def _as_date(value: str, form: re.Match[str]) -> str:
    """A small model writes the year first whatever is asked for. Any other order is left alone, being ambiguous."""
    with suppress(ValueError):
        day = date.fromisoformat(value.replace("/", "-"))
        return day.strftime(
            form[2].join({"y": "%Y", "m": "%m", "d": "%d"}[each[0].lower()] for each in form.group(1, 3, 4))
        )
    return value

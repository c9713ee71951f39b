"""Answers that must fit a JSON Schema which the user gave. Its library is slow to import, so that waits for one."""

import re
from typing import TYPE_CHECKING

import msgspec

from assistant.core.model import Schema
from assistant.errors import Misuse
from assistant.phrases import say

if TYPE_CHECKING:
    from jsonschema.protocols import Validator

_FENCED = re.compile(r"```\w*\n(.*)\n```", re.DOTALL)
_LONGEST_PROBLEM = 300


def check_schema(schema: Schema) -> None:
    """Raises `Misuse` for a faulty schema, before any model has been paid to follow it."""
    from jsonschema import SchemaError

    try:
        _validator(schema).check_schema(schema)
    except SchemaError as error:
        raise Misuse(say("turn.bad_schema", problem=f"{error.json_path}: {error.message}")) from None


def conforming(answer: str, schema: Schema) -> str:
    """The answer's JSON on one line. Raises ValueError, with what is wrong, if it does not fit."""
    from jsonschema.exceptions import best_match
    from referencing.exceptions import Unresolvable

    text = fenced[1] if (fenced := _FENCED.fullmatch(answer.strip())) else answer
    try:
        error = best_match(_validator(schema).iter_errors(msgspec.json.decode(text)))
    except msgspec.DecodeError as malformed:
        raise ValueError(str(malformed)) from None
    except Unresolvable as unresolvable:
        raise Misuse(say("turn.foreign_reference", reference=unresolvable.ref)) from None
    if error:
        raise ValueError(f"{error.json_path}: {error.message[-_LONGEST_PROBLEM:]}")
    return msgspec.json.format(text, indent=0)


def _validator(schema: Schema) -> "Validator":
    from jsonschema import Draft202012Validator
    from jsonschema.validators import validator_for
    from referencing import Registry

    kind = validator_for(schema, default=Draft202012Validator)
    # Given no registry, the library would download whatever a `$ref` names.
    validator: Validator = kind(schema, registry=Registry(), format_checker=kind.FORMAT_CHECKER)
    return validator

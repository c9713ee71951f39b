"""Validated JSON from a model: an object of one of our types, or an answer that fits a schema which the user gave."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import msgspec

from assistant.core.messages import from_model, from_user
from assistant.core.model import Request, Schema, complete
from assistant.core.turn import Turn
from assistant.errors import Failure, Misuse
from assistant.phrases import say
from assistant.prompts import prompt

if TYPE_CHECKING:
    from jsonschema.protocols import Validator

_FENCED = re.compile(r"```\w*\n(.*)\n```", re.DOTALL)
_LONGEST_PROBLEM = 300


def structured[T](
    turn: Turn,
    shape: type[T],
    instructions: str,
    question: str,
    *,
    purpose: str,
    examples: Sequence[tuple[str, T]] = (),
    check: Callable[[T], object] | None = None,
    max_tokens: int | None = None,
) -> T:
    """Ask for an object of a msgspec type. A reply that is invalid, or fails `check` with ValueError, gets one repair.

    A small model is held to the schema by a grammar but is not shown it: teach it with `examples`, and bound strings
    and lists with `msgspec.Meta`. `max_tokens` applies to it alone, since larger models spend tokens on reasoning.
    With examples, `instructions` must hold nothing of the user's: what the model makes of them is kept on disk.
    """
    schema = schema_of(shape)
    if turn.model.profile.reads_schemas:
        schema = _spelled_out(schema, schema.pop("$defs", {}))
    asked = with_examples(instructions, examples, question)
    request = msgspec.structs.replace(asked, schema=schema, max_tokens=max_tokens, purpose=purpose)
    for _ in range(2):
        text = complete(turn.model, request, turn.cancel).message.text
        try:
            value = msgspec.json.decode(_json_within(text), type=shape, strict=False)
            if check:
                check(value)
            return value
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            problem = str(error)
        repair = [from_model(text or "{}"), from_user(prompt("repair", problem=problem))]
        request = msgspec.structs.replace(request, messages=asked.messages + repair)
    raise Failure(say("turn.malformed_answer", problem=problem))


def with_examples(instructions: str, examples: Sequence[tuple[str, object]], question: str = "") -> Request:
    messages = []
    for asked, answered in examples:
        written = msgspec.json.format(msgspec.json.encode(answered), indent=0).decode()
        messages += [from_user(asked), from_model(written)]
    return Request(instructions, [*messages, from_user(question)], purpose="examples", taught=len(messages))


def schema_of(shape: object) -> Schema:
    """The JSON schema of a type, with the object itself at the root, as providers require."""
    schema = msgspec.json.schema(shape)
    if "$ref" not in schema:
        return schema
    definitions = schema["$defs"]
    root: Schema = definitions.pop(schema["$ref"].rpartition("/")[2])
    del root["title"]
    return root | {"$defs": definitions} if definitions else root


def _spelled_out(schema: Schema, definitions: dict[str, Schema]) -> Schema:
    """Without references, which some servers cannot follow, and with every field required, so that none is skipped."""
    referred = definitions[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else {}
    full = {key: value for key, value in (referred | schema).items() if key not in ("$ref", "default", "title")}
    if "properties" in full:
        full["properties"] = {name: _spelled_out(each, definitions) for name, each in full["properties"].items()}
        full["required"] = list(full["properties"])
    if "anyOf" in full:
        full["anyOf"] = [_spelled_out(each, definitions) for each in full["anyOf"]]
    if isinstance(full.get("items"), dict):
        full["items"] = _spelled_out(full["items"], definitions)
    if isinstance(full.get("additionalProperties"), dict):
        full["additionalProperties"] = _spelled_out(full["additionalProperties"], definitions)
    return full


def _json_within(text: str) -> str:
    """Providers that ignore the schema wrap the object in a fence or a sentence."""
    start, end = text.find("{"), text.rfind("}")
    return text[start : end + 1] if 0 <= start < end and not text.lstrip().startswith("[") else text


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


def _validator(schema: Schema) -> Validator:
    from jsonschema import Draft202012Validator
    from jsonschema.validators import validator_for
    from referencing import Registry

    kind = validator_for(schema, default=Draft202012Validator)
    # Given no registry, the library would download whatever a `$ref` names.
    validator: Validator = kind(schema, registry=Registry(), format_checker=kind.FORMAT_CHECKER)
    return validator

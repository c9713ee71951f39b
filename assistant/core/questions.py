"""Structured questions whose instructions and worked examples are in a feature's `prompts/questions.toml`.

Each table there has `instructions`, and examples under `en` and perhaps `zh`. In an example, `ask` is the question and
the rest is the answer, less the fields that have their default. A small model is shown the user's language alone:
given both, it translates what it should copy.
"""

import tomllib
from collections.abc import Callable
from functools import cache
from itertools import count
from typing import Any

import msgspec
from msgspec import Struct, structs

from assistant.core.structured import structured
from assistant.core.turn import Turn
from assistant.feature_table import folder_of
from assistant.phrases import language


def ask[S: Struct](
    turn: Turn,
    shape: type[S],
    name: str,
    question: str,
    *,
    background: str = "",
    check: Callable[[S], object] | None = None,
    max_tokens: int | None = None,
) -> S:
    """`name` is FEATURE.TABLE. `background` follows the instructions, so it must hold nothing of the user's."""
    feature, table = name.split(".")
    purpose, taught = _questions(feature)["purpose"], _questions(feature)[table]
    instructions = f"{taught['instructions']}\n{background}".strip()
    examples = [(each["ask"], _answer(shape, each)) for each in taught.get(language(), taught["en"])]
    return structured(
        turn, shape, instructions, question, purpose=purpose, examples=examples, check=check, max_tokens=max_tokens
    )


def narrowed[S: Struct](shape: type[S], name: str, kind: object) -> type[S]:
    """The shape with a stricter type for one field, for bounds and choices that are known only at run time."""
    return msgspec.defstruct(shape.__name__, [(name, kind, _defaults(shape)[name])], bases=(shape,))  # type: ignore[return-value]


def once[S: Struct](check: Callable[[S], object]) -> Callable[[S], None]:
    """A check for a flaw that is worth a second try, but not a failure."""
    tries = count()

    def first_only(answer: S) -> None:
        if not next(tries):
            check(answer)

    return first_only


@cache
def _questions(feature: str) -> dict[str, Any]:
    return tomllib.loads((folder_of(feature) / "prompts" / "questions.toml").read_text(encoding="utf-8"))


def _answer(shape: type[Struct], example: dict[str, Any]) -> Any:
    return {name: example.get(name, default) for name, default in _defaults(shape).items()}


def _defaults(shape: type[Struct]) -> dict[str, Any]:
    return {
        each.name: each.default if each.default_factory is msgspec.NODEFAULT else each.default_factory()
        for each in structs.fields(shape)
    }

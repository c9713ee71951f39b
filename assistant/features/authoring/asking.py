"""Asking the model for one part of a file, with that part's instructions and worked examples."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from assistant.core.messages import Attachment, from_user
from assistant.core.structured import structured
from assistant.core.turn import Turn
from assistant.phrases import language

T = TypeVar("T")


def ask(
    turn: Turn, shape: type[T], part: str, question: str, *, max_tokens: int, check: Callable[[T], object] | None = None
) -> T:
    """`part` names a table in `prompts/parts.toml`. Examples in the user's language keep the answer in it."""
    taught: dict[str, Any] = msgspec.toml.decode((Path(__file__).parent / "prompts/parts.toml").read_bytes())[part]
    examples = [(each.pop("ask"), each) for each in taught.get(language(), taught["en"])]
    instructions = " ".join(taught["instructions"].split())
    return structured(
        turn, shape, instructions, question, purpose="making", examples=examples, check=check, max_tokens=max_tokens
    )


def with_material(question: str, name: str, text: str) -> str:
    return from_user(question, (Attachment(name, text),)).for_model()

"""A document as text, with the places that an answer can cite."""

import re
from collections.abc import Iterable

from msgspec import Struct

from assistant.errors import Failure
from assistant.phrases import say

MOST_CHARACTERS = 20_000_000


class Part(Struct, frozen=True):
    text: str
    place: str = ""
    """Such as "page 3". Plain text has none, and is cited by line."""
    header: str = ""
    """A table's column names, which each passage from it needs."""
    number: int = 0
    """Of a page or slide."""

    @property
    def labelled(self) -> str:
        return f"[{self.place}]\n{self.text}" if self.place else self.text


class Document(Struct, frozen=True):
    name: str
    parts: tuple[Part, ...]

    @property
    def text(self) -> str:
        return "\n\n".join(part.labelled for part in self.parts)


class TooMuchText(Failure):
    def __init__(self, name: str) -> None:
        super().__init__(say("documents.too_much_text", name=name, millions=MOST_CHARACTERS // 10**6))


def gathered(name: str, parts: Iterable[Part]) -> Document:
    """The parts that hold text, unless there is too much of it."""
    kept, length = [], 0
    for part in parts:
        length += len(part.text)
        if length > MOST_CHARACTERS:
            raise TooMuchText(name)
        if part.text.strip():
            kept.append(part)
    return Document(name, tuple(kept))


def label(title: str) -> str:
    """A title cut down to what can stand in a bracketed place."""
    return " ".join(re.sub(r"[\[\]*]", " ", title).split())[:60]

"""Recognising a statement where it is made again or echoed, and cutting it out of a message."""

import re
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Any

from msgspec import structs

from assistant.core.messages import Message
from assistant.text.sentences import sentences
from assistant.text.terms import folded, keywords, names_in, share_found, terms

REDACTED = "[forgotten]"

_ECHO_SHARE = 1 / 3
_TELLING_TERMS = 3
_PIECE = re.compile(r"[a-z]+|[\u3400-\u9fff]")

Test = Callable[[str], bool]


class Trace:
    """The sentences of some texts. Each test is of one sentence, and holds if it holds for any of these."""

    def __init__(self, texts: Iterable[str]) -> None:
        said = {each for text in texts for each in sentences(text.replace(REDACTED, "")) if terms(each)}
        self._statements = [(terms(each), _small_words(each)) for each in said]
        self._names = {name for each in said for name in names_in(each)}

    def may_be_in(self, text: str) -> bool:
        """A quick test of a text of any length, before it is cut into sentences."""
        whole = folded(text) if self._statements else ""
        # A stem may end in a "y" that the word lacks.
        return any(all(term.removesuffix("y") in whole for term in wanted) for wanted, _ in self._statements)

    def is_stated_in(self, sentence: str) -> bool:
        return self.may_be_in(sentence) and any(
            share_found(wanted, sentence) == 1 and small.issubset(_PIECE.findall(folded(sentence)))
            for wanted, small in self._statements
        )

    def is_echoed_in(self, sentence: str, *, apart_from: str = "") -> bool:
        """It has some of what sets a statement apart, as "Hello, Michael" has. That counts only where it was known."""
        excused = terms(apart_from)
        return (
            self.is_stated_in(sentence)
            or share_found(self._names - excused, sentence) > 0
            or any(share_found(wanted - excused, sentence) >= _ECHO_SHARE for wanted, _ in self._statements)
        )


def is_bare(words: str) -> bool:
    """It has keywords alone, as "Oslo" has and "where I live" has not."""
    return bool(keywords(words)) and not _beside_keywords(words)


def redacted(message: Message, is_trace: Test) -> Message:
    """The message without the sentences that pass the test, in any of its parts."""

    def cut(value: Any) -> Any:
        match value:
            case str():
                return without(value, is_trace)
            case int() | float() if is_trace(str(value)):
                return REDACTED
            case list():
                return [cut(each) for each in value]
            case dict():
                return {name: cut(each) for name, each in value.items()}
        return value

    result, replay = message.result, message.replay
    if result:
        text, links = cut(result.text), tuple(link for link in result.links if not is_trace(link))
        images = result.images if text == result.text else ()
        result = structs.replace(result, text=text, display=cut(result.display), links=links, images=images)
    clean = structs.replace(
        message,
        text=cut(message.text),
        calls=tuple(
            structs.replace(each, arguments=cut(each.arguments), reason=cut(each.reason)) for each in message.calls
        ),
        attachments=tuple(
            structs.replace(each, name=cut(each.name), text=cut(each.text), source=cut(each.source))
            for each in message.attachments
        ),
        result=result,
    )
    # Reasoning may be encrypted or signed, so it cannot be edited, only dropped.
    if replay and (clean != message or cut(replay.parts) != replay.parts):
        clean.replay = None
    return clean


def without(text: str, is_trace: Test) -> str:
    runs = ((goes, "".join(run)) for goes, run in groupby(sentences(text), is_trace))
    return "".join(REDACTED + run[len(run.rstrip()) :] if goes else run for goes, run in runs)


def _small_words(statement: str) -> set[str]:
    """A short statement needs these too: "Who lives in Oslo?" does not say "I live in Oslo"."""
    return _beside_keywords(statement) if len(terms(statement)) < _TELLING_TERMS else set()


def _beside_keywords(text: str) -> set[str]:
    return set(_PIECE.findall(folded(text))).difference(_PIECE.findall(" ".join(keywords(text))))

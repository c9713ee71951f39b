"""Recognising a statement where it is made again or echoed, and cutting it out of a message."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from msgspec import structs

from assistant.core.messages import Message
from assistant.features.memory.statements import statements
from assistant.features.memory.topics import topic_of
from assistant.text.terms import folded, keywords, news_in, sentences, share_found, terms

REDACTED = "[forgotten]"

_NAME = re.compile(r"(?<=\w )[A-Z][\w-]+|\b\w*\d\w+")
_ECHO_SHARE = 1 / 3

Test = Callable[[str], bool]


class Trace:
    def __init__(self, statement: str) -> None:
        self.text = statement.strip(" \n.!。！")
        self.words = keywords(statement)
        self._terms = terms(statement)
        self._news = news_in(statement)
        self._names = terms(" ".join(_NAME.findall(statement))) & self._news

    def is_stated_in(self, text: str) -> bool:
        """The text has all of it. One word alone states nothing, unless it is a name."""
        if len(self._terms) > 1 or self._names:
            return share_found(self._terms, text) == 1
        return bool(self.text) and bool(re.search(rf"(?<![a-z]){re.escape(folded(self.text))}(?![a-z])", folded(text)))

    def is_repeated_in(self, text: str) -> bool:
        """It is stated as the same kind of fact: "You will love painting" does not say "I love painting"."""
        stating = [each for each in sentences(text) if self.is_stated_in(each)]
        if not (stating and (topic := topic_of(self.text))) or folded(self.text) in folded(text):
            return bool(stating)
        clauses = [*stating, *statements(" ".join(stating))]
        return any(topic_of(each) == topic and self.is_stated_in(each) for each in clauses)

    def is_echoed_in(self, text: str, *, apart_from: str = "") -> bool:
        """The text has some of what sets it apart, as "Hello, Michael" has. That counts only where it was known."""
        excused = terms(apart_from)
        return (
            self.is_stated_in(text)
            or share_found(self._names - excused, text) > 0
            or share_found(self._news - excused, text) >= _ECHO_SHARE
        )


def traces_of(texts: Sequence[str]) -> list[Trace]:
    return [Trace(each) for text in texts for each in sentences(text) if each.strip() not in ("", REDACTED)]


def redacted(message: Message, is_trace: Test) -> Message:
    """The message without the sentences that pass the test, in any of its parts."""

    def cut(value: Any) -> Any:
        match value:
            case str():
                return _without(value, is_trace)
            case int() | float() if is_trace(str(value)):
                return REDACTED
            case list():
                return [cut(each) for each in value]
            case dict():
                return {name: cut(each) for name, each in value.items()}
        return value

    result, replay = message.result, message.replay
    if result:
        links = tuple(link for link in result.links if not is_trace(link))
        result = structs.replace(result, text=cut(result.text), display=cut(result.display), links=links)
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


def _without(text: str, is_trace: Test) -> str:
    kept = [REDACTED + each[len(each.rstrip()) :] if is_trace(each) else each for each in sentences(text)]
    return "".join(kept)

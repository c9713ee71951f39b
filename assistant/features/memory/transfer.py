"""Memories as JSON Lines, in and out."""

from collections.abc import Iterator
from datetime import datetime
from typing import BinaryIO

import msgspec
from msgspec import Struct

from assistant.config.keys import redact
from assistant.core.messages import new_id
from assistant.errors import BadArguments
from assistant.features.memory import store as memories
from assistant.features.memory.store import Kind, Memory
from assistant.phrases import say
from assistant.store.database import transaction

_MOST_BYTES = 200_000_000
_LONGEST_TEXT = 100_000
_LARGEST_NUMBER = 2**63 - 1


class Line(Struct, frozen=True, omit_defaults=True):
    """With a speaker or a conversation it is a passage, and otherwise a fact about the user."""

    text: str
    id: str | int | None = None
    time: str | None = None
    speaker: str | None = None
    conversation: str | int | None = None
    superseded: bool = False
    home: str = ""
    matters_for: str = ""


def import_file(file: BinaryIO, now: datetime) -> tuple[int, int]:
    """How many were added, and how many were there already. If any line is malformed, none is added."""
    if len(data := file.read(_MOST_BYTES + 1)) > _MOST_BYTES:
        raise BadArguments(say("memory.too_large", megabytes=_MOST_BYTES // 10**6))
    read = []
    for number, encoded in enumerate(data.splitlines(), 1):
        try:
            if text := encoded.decode("utf-8-sig").strip():
                line = msgspec.json.decode(text, type=Line)
                read.append((line, _memory(line, now)))
        except UnicodeDecodeError:
            raise BadArguments(say("memory.not_utf8", line=number)) from None
        except (msgspec.DecodeError, ValueError, OverflowError, RecursionError) as error:
            raise BadArguments(say("memory.bad_line", line=number, problem=error)) from None
    with transaction():
        new = memories.add(_unknown(read))
    return len(new), len(read) - len(new)


def export_lines() -> Iterator[bytes]:
    for each in memories.everything():
        superseded = each.kind == "superseded"
        line = Line(
            each.text, each.name, each.time, each.speaker, each.conversation, superseded, each.home, each.matters_for
        )
        yield msgspec.json.encode(line) + b"\n"


def _memory(line: Line, now: datetime) -> Memory:
    if not line.text.strip() or len(line.text) > _LONGEST_TEXT:
        raise ValueError(say("memory.bad_text", limit=_LONGEST_TEXT))
    if any(isinstance(each, int) and abs(each) > _LARGEST_NUMBER for each in (line.id, line.conversation)):
        raise ValueError(say("memory.bad_number"))
    time = line.time or now.isoformat(timespec="seconds")
    try:
        moment = datetime.fromisoformat(time.strip().upper())
    except ValueError:
        raise ValueError(say("memory.bad_time", time=time[:40])) from None
    is_fact = line.speaker is None and line.conversation is None
    kind: Kind = "superseded" if line.superseded else "fact" if is_fact else "passage"
    created = moment.replace(tzinfo=moment.tzinfo or now.tzinfo).timestamp()
    datetime.fromtimestamp(created, now.tzinfo)  # It fails on a day that cannot be shown in this zone.
    name = new_id() if line.id is None else line.id
    return Memory(
        name, kind, redact(line.text), time, created, line.speaker, line.conversation, line.home, line.matters_for
    )


def _identity(memory: Memory) -> tuple[object, ...]:
    return memory.text, memory.speaker, memory.conversation


def _unknown(read: list[tuple[Line, Memory]]) -> list[Memory]:
    """Importing a file twice adds nothing the second time. An id or a time that a line leaves out matches any."""
    stored = {
        (*_identity(each), name, time)
        for each in memories.everything()
        for name in (each.name, None)
        for time in (each.time, None)
    }
    return [memory for line, memory in read if (*_identity(memory), line.id, line.time or None) not in stored]

"""Saving, correcting and restoring facts about the user, and moving memories in and out as JSON Lines."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import BinaryIO

import msgspec
from msgspec import Struct

from assistant.config.keys import redact
from assistant.core.messages import new_id
from assistant.errors import BadArguments, Refused
from assistant.features.memory import store as memories
from assistant.features.memory.store import Kind, Memory
from assistant.phrases import say
from assistant.store import derivations, erasure
from assistant.store.database import transaction
from assistant.store.derivations import Record
from assistant.text.words import folded, keywords

_LONGEST_FACT = 2000
_NAMED_SECRET = re.compile(
    r"\b(pass(word|wd|code|phrase)s?|pwd|pin( code| number)?( is|:| for| ?\d+)|cv[vc]|credentials|log-?in is"
    r"|(api|access|secret|private|ssh|licen[cs]e)[ _-]?keys?|(api|access|auth|bearer)[ _-]?tokens?"
    r"|(seed|recovery) (phrase|code)s?|(door|alarm|safe|security) (code|combination)"
    r"|social security|ssn|(card|passport) number|(key|token|secret) ?(is|[:=]) ?\S{0,200}\d\w*)\b"
    r"|密码|密钥|秘钥|口令|令牌|验证码|助记词|卡号|身份证号|\[key\]",
    re.IGNORECASE,
)
_SHAPED_LIKE_A_SECRET = re.compile(
    r"\b(?:\d[ -]?){15,19}\b|\b(?=\w{0,99}\d)(?=\w{0,99}[A-Za-z])\w{20,}|\b(sk|pk|ghp|xox[bp])[-_][\w-]{8}", re.ASCII
)
_MOST_BYTES = 200_000_000
_LONGEST_TEXT = 100_000
_LARGEST_NUMBER = 2**63 - 1


class Saved(Struct, frozen=True):
    fact: Memory
    is_new: bool
    replaced: Sequence[Memory] = ()

    def __str__(self) -> str:
        lines = [say("memory.saved" if self.is_new else "memory.known", fact=self.fact.text)]
        return "\n".join(lines + [say("memory.replaces", fact=old.text, id=old.name) for old in self.replaced])


def save_fact(text: str, now: datetime, message_id: int = 0, replaces: Sequence[Memory] = ()) -> Saved:
    """`message_id` is where the user said it. Without one, a model reads the fact after the next answer."""
    text = checked(text)
    with transaction():
        same = _current_as(text)
        new = Memory(new_id(), "fact", text, now.isoformat(timespec="seconds"), now.timestamp())
        fact = same or memories.add([new])[0]
        replaced = [old for old in replaces if old.id != fact.id]
        for old in replaced:
            memories.supersede(old, fact)
        if message_id:
            derivations.link(fact.record, [Record("message", message_id)])
        elif not same:
            memories.mark_unread(fact)
    return Saved(fact, not same, replaced)


def edit_fact(name: str, text: str, now: datetime) -> Saved:
    """The old wording is kept as superseded, and forgetting the new one reaches the message that both came from."""
    old = _fact_named(name)
    with transaction():
        if checked(text) != old.text:
            memories.supersede(old, old)  # Or a change of case alone would pass for the same fact said again.
        saved = save_fact(text, now, replaces=[old])
        derivations.link(saved.fact.record, derivations.sources_of(old.record))
        memories.set_home(saved.fact, old.home if old.home in text else "")
    return saved


def restore_fact(name: str) -> Memory:
    """What replaced it stays too, since both may be true."""
    fact = _fact_named(name)
    if fact.kind != "superseded":
        raise BadArguments(say("memory.not_superseded", id=name))
    memories.restore(fact)
    return fact


def unsay(message_id: int) -> None:
    """Drop the facts that came from this message alone, and bring back those that they replaced."""
    with transaction():
        for fact in memories.from_message(message_id):
            if derivations.sources_of(fact.record) == [Record("message", message_id)]:
                for old in memories.replaced_by(fact) if fact.kind == "fact" else ():
                    memories.restore(old)
                erasure.delete(fact.record)
        erasure.announce()


def checked(text: str) -> str:
    """The text on one line, if it may be a fact at all."""
    text = " ".join(text.split())
    if not any(character.isalnum() for character in text):
        raise BadArguments(say("memory.empty_fact"))
    if len(text) > _LONGEST_FACT:
        raise BadArguments(say("memory.long_fact", limit=_LONGEST_FACT))
    if holds_secret(text):
        raise Refused(say("memory.secret"))
    return text


def holds_secret(text: str) -> bool:
    return bool(_NAMED_SECRET.search(redact(text)) or _SHAPED_LIKE_A_SECRET.search(text))


def _current_as(text: str) -> Memory | None:
    """Signs count, so that "A+" is not "A-". Case and a closing stop do not."""

    def plain(fact: str) -> str:
        return folded(fact).rstrip(".!。 ")

    found = memories.with_all(keywords(text) or [text])
    return next((each for each in found if each.kind == "fact" and plain(each.text) == plain(text)), None)


def _fact_named(name: str) -> Memory:
    match [each for each in memories.named(name) if each.kind != "passage"]:
        case [fact]:
            return fact
        case []:
            raise BadArguments(say("memory.no_such_fact", id=name))
        case _:
            raise BadArguments(say("memory.shared_id", id=name))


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

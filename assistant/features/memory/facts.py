"""Saving, correcting and restoring facts about the user."""

import re
from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from assistant.config.keys import redact
from assistant.core.messages import new_id
from assistant.errors import BadArguments, Refused
from assistant.features.memory import passages
from assistant.features.memory import store as memories
from assistant.features.memory.store import Memory
from assistant.phrases import say
from assistant.store import derivations, erasure
from assistant.store.database import transaction
from assistant.store.derivations import Record
from assistant.text.terms import keywords
from assistant.text.words import words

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
        same = next((each for each in _current_with(text) if words(each.text) == words(text)), None)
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


def _current_with(text: str) -> list[Memory]:
    found = passages.with_all(keywords(text) or [text])
    return memories.among(each.record for each in found if each.kind == "fact")


def _fact_named(name: str) -> Memory:
    match [each for each in memories.named(name) if each.kind != "passage"]:
        case [fact]:
            return fact
        case []:
            raise BadArguments(say("memory.no_such_fact", id=name))
        case _:
            raise BadArguments(say("memory.shared_id", id=name))

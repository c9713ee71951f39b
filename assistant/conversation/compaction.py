"""Keeping a long conversation inside the window: a running summary stands for its older exchanges."""

from collections.abc import Sequence

from assistant.core.budget import clip, message_tokens, tokens
from assistant.core.messages import Message, exchanges, from_model, from_user
from assistant.core.model import Profile, Request, complete
from assistant.core.turn import Turn
from assistant.errors import Failure
from assistant.phrases import say
from assistant.prompts import prompt
from assistant.store import conversations, erasure, summaries
from assistant.store.database import transaction
from assistant.store.summaries import Summary
from assistant.text.terms import keywords

_SHARE_OF_WINDOW = 0.3
_MOST_TOKENS = 32_000
_SMALL_MODEL_TOKENS = 450
_MOST_EXCHANGES = 300  # Reached only while summaries fail or wait. The older ones are still found by recall.
_SUMMARY_TOKENS = 600
_DIGEST_TOKENS = 80
_DIGEST_LINE_BYTES = 100


def working_messages(conversation: str) -> list[Message]:
    """The summary, as an exchange whose messages have no ids, and then all that followed it."""
    summary = summaries.of(conversation)
    recent = _unsummarised(conversation, summary)
    untrusted = conversations.first_untrusted(conversation)
    tainted = untrusted is not None and not (recent and untrusted >= recent[0].id)
    if not (summary.text or tainted):
        return recent
    opening = Message("user", prompt("summary", summary=summary.text or "..."), "outside" if tainted else "model")
    return [opening, from_model("OK."), *recent]


def revision(conversation: str) -> tuple[int, int]:
    """It changes when compaction or forgetting has changed what `working_messages` gives."""
    return summaries.of(conversation).through, erasure.count()


def threshold(profile: Profile, recent: Sequence[Message] = ()) -> int:
    """The tokens of unsummarised messages at which the older ones are summarised.

    A small model reads slowly and copies what it reads, so it gets few, unless they hold material to ask about.
    """
    brief = profile.small and not any(each.untrusted for each in recent)
    return min(int(profile.window * _SHARE_OF_WINDOW), _SMALL_MODEL_TOKENS if brief else _MOST_TOKENS)


def summarise_ahead(turn: Turn) -> None:
    """The job. It acts well before the window is full, so that no answer waits for it."""
    recent = _unsummarised(turn.conversation, summaries.of(turn.conversation))
    limit = threshold(turn.model.profile, recent)
    if sum(map(message_tokens, recent)) > limit or len(exchanges(recent)) >= _MOST_EXCHANGES // 2:
        compact(turn, keep_tokens=limit // 3)


def compact(turn: Turn, keep_tokens: int = 0) -> int:
    """Summarise all but the last exchange and those before it that fit in `keep_tokens`, and say how many that was."""
    started_at, summary = revision(turn.conversation), summaries.of(turn.conversation)
    older = exchanges(_unsummarised(turn.conversation, summary))
    for _ in range(max(_fitting(older[::-1], keep_tokens), 1) if len(older) else 0):
        older.pop()
    count, limit = len(older), threshold(turn.model.profile)
    while older:
        taken = max(_fitting(older, limit), 1)
        part, older = [message for exchange in older[:taken] for message in exchange], older[taken:]
        summary = Summary(_summarised(turn, summary.text, part, limit), part[-1].id)
        with transaction():
            if revision(turn.conversation) != started_at:  # What it was made from may have been forgotten.
                return 0
            summaries.save(turn.conversation, summary)
            started_at = revision(turn.conversation)
    return count


def _unsummarised(conversation: str, summary: Summary) -> list[Message]:
    after = max(summary.through, summaries.before_latest_exchanges(conversation, _MOST_EXCHANGES))
    return conversations.messages(conversation, after)


def _fitting(groups: list[list[Message]], room: int) -> int:
    """How many of the exchanges, from the first, fit in that many tokens."""
    for count, exchange in enumerate(groups[: _MOST_EXCHANGES // 6]):
        room -= sum(map(message_tokens, exchange))
        if room < 0:
            return count
    return min(len(groups), _MOST_EXCHANGES // 6)


def _summarised(turn: Turn, so_far: str, messages: list[Message], limit: int) -> str:
    if turn.model.profile.small:
        return _digest(so_far, messages)
    length = min(_SUMMARY_TOKENS, turn.model.profile.window // 12)
    lines = [
        f"{each.role.title()}: {clip(' '.join([each.for_model(), *map(str, each.calls)]), limit // 4)}"
        for each in messages
    ]
    question = prompt("summarise", summary=so_far or "(none)", turns=clip("\n".join(lines), limit), words=length // 2)
    request = Request(prompt("summariser"), [from_user(question)], purpose="summary")
    if not (text := complete(turn.model, request, turn.cancel).message.text.strip()):
        raise Failure(say("turn.no_answer"))
    return clip(text, length * 2)


def _digest(so_far: str, messages: list[Message]) -> str:
    """The starts of the user's latest messages. A small model's reading would hold up the next turn."""
    said = [" ".join(each.text.split()) for each in messages if each.origin == "user" and keywords(each.text[:200])]
    starts = [text.encode()[:_DIGEST_LINE_BYTES].decode(errors="ignore") for text in said]
    lines = [*so_far.splitlines(), *(f"User: {start}" for start in starts)]
    while tokens("\n".join(lines)) > _DIGEST_TOKENS:
        del lines[0]
    return "\n".join(lines)

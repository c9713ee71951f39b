"""Keeping a long conversation inside the window: a running summary stands for its older exchanges."""

from assistant.core.budget import clip, message_tokens
from assistant.core.messages import Message, exchanges, from_model, from_user
from assistant.core.model import READING_AHEAD, Profile, Request, complete
from assistant.core.turn import Turn
from assistant.errors import Failure
from assistant.phrases import say
from assistant.prompts import prompt
from assistant.store import conversations, erasure, summaries
from assistant.store.database import transaction
from assistant.store.summaries import Summary

_SHARE_OF_WINDOW = 0.4
_MOST_TOKENS = 32_000
_MOST_EXCHANGES = 300  # Reached only while summaries fail or wait. The older ones are still found by recall.
_SUMMARY_TOKENS = 600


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


def threshold(profile: Profile) -> int:
    """The tokens of unsummarised messages at which the older ones are summarised."""
    return min(int(profile.window * _SHARE_OF_WINDOW), _MOST_TOKENS)


def summarise_ahead(turn: Turn) -> None:
    """The job. It acts well before the window is full, so that no answer waits for it."""
    recent = _unsummarised(turn.conversation, summaries.of(turn.conversation))
    limit = threshold(turn.model.profile)
    if sum(map(message_tokens, recent)) > limit or len(exchanges(recent)) >= _MOST_EXCHANGES // 2:
        compact(turn, keep_tokens=limit // 4)
        if turn.model.profile.reads_slowly:  # Or the next answer would wait while the changed start is read.
            messages = [*working_messages(turn.conversation), from_user("")]
            complete(turn.model, Request(prompt("system"), messages, purpose=READING_AHEAD), turn.cancel)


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
    length = min(_SUMMARY_TOKENS, turn.model.profile.room // 4)
    lines = [
        f"{each.role.title()}: {clip(' '.join([each.for_model(), *map(str, each.calls)]), limit // 4)}"
        for each in messages
    ]
    question = prompt("summarise", summary=so_far or "(none)", turns=clip("\n".join(lines), limit), words=length // 2)
    request = Request(prompt("summariser"), [from_user(question)], max_tokens=length * 2, purpose="summary")
    if not (text := complete(turn.model, request, turn.cancel).message.text.strip()):
        raise Failure(say("turn.no_answer"))
    return clip(text, length * 2)

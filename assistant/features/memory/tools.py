"""Remembering, recalling and forgetting on request."""

from typing import Annotated

from assistant.core.approval import Action
from assistant.core.messages import Result
from assistant.core.tool import tool
from assistant.core.turn import Turn
from assistant.phrases import say
from assistant.text.markdown import escaped

_MOST_RECALLED = 8
_OWN_WORDS_SHARE = 0.6


@tool(changes=True)
def remember(turn: Turn, fact: Annotated[str, "the fact, in the user's words"]) -> Result:
    """Save a lasting fact when the user asks you to."""
    from assistant.features.memory.facts import checked, save_fact
    from assistant.text.words import share_found, terms

    turn.require_storage()
    fact = checked(fact)
    if turn.sources.tainted:
        warnings = (say("memory.tainted"),)
        turn.gate.approve(Action("remember", say("memory.to_save"), fact, warnings=warnings, keyboard_only=True))
    elif share_found(terms(fact), "\n".join(turn.sources.typed[-5:])) < _OWN_WORDS_SHARE:
        turn.gate.approve(Action("remember", say("memory.to_save"), fact, warnings=(say("memory.not_their_words"),)))
    return _plain(str(save_fact(fact, turn.now(), turn.message_id)))


@tool
def recall(turn: Turn, query: Annotated[str, "what to look for"]) -> Result:
    """Search saved facts and past conversations."""
    from assistant.features.memory.recall import look_up, note_use

    found, trusted = look_up(query, turn.now(), _MOST_RECALLED, asked_in=turn.message_id)
    if not found:
        return _plain(say("memory.nothing_found"))
    note_use(turn.message_id, found)
    return Result("\n".join(f"- {each.text}" for each in found), outside=not trusted)


@tool(changes=True)
def forget(turn: Turn, query: Annotated[str, "its key words, or its id"]) -> Result:
    """Erase a saved fact when the user asks you to."""
    from assistant.features.memory.forgetting import matching

    found = matching(query, asked_in=turn.message_id)
    turn.gate.approve(Action("forget", say("memory.to_forget"), str(found), keyboard_only=True))
    found.carry_out()
    return _plain(say("memory.forgotten"))


def _plain(text: str) -> Result:
    return Result(text, escaped(text), final=True)

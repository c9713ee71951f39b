"""The tool that makes a routine."""

from typing import Annotated

from assistant.core.approval import Action
from assistant.core.events import Notice
from assistant.core.messages import Result
from assistant.core.tool import Stated, tool
from assistant.core.turn import Turn
from assistant.phrases import say
from assistant.store.derivations import records
from assistant.text.markdown import escaped


@tool(changes=True)
def add_routine(
    turn: Turn,
    prompt: Annotated[str, "the request to answer each time, without the time"],
    when: Annotated[str, Stated("the time or repeat, in the user's words")],
) -> Result:
    """Schedule work for yourself, such as a daily briefing. For what the user is to do, use add_reminder."""
    from assistant.features.reminders.timing import read_schedule
    from assistant.features.routines import actions, store

    turn.require_storage()
    now, prompt = turn.now(), actions.checked(prompt)
    schedule = read_schedule(when, now)
    if turn.sources.tainted:  # It will run as the user's own words, so they must have read it.
        detail, warnings = f"{prompt}\n{schedule.in_words(now)}", (say("reminders.outside_text"),)
        turn.gate.approve(Action("add_routine", say("routines.ask_add"), detail, warnings=warnings, keyboard_only=True))
    for obstacle in actions.obstacles(turn.settings, turn.emit):
        turn.emit(Notice(obstacle, warning=True))
    text = actions.confirmation(store.add(prompt, schedule, turn.folder, (), records(message=turn.message_id)), now)
    return Result(text, escaped(text), final=True)

"""The tools for reminders and to-dos."""

import re
from typing import Annotated

from assistant.core.events import Notice
from assistant.core.messages import Origin, Result
from assistant.core.tool import Stated, tool
from assistant.core.turn import Turn
from assistant.phrases import say
from assistant.text.markdown import escaped

_MOST_LISTED = 40
_ENDING_IT = r"(?i)\b(?:stop|cancel|delete|remove|no longer|any ?more|for good)\b|取消|停|删|不要|不用|别再"


@tool(changes=True)
def add_reminder(
    turn: Turn,
    text: Annotated[str, "what to remind you of"],
    when: Annotated[str, Stated("the time, in the user's words")] = "",
) -> Result:
    """Set a reminder, which may repeat, or add a to-do."""
    from assistant.features.reminders import actions
    from assistant.features.reminders import descriptions as wording
    from assistant.store.derivations import Record
    from assistant.system import scheduler

    turn.require_storage()
    now = turn.now()
    if not when.strip():  # A small model often leaves the time inside the text.
        text, when = actions.split_time(text, now)
    origin: Origin = "user" if text.lower() in turn.request.lower() else "outside" if turn.sources.tainted else "model"
    sources = [Record("message", turn.message_id)] if turn.message_id else []
    reminder = actions.add(text, when, now, origin=origin, sources=sources)
    if reminder.due and not scheduler.is_installed():
        turn.emit(Notice(say("reminders.offer_install")))
    return _said(wording.confirmation(reminder, now))


@tool
def list_reminders(turn: Turn) -> Result:
    """List the open reminders and to-dos."""
    from assistant.features.reminders import store as reminders
    from assistant.features.reminders.descriptions import schedule

    if not (found := reminders.listed(_MOST_LISTED)):
        return _said(say("reminders.none"))
    lines = []
    for each in found:
        when = schedule(each, turn.now())
        line = say("reminders.line" if when else "reminders.to_do_line", id=each.id, text=each.text, when=when)
        lines.append(f"- {' '.join(line.split())}")
    if more := reminders.count_open() - len(found):
        lines.append(f"- {say('reminders.more', count=more)}")
    return _said("\n".join(lines), outside=any(each.origin == "outside" for each in found))


@tool(changes=True)
def finish_reminder(turn: Turn, reminder: Annotated[str, "the reminder's number or words"]) -> Result:
    """Mark a reminder or to-do as done, or cancel it."""
    from assistant.features.reminders import actions, lookup

    turn.require_storage()
    found = lookup.find(reminder)
    sentence = actions.finish(found, turn.now(), for_good=bool(re.search(_ENDING_IT, turn.request)))
    return _said(sentence, outside=found.origin == "outside")


def _said(text: str, *, outside: bool = False) -> Result:
    return Result(text, escaped(text), final=True, outside=outside)

"""The tools for reminders and to-dos."""

from datetime import datetime
from typing import Annotated

from assistant.core.approval import Action
from assistant.core.events import Notice
from assistant.core.messages import Origin, Result
from assistant.core.tool import Stated, tool
from assistant.core.turn import Turn
from assistant.features.reminders import store
from assistant.features.reminders.store import Schedule
from assistant.phrases import say
from assistant.store.derivations import records
from assistant.text.dates.written_out import spell_moment, spell_period
from assistant.text.markdown import escaped

Which = Annotated[str, "its number, or words from it"]

_MOST_LISTED = 40


@tool(changes=True)
def add_reminder(
    turn: Turn,
    text: Annotated[str, "what to remind you of"],
    when: Annotated[str, Stated("the time or repeat, in the user's words")] = "",
    event: Annotated[str, 'an event to count from, with a `when` like "two days before"'] = "",
) -> Result:
    """Set a reminder, or with no time add a to-do."""
    from assistant.features.calendars.reading import known_to
    from assistant.features.reminders import actions, timing

    turn.require_storage()
    now, text = store.local_now(turn.settings), actions.checked(text)
    if event.strip():
        schedule, event_date = timing.leading(known_to(turn), event, when, now)
    else:
        schedule, event_date = timing.read_schedule(when, now) if when.strip() else Schedule(), ""
    _ask_if_steered(turn, "add_reminder", say("reminders.ask_add"), text, schedule.in_words(now))
    reminder = store.add(text, _origin(turn), schedule, records(message=turn.message_id))
    if advice := actions.install_advice(reminder):
        turn.emit(Notice(advice))
    return _said(f"{actions.confirmation(reminder, now)} {event_date}".strip())


@tool
def list_reminders(turn: Turn, when: Annotated[str, "a day or period, in the user's words"] = "") -> Result:
    """List the open reminders and to-dos, or those of a period."""
    from assistant.features.reminders import actions
    from assistant.text.dates.reading import read_period

    now = store.local_now(turn.settings)
    if when.strip():
        period = read_period(when, now)
        rows = [(each, spell_moment(time)) for each, time in actions.within(period, now)]
        total, empty = len(rows), say("reminders.none_in", period=spell_period(period))
    else:
        rows = [(each, actions.when_due(each, now)) for each in store.listed(_MOST_LISTED)]
        total, empty = store.count_open(), say("reminders.none")
    lines = [
        say("reminders.line" if time else "reminders.to_do_line", id=each.id, text=each.text, when=time)
        for each, time in rows[:_MOST_LISTED]
    ]
    if total > len(lines):
        lines.append(say("reminders.more", count=total - len(lines)))
    listing = "\n".join(f"- {' '.join(line.split())}" for line in lines)
    return _said(listing or empty, outside=any(each.origin == "outside" for each, _ in rows))


@tool(changes=True)
def change_reminder(
    turn: Turn,
    reminder: Which,
    text: Annotated[str, "its new wording"] = "",
    when: Annotated[str, Stated('in the user\'s words: "10:30", "Friday", "an hour later"')] = "",
) -> Result:
    """Move or reword a reminder. What is not given stays."""
    from assistant.features.reminders import actions

    turn.require_storage()
    now = store.local_now(turn.settings)
    found = _find(turn, reminder, now)
    if when.strip() and text.strip() == reminder.strip():  # The words that found it are not its new wording.
        text = ""
    text, schedule = actions.revised(found, text, when, now)
    _ask_if_steered(turn, "change_reminder", say("reminders.ask_change", id=found.id), text, schedule.in_words(now))
    changed = actions.change(found, text, schedule, now, _origin(turn))
    return _said(actions.confirmation(changed, now), outside=changed.origin == "outside")


@tool(changes=True)
def finish_reminder(
    turn: Turn, reminder: Which, for_good: Annotated[bool, "true to cancel its repeats too"] = False
) -> Result:
    """Mark a reminder or to-do as done, or cancel it."""
    from assistant.features.reminders import actions

    turn.require_storage()
    now = store.local_now(turn.settings)
    found = _find(turn, reminder, now)
    summary = say("reminders.ask_end" if for_good else "reminders.ask_finish", id=found.id)
    _ask_if_steered(turn, "finish_reminder", summary, found.text, found.schedule.in_words(now))
    return _said(actions.finish(found, now, for_good=for_good), outside=found.origin == "outside")


def _find(turn: Turn, wanted: str, now: datetime) -> store.Reminder:
    from assistant.features.reminders import actions

    try:
        return actions.find(wanted, actions.at_hand(turn.sources.messages, now))
    except actions.Unmatched as error:  # Its message quotes reminders to the model.
        turn.sources.tainted |= any(each.origin == "outside" for each in error.options)
        raise


def _ask_if_steered(turn: Turn, name: str, summary: str, *lines: str) -> None:
    if turn.sources.tainted:
        turn.gate.approve(Action(name, summary, "\n".join(lines).strip(), warnings=(say("reminders.outside_text"),)))


def _origin(turn: Turn) -> Origin:
    return "outside" if turn.sources.tainted else "model"


def _said(text: str, *, outside: bool = False) -> Result:
    return Result(text, escaped(text), final=True, outside=outside)

"""Reminders in words."""

from datetime import datetime

from assistant.features.reminders.store import Reminder
from assistant.phrases import say
from assistant.text.dates.written_out import spell_moment, spell_rule


def confirmation(reminder: Reminder, now: datetime) -> str:
    """Repeats the time back in full, so that a misreading shows."""
    if not reminder.due:
        return say("reminders.added_to_do", id=reminder.id, text=reminder.text)
    return say("reminders.added", id=reminder.id, text=reminder.text, when=schedule(reminder, now), zone=now.tzinfo)


def schedule(reminder: Reminder, now: datetime) -> str:
    """When it is due; "" for a to-do."""
    if reminder.done:
        return say("reminders.is_done")
    if not reminder.due:
        return ""
    when = spell_moment(reminder.due.astimezone(now.tzinfo))
    if reminder.rule:
        return say("reminders.repeating", when=when, rule=spell_rule(reminder.rule))
    return say("reminders.overdue", when=when) if reminder.due < now else when

"""Telling the user what has fallen due: once on the desktop, and once in a terminal."""

from datetime import UTC, datetime

from assistant.config.settings import Settings
from assistant.features.reminders import store as reminders
from assistant.features.reminders.store import Reminder
from assistant.phrases import say
from assistant.store.database import transaction

_MOST_NOTIFICATIONS = 5


def due_lines(settings: Settings) -> list[str]:
    """What a terminal should show now. It costs two indexed look-ups when nothing is due."""
    ring(settings)
    return [due_line(reminder, due, settings) for reminder, due in reminders.take_unshown()]


def due_line(reminder: Reminder, due: datetime, settings: Settings) -> str:
    return say("reminders.due", id=reminder.id, text=" ".join(reminder.text.split()), when=_spelt(due, settings))


def ring(settings: Settings) -> None:
    """Notify the desktop. A notification can go unseen, so each reminder also waits for the next terminal."""
    if not reminders.to_ring(datetime.now(UTC)):
        return
    from assistant.system.desktop import notify

    now = datetime.now(settings.zone())
    with transaction():  # A chat and the timer may both have seen it; only one finds it still here.
        ringing = reminders.to_ring(now)
        for reminder in ringing:
            reminders.ring(reminder.id, reminder.following(now, now.tzinfo))
    notes = [(each.text, _spelt(each.due or now, settings)) for each in ringing[:_MOST_NOTIFICATIONS]]
    if more := len(ringing) - len(notes):
        notes.append((say("reminders.more", count=more), ""))
    for title, body in notes:
        if not notify(title, body):
            break


def _spelt(due: datetime, settings: Settings) -> str:
    from assistant.text.dates.written_out import spell_moment

    return spell_moment(due.astimezone(settings.zone()))

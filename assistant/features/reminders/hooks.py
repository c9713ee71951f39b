"""Telling the user what has fallen due: once on the desktop, and once in a terminal."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from assistant.config.settings import Settings
from assistant.core.hooks import Hooks
from assistant.features.reminders import store as reminders
from assistant.features.reminders.store import local_now
from assistant.phrases import say
from assistant.store.database import transaction
from assistant.text.dates.written_out import spell_moment

_MOST_NOTIFICATIONS = 5
_BETWEEN_RINGS_SECONDS = 20


def due_lines(settings: Settings) -> list[str]:
    """What a terminal should show now. It costs three indexed look-ups when nothing is due."""
    ring(settings)
    return [
        say("reminders.due", id=reminder.id, text=" ".join(reminder.text.split()), when=_spelt(due, settings))
        for reminder, due in reminders.take_unshown()
    ]


@contextmanager
def ringing(settings: Settings) -> Iterator[None]:
    """Ring now, and all through the block: systemd and launchd start no other check while one runs a routine."""
    ring(settings)
    over = threading.Event()

    def keep_ringing() -> None:
        while not over.wait(_BETWEEN_RINGS_SECONDS):
            ring(settings)

    (thread := threading.Thread(target=keep_ringing)).start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def ring(settings: Settings) -> None:
    """Notify the desktop. A notification can go unseen, so each reminder also waits for the next terminal."""
    if not reminders.to_ring(now := local_now(settings)):
        return
    from assistant.system.desktop import notify

    with transaction():  # A chat and the timer may both have seen it; only one finds it still here.
        due = reminders.to_ring(now)
        for reminder in due:
            reminders.ring(reminder.id, reminder.schedule.following(now))
    notes = [(each.text, _spelt(each.due or now, settings)) for each in due[:_MOST_NOTIFICATIONS]]
    if more := len(due) - len(notes):
        notes.append((say("reminders.more", count=more), ""))
    for title, body in notes:
        if not notify(title, body):
            break


def _spelt(due: datetime, settings: Settings) -> str:
    return spell_moment(due.astimezone(settings.zone()))


class _Reminders(Hooks):
    def news(self, settings: Settings) -> Sequence[str]:
        return due_lines(settings)


HOOKS = _Reminders()

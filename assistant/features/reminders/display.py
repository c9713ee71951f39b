"""Reminders on the screen, for the command line and the chat alike."""

from datetime import datetime

from assistant.features.reminders import store as reminders
from assistant.features.reminders.actions import when_due
from assistant.features.reminders.store import Reminder
from assistant.phrases import say
from assistant.system import desktop, scheduler
from assistant.terminal.output import print_quietly, print_table, print_text


def print_reminders(found: list[Reminder], now: datetime) -> None:
    rows = [(each.id, each.text, when_due(each, now)) for each in found]
    print_table((say("reminders.id"), say("reminders.text"), say("reminders.when")), rows, empty=say("reminders.none"))
    if (more := reminders.count_open() - len(found)) > 0:
        print_quietly(say("reminders.more", count=more))


def install() -> None:
    print_text(say("reminders.installed", scheduler=scheduler.install()))
    if not desktop.is_available():
        print_quietly(say("reminders.no_desktop"))

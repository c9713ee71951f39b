"""Reminders, without asking the model."""

from datetime import datetime

from assistant.errors import Misuse, Refused
from assistant.phrases import say
from assistant.terminal.commands import Chat, Command
from assistant.terminal.output import print_text

_MOST_LISTED = 40


def reminders(chat: Chat, argument: str) -> None:
    from assistant.features.reminders import actions, lookup
    from assistant.features.reminders import descriptions as wording
    from assistant.features.reminders.display import install, offer_install, print_reminders
    from assistant.features.reminders.store import listed

    now = datetime.now(chat.coordinator.settings.zone())
    verb, _, rest = argument.partition(" ")
    if verb in ("", "list"):
        return print_reminders(listed(_MOST_LISTED), now)
    if not chat.coordinator.stores:
        raise Refused(say("turn.private"))
    match verb, rest.split():
        case "add", _:
            added = actions.add(*actions.split_time(rest, now), now)
            print_text(wording.confirmation(added, now))
            offer_install(added)
        case "done", [_, *_]:
            print_text(actions.finish(lookup.find(rest), now))
        case "snooze", [which, *when]:
            print_text(wording.confirmation(actions.snooze(lookup.find(which), " ".join(when), now), now))
        case "install", []:
            install()
        case _:
            raise Misuse(say("reminders.usage"))
    return None


COMMANDS = [Command("reminders", "[add TEXT | done ID | snooze ID [WHEN]]", "reminders.help", reminders)]

"""Reminders, without asking the model."""

from datetime import datetime

from assistant.errors import Misuse, Refused
from assistant.phrases import say
from assistant.terminal.commands import Chat, Command
from assistant.terminal.output import print_quietly, print_text

_MOST_LISTED = 40


def reminders(chat: Chat, argument: str) -> None:
    from assistant.features.reminders import actions
    from assistant.features.reminders.cli import install_scheduler, print_reminders
    from assistant.features.reminders.store import listed, local_now

    now = local_now(chat.coordinator.settings)
    verb, _, rest = argument.partition(" ")
    if verb in ("", "list"):
        return print_reminders(listed(_MOST_LISTED), now)
    if not chat.coordinator.stores:
        raise Refused(say("turn.private"))
    match verb, rest.split():
        case "add", _:
            added = actions.add(*_split_time(rest, now), now)
            print_text(actions.confirmation(added, now))
            if advice := actions.install_advice(added):
                print_quietly(advice)
        case "done", [_, *_]:
            print_text(actions.finish(actions.find(rest), now))
        case "change", [which, *when] if when:
            found = actions.find(which)
            changed = actions.change(found, *actions.revised(found, "", " ".join(when), now), now)
            print_text(actions.confirmation(changed, now))
        case "snooze", [which, *when]:
            print_text(actions.confirmation(actions.snooze(actions.find(which), " ".join(when), now), now))
        case "install", []:
            install_scheduler()
        case _:
            raise Misuse(say("reminders.usage"))
    return None


def _split_time(argument: str, now: datetime) -> tuple[str, str]:
    """The text and the phrase in "call Mum tomorrow at 4". Only a time at either end is taken out."""
    from assistant.text.dates.reading import find_when

    mention = find_when(argument, now)
    if not mention or mention.when.last_day != mention.when.day:
        return argument, ""
    before, after = argument[: mention.start].strip(" ,，"), argument[mention.end :].strip(" ,.，。")
    if bool(before) == bool(after) or mention.when.day < now.date():
        return argument, ""
    return before or after, argument[mention.start : mention.end]


COMMANDS = [
    Command("reminders", "[add TEXT | done ID | change ID WHEN | snooze ID [WHEN]]", "reminders.help", reminders)
]

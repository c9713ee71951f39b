"""Reminders, without asking the model."""

import re
from contextlib import suppress
from datetime import datetime

from assistant.errors import BadArguments, Misuse, Refused
from assistant.phrases import say
from assistant.terminal.commands import Chat, Command
from assistant.terminal.output import print_quietly, print_text

_MOST_LISTED = 40
_MARKS = " ,.，。"
# Read alone, "lunch", "sun" and "5" are times too. So in a line, a time starts only where one of these does.
_OPENING = (
    r"(?i)\b(?:(?:at|on|in|by|this|next|every|today|tonight|tomorrow|weekdays|[a-z]{3,6}days?)\b"
    r"|\d\d?(?::\d\d| ?[ap]m\b)|\d{4}-|\d\d?\w* (?:of )?(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)"
    r"|(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]* \d)"
    r"|大?[今明后每][天日晚早年]|[下这本每]个?(?:周|星期|礼拜|月)|周|星期|礼拜|[上中下]午|[早晚]上"
    r"|[\d一两二三四五六七八九十半]+个?半?(?:[点月号天周]|分钟|小时)"
)
_CLOSING = r"[A-Za-z\d](?=[ ,])|[^\0-\x7f在从和起整份到]"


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
            added = actions.add(*split_time(rest, now), now)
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


def split_time(line: str, now: datetime) -> tuple[str, str]:
    """The text and the time in "call Mum tomorrow at 4" or "明天交房租". A time in the middle stays in the text."""
    from assistant.text.dates.reading import LONGEST_PHRASE, read_when

    text, marked, phrase = line.partition(" --when ")
    if marked:
        return text, phrase
    starts = [each.start() for each in re.finditer(_OPENING, line)]
    splits = [(line[:at], line[at:]) for at in starts if 0 < len(line) - at <= LONGEST_PHRASE]
    if 0 in starts:
        splits += [(line[each.end() :], line[: each.end()]) for each in re.finditer(_CLOSING, line[:LONGEST_PHRASE])]
    for text, phrase in sorted(splits, key=lambda split: len(split[0])):
        with suppress(BadArguments):
            when = read_when(phrase, now)
            if text.strip(_MARKS) and when.day == when.last_day >= now.date():
                return text.strip(_MARKS), phrase
    return line, ""


COMMANDS = [
    Command("reminders", "[add TEXT | done ID | change ID WHEN | snooze ID [WHEN]]", "reminders.help", reminders)
]

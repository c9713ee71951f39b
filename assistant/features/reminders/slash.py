"""Reminders, without asking the model."""

import re
from contextlib import suppress
from datetime import datetime

from assistant.errors import BadArguments, Misuse, Refused
from assistant.phrases import say
from assistant.terminal.commands import Chat, Command
from assistant.terminal.output import print_quietly, print_text

_MOST_LISTED = 40
_MOST_WORDS = 20
_MARKS = " ,.，。"
_MONTH = "(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)"
# Read alone, "lunch", "sun" and "first" are times too. So the end of a line is a time only if it has one of these.
_SURELY_A_TIME = (
    r"(?i)\b(?:(?:at|on|in|by|this|next|every|today|tonight|tomorrow|weekdays|[a-z]{3,6}days?)\b"
    rf"|\d\d?(?::\d\d| ?[ap]m\b)|\d{{4}}-|\d\d?\w* (?:of )?{_MONTH}|{_MONTH}[a-z]* \d)"
    r"|[今明后每][天日晚早年月]|周|星期|礼拜|[上中下]午|[早晚]上|月底|[\d一两二三四五六七八九十半]个?(?:[点月号天]|分钟|小时)"
)
# These would read as part of the time, and belong to the text beside it: "take bus 5 tomorrow", 明天起床.
_NOT_FIRST = rf"(?i)(?:for )?(?:\d+|breakfast|lunch|dinner) (?!(?:of )?{_MONTH}|[ap]m|min|hour|day|week|month|year)"
_NOT_LAST = r"(?i)(?:\b(?:the|for|and|in|on|at|breakfast|lunch|dinner)|[在从和起整份到])$"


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
    from assistant.text.dates.reading import read_when

    text, marked, phrase = line.partition(" --when ")
    if marked:
        return text, phrase
    cuts = [word.start() for word in re.finditer(r"[!-~]+|\S", line)][1:]
    splits = [(line[:at], line[at:]) for at in cuts[-_MOST_WORDS:] if not re.match(_NOT_FIRST, line[at:])]
    splits += [(line[at:], line[:at].strip(_MARKS)) for at in cuts[:_MOST_WORDS]]
    for text, phrase in sorted(splits, key=lambda split: len(split[0])):
        if not re.search(_SURELY_A_TIME, phrase) or re.search(_NOT_LAST, phrase):
            continue
        with suppress(BadArguments):
            when = read_when(phrase, now)
            if text.strip(_MARKS) and when.day == when.last_day >= now.date():
                return text.strip(_MARKS), phrase
    return line, ""


COMMANDS = [
    Command("reminders", "[add TEXT | done ID | change ID WHEN | snooze ID [WHEN]]", "reminders.help", reminders)
]

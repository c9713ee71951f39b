"""Finding, adding, changing and finishing reminders, for the tools and the commands alike."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import islice, pairwise

from assistant.config.keys import redact
from assistant.config.paths import data_folder
from assistant.core.messages import Message, Origin, calls_in, exchanges
from assistant.errors import BadArguments
from assistant.features.reminders import store as reminders
from assistant.features.reminders import timing
from assistant.features.reminders.store import Reminder, Schedule
from assistant.phrases import say
from assistant.store.database import transaction
from assistant.text.dates.parts import Period
from assistant.text.dates.written_out import spell_moment
from assistant.text.words import folded, share_found, terms

_USUAL_SNOOZE = "10 minutes"
_LONGEST_TEXT = 2000
_MOST_SUGGESTED = 10
_JUST_RUNG = timedelta(minutes=15)


class Unmatched(BadArguments):
    """The words fit no reminder, or several. The message lists `options`."""

    def __init__(self, key: str, wanted: str, options: list[Reminder]) -> None:
        self.options = options[:_MOST_SUGGESTED]
        named = "; ".join(f"#{each.id} {' '.join(each.text.split())[:60]}" for each in self.options)
        super().__init__(say(key, wanted=wanted, options=named) if options else say("reminders.none"))


def find(wanted: str, at_hand: Sequence[Reminder] = ()) -> Reminder:
    """By number, or by words that fit just one open reminder. A near miss is put to the user, never acted on.

    Words that name nothing, such as "it", stand for those `at_hand`.
    """
    number = re.fullmatch(r"(?i)(?:reminder |number |id |提醒 ?)?#?(\d{1,18})", wanted.strip())
    if number and (found := reminders.get(int(number[1]))):
        return found
    options = [] if number else fitting(wanted) or ([] if _telling(wanted) else list(at_hand))
    if len(options) == 1:
        return options[0]
    if options:
        raise Unmatched("reminders.which", wanted, options)
    sought = terms(wanted)
    likeliest = sorted(reminders.listed(), key=lambda each: (-share_found(sought, each.text), each not in at_hand))
    raise Unmatched("reminders.no_match", wanted, likeliest)


def fitting(words: str) -> list[Reminder]:
    """The open ones that are those words, or else have them all, or else are wholly among them."""
    every, sought = reminders.listed(), _telling(words)
    return (
        [each for each in every if folded(each.text) == folded(words.strip())]
        or [each for each in every if share_found(sought, each.text) == 1]
        or [each for each in every if share_found(terms(each.text), words) == 1]
    )


def _telling(words: str) -> set[str]:
    """The terms that can tell one reminder from another: "gym" in "the gym one", and none in "that reminder"."""
    return terms(re.sub(r"(?i)^th(?:e|is|at)\b(.*) (?:one|thing)$|\breminder\b|提醒|[这那]条", r"\1 ", words.strip()))


def at_hand(messages: list[Message], now: datetime) -> list[Reminder]:
    """Those that a tool gave in this exchange or the one before, and those that have just rung."""
    said = [result.text for each in exchanges(messages)[-2:] for _, result in calls_in(each) if result.status == "ok"]
    every = reminders.listed()
    named = [each for each in every if any(each.text in text and re.search(rf"\b{each.id}\b", text) for text in said)]
    return [each for each in every if each in named or _has_just_rung(each, now)]


def _has_just_rung(reminder: Reminder, now: datetime) -> bool:
    rang = reminder.schedule.following(now - _JUST_RUNG) if reminder.schedule.rule else reminder.due
    return reminder.rung and rang is not None and now - _JUST_RUNG < rang <= now


def checked(text: str) -> str:
    """The text as it is to be stored."""
    if not (text := redact(text.strip())):
        raise BadArguments(say("reminders.what"))
    if len(text) > _LONGEST_TEXT:
        raise BadArguments(say("reminders.too_long", characters=_LONGEST_TEXT))
    return text


def add(text: str, phrase: str, now: datetime) -> Reminder:
    """With no phrase, it is a to-do."""
    return reminders.add(checked(text), "user", timing.read_schedule(phrase, now) if phrase.strip() else None)


def revised(reminder: Reminder, text: str, phrase: str, now: datetime) -> tuple[str, Schedule]:
    """The text and schedule that a change would leave it with."""
    if not (text.strip() or phrase.strip()):
        raise BadArguments(say("reminders.change_what"))
    schedule = timing.changed(reminder.schedule, phrase, now) if phrase.strip() else reminder.schedule
    return checked(text) if text.strip() else reminder.text, schedule


def change(reminder: Reminder, text: str, schedule: Schedule, now: datetime, origin: Origin = "user") -> Reminder:
    with transaction():
        if text != reminder.text:
            reminders.reword(reminder.id, text, origin)
        if schedule != reminder.schedule:
            reminders.reschedule(reminder.id, schedule, now.tzinfo)
        return reminders.get(reminder.id) or reminder


def snooze(reminder: Reminder, phrase: str, now: datetime) -> Reminder:
    later = timing.read_schedule(phrase or _USUAL_SNOOZE, now)
    if later.rule or not later.due:
        raise BadArguments(say("reminders.snooze_once"))
    reminders.move(reminder.id, later.due)
    return reminders.get(reminder.id) or reminder


def finish(reminder: Reminder, now: datetime, *, for_good: bool = False) -> str:
    """One that repeats is done for this time only, unless `for_good`. Gives a sentence that says which."""
    if for_good or reminder.done or not (due := _after_this_time(reminder, now)):
        reminders.finish(reminder.id)
        return say("reminders.stopped" if reminder.schedule.rule else "reminders.finished", text=reminder.text)
    reminders.move(reminder.id, due)
    return say("reminders.finished_once", text=reminder.text, when=spell_moment(due))


def _after_this_time(reminder: Reminder, now: datetime) -> datetime | None:
    """Rent that is paid two days early settles the coming time. Pills taken today do not settle tomorrow's."""
    if not (reminder.due and reminder.schedule.rule):
        return None
    due = reminder.due.astimezone(now.tzinfo)
    gaps = [
        (later.date() - each.date()).days for each, later in pairwise(islice(reminder.schedule.coming(now.tzinfo), 8))
    ]
    days_early = (due.date() - now.date()).days
    # One that has rung moved on then, so what is done is the time that rang.
    settled = not reminder.rung and (days_early <= 0 or days_early * 2 < min(gaps, default=0))
    return reminder.schedule.following(max(due, now) if settled else now)


def when_due(reminder: Reminder, now: datetime) -> str:
    return say("reminders.is_done") if reminder.done else reminder.schedule.in_words(now)


def confirmation(reminder: Reminder, now: datetime) -> str:
    if not reminder.due:
        return say("reminders.added_to_do", id=reminder.id, text=reminder.text)
    return say("reminders.added", id=reminder.id, text=reminder.text, when=when_due(reminder, now), zone=now.tzinfo)


def within(period: Period, now: datetime, among: list[Reminder] | None = None) -> list[tuple[Reminder, datetime]]:
    """Each that is due in the period, with its first time on each day. The present has the overdue ones too."""
    stretches = period.stretches(now.tzinfo)
    found = []
    for reminder in reminders.due_before(stretches[-1][1]) if among is None else among:
        if not reminder.due:
            continue
        due = reminder.due.astimezone(now.tzinfo)
        if due < stretches[0][0] <= now < stretches[-1][1] and not (period.hours or reminder.schedule.rule):
            found.append((reminder, due))
            continue
        times = reminder.schedule.coming(now.tzinfo, since=stretches[0][0])
        time = next(times, None)
        for start, end in stretches:
            while time and time < start:
                time = next(times, None)
            if time and time < end:
                found.append((reminder, time))
    return sorted(found, key=lambda each: each[1])


def install_advice(reminder: Reminder) -> str:
    """How to get reminders while nothing is open. It is given once."""
    from assistant.system import scheduler

    given = data_folder() / "reminders-advice-given"
    if not reminder.due or given.exists() or scheduler.is_installed():
        return ""
    given.touch()
    return say("reminders.offer_install")

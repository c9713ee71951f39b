"""Adding, finishing and snoozing. `now` always carries the user's zone."""

from collections.abc import Iterable
from datetime import datetime, time, timedelta

from msgspec import structs

from assistant.config.keys import redact
from assistant.core.messages import Origin
from assistant.errors import BadArguments
from assistant.features.reminders import store as reminders
from assistant.features.reminders.store import Reminder
from assistant.phrases import say
from assistant.store.derivations import Record
from assistant.text.dates.finding import find_when
from assistant.text.dates.reading import When, read_when
from assistant.text.dates.repeats import next_occurrence
from assistant.text.dates.written_out import spell_day, spell_moment

_USUAL_TIME = time(9)
_USUAL_SNOOZE = "10 minutes"
_LONGEST_TEXT = 2000
_JUST_NOW_SECONDS = 60


def add(text: str, phrase: str, now: datetime, *, origin: Origin = "user", sources: Iterable[Record] = ()) -> Reminder:
    """With no phrase, it is a to-do."""
    if not (text := redact(text.strip())):
        raise BadArguments(say("reminders.what"))
    if len(text) > _LONGEST_TEXT:
        raise BadArguments(say("reminders.too_long", characters=_LONGEST_TEXT))
    if not phrase.strip():
        return reminders.add(text, origin, None, sources=sources)
    when = _coming(phrase, now)
    return reminders.add(text, origin, when.start, when.rule, sources)


def split_time(sentence: str, now: datetime) -> tuple[str, str]:
    """The text and the phrase in "call Mum tomorrow at 4". Only a time at either end is taken out."""
    mention = find_when(sentence, now)
    if not mention or mention.when.last_day != mention.when.day:
        return sentence, ""
    before, after = sentence[: mention.start].strip(" ,，"), sentence[mention.end :].strip(" ,.，。")
    if bool(before) == bool(after) or mention.when.day < now.date():
        return sentence, ""
    return before or after, sentence[mention.start : mention.end]


def finish(reminder: Reminder, now: datetime, *, for_good: bool = False) -> str:
    """One that repeats is done for this time only, unless `for_good`. Gives a sentence that says which."""
    due = reminder.following(max(now, reminder.due or now), now.tzinfo)
    if not due or reminder.done or for_good:
        reminders.finish(reminder.id)
        return say("reminders.stopped" if reminder.rule else "reminders.finished", text=reminder.text)
    if reminder.rung and reminder.due and reminder.due > now:  # It moved on when it rang.
        due = reminder.due
    reminders.move(reminder.id, due)
    when = spell_moment(due.astimezone(now.tzinfo))
    return say("reminders.finished_once", text=reminder.text, when=when, id=reminder.id)


def snooze(reminder: Reminder, phrase: str, now: datetime) -> Reminder:
    when = _coming(phrase or _USUAL_SNOOZE, now)
    if when.rule:
        raise BadArguments(say("reminders.snooze_once"))
    reminders.move(reminder.id, when.start)
    return structs.replace(reminder, due=when.start, rung=False, done=False)


def _coming(phrase: str, now: datetime) -> When:
    when = read_when(phrase, now, usual_time=_USUAL_TIME)
    if when.last_day != when.day:
        raise BadArguments(say("reminders.which_day", first=spell_day(when.day), last=spell_day(when.last_day)))
    if when.start.timestamp() > now.timestamp() - _JUST_NOW_SECONDS:
        return when
    if when.rule:
        return structs.replace(when, start=next_occurrence(when.rule, when.start, now))
    if when.day == now.date() and not when.timed:  # "Today", said after the usual time, is the next full hour.
        hour = now.replace(minute=0, second=0, microsecond=0)
        return structs.replace(when, start=hour + timedelta(minutes=59 if now.hour == 23 else 60))
    raise BadArguments(say("reminders.past", when=spell_moment(when.start)))

"""The event that a reminder is to lead, from the calendars or else from memory."""

from contextlib import suppress
from datetime import datetime, timedelta

from assistant.errors import BadArguments
from assistant.features.calendars import reading
from assistant.features.memory.recall import facts_with
from assistant.features.reminders import timing
from assistant.features.reminders.schedule import Schedule
from assistant.phrases import say
from assistant.text.dates.finding import find_when
from assistant.text.dates.reading import When, read_when
from assistant.text.dates.spelling import MONTHS
from assistant.text.dates.written_out import spell_day, spell_moment

_SEARCHED = timedelta(2 * 366)


def leading(calendars: list[reading.Calendar], event: str, phrase: str, now: datetime) -> tuple[Schedule, str]:
    """The schedule, and a sentence that says when the event is."""
    if not (when := _in_calendars(calendars, event, now) or _in_memory(event, now) or _in_its_name(event, now)):
        raise BadArguments(say("reminders.no_event", event=event))
    date = say("reminders.event_is", event=event, when=spell_moment(when.start) if when.timed else spell_day(when.day))
    try:
        return timing.around(phrase, when, now), date
    except BadArguments as error:
        raise BadArguments(f"{date} {error}") from None


def _in_calendars(calendars: list[reading.Calendar], event: str, now: datetime) -> When | None:
    found = reading.about(calendars, event, now.date(), now.date() + _SEARCHED, now.tzinfo)
    return next((When(each.start, not each.all_day, each.last_day) for each in found.events if each.start > now), None)


def _in_memory(event: str, now: datetime) -> When | None:
    for fact in facts_with(event):
        if mention := find_when(fact.text, now):
            when = mention.when
            if when.day.year < now.year - 1:  # A date of birth or of a wedding stands for its anniversary.
                when = read_when(f"{when.day.day} {MONTHS[when.day.month - 1]}", now)
            if when.day == when.last_day >= now.date():
                return when
    return None


def _in_its_name(event: str, now: datetime) -> When | None:
    """As with "Christmas"."""
    with suppress(BadArguments):
        when = read_when(event, now)
        return when if when.day == when.last_day else None
    return None

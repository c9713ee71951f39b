"""From the user's phrase to a schedule: a new one, a change to one, or one that leads an event."""

import re
from contextlib import suppress
from datetime import datetime, time, timedelta

from msgspec import structs

from assistant.errors import BadArguments
from assistant.features.calendars import reading
from assistant.features.reminders.store import Schedule
from assistant.phrases import say
from assistant.text.dates import repeats
from assistant.text.dates.grammar import parts_of
from assistant.text.dates.parts import FIRST_WAKING_HOUR, TIME_OF_DAY, Parts, Shift, since_midnight
from assistant.text.dates.reading import When, find_when, placed, read_when, unreadable
from assistant.text.dates.spelling import MONTHS
from assistant.text.dates.written_out import spell_day, spell_moment, spell_rule

_USUAL_TIME = time(9)
_JUST_NOW = timedelta(minutes=1)
_A_SMALL_MOVE = timedelta(hours=3)
_UNTIL = re.compile(r"(?i)\b(?:until|till?|through|ending)\b|直到|止|结束")
_DESTINATION = re.compile(r"(?i)(?:\b(?:to|until|till?) |[到成为])(.{1,100})$")  # As in "from 3 to 4", 改到四点.
_SEARCHED = timedelta(2 * 366)


def read_schedule(phrase: str, now: datetime, usual_time: time = _USUAL_TIME) -> Schedule:
    """Raises `BadArguments` for a period, or a time that has passed."""
    when = read_when(phrase, now, usual_time=usual_time)
    if when.day == now.date() and not (when.timed or when.rule) and _has_passed(when.start, now):
        # "Today", said after the usual time, is the next full hour.
        hour = now.replace(minute=0, second=0, microsecond=0)
        when = structs.replace(when, start=hour + timedelta(minutes=59 if now.hour == 23 else 60))
    return _coming(when, now)


def changed(old: Schedule, phrase: str, now: datetime) -> Schedule:
    """What the phrase does not say stays as it was: the day, the time, the repeat and its end."""
    try:
        return _changed(old, phrase.strip(), now)
    except BadArguments:
        if old.rule and _UNTIL.search(phrase):
            raise _end_or_pause(old) from None
        if not (destination := _DESTINATION.search(phrase)):
            raise
        return changed(old, destination[1], now)


def _changed(old: Schedule, phrase: str, now: datetime) -> Schedule:
    if not old.due:
        return read_schedule(phrase, now)
    due = old.due.astimezone(now.tzinfo)
    if not old.rule and due > now:  # Of one that is still to come, "an hour" and "the next day" count from its time.
        with suppress(ValueError, OverflowError):
            distance = parts_of("by " + re.sub(r"^(?:\+|for )", "", phrase).replace("the next ", "1 "))
            if distance.says_only("shift"):
                return _with_parts(old, due, distance, now)
    with suppress(ValueError, OverflowError):
        return _with_parts(old, due, parts_of(f"at {phrase}" if phrase.isdigit() else phrase), now)
    return read_schedule(phrase, now, due.time())


def _around(phrase: str, event: When, now: datetime) -> Schedule:
    """Where a phrase such as "two days before" falls, counted from an event's start."""
    try:
        parts = parts_of(phrase) if phrase.strip() else Parts()
        if not parts.says_only("shift", "from_now", *TIME_OF_DAY):
            raise ValueError
        shift = parts.shift or Shift()
        if parts.from_now:  # A bare "two days" is a lead.
            shift = Shift(-abs(shift.months), -abs(shift.days), -abs(shift.workdays), -abs(shift.elapsed))
        clock = event.start.time() if event.timed or shift.elapsed else _USUAL_TIME
        day = datetime.combine(shift.from_day(event.day), time(), now.tzinfo)
        return _once(shift.after(day + (parts.times_of_day() or [since_midnight(clock)])[0]), now)
    except (ValueError, OverflowError):
        raise BadArguments(say("reminders.how_long_before", phrase=phrase)) from None


def _with_parts(old: Schedule, due: datetime, parts: Parts, now: datetime) -> Schedule:
    if old.rule and parts.lasts and not parts.lasts.elapsed and parts.says_only("lasts"):
        raise _end_or_pause(old)
    clock = _clock(parts, due)
    if parts.shift and parts.says_only("shift", *TIME_OF_DAY):
        start = parts.shift.after(datetime.combine(parts.shift.from_day(due.date()), clock, now.tzinfo))
        if not old.rule and _has_passed(start, now) and start > due:  # "An hour later", of one long overdue.
            start = placed(parts, now, due.time()).start
        return _moved(old, due, start, now)
    if parts.says_only("hour", "minute", "half", "daypart"):
        start = datetime.combine(due.date(), clock, now.tzinfo)
        if not old.rule and _has_passed(start, now):
            start = placed(parts, now).start
        return _moved(old, due, start, now)
    if parts.hour is not None and not (parts.zone or parts.daypart or parts.half):
        parts = structs.replace(parts, hour=clock.hour, minute=clock.minute, half="24")
    if parts.weeks_ahead is not None and parts.says_only("weeks_ahead", *TIME_OF_DAY):
        parts = structs.replace(parts, weekdays=(due.weekday(),))
    if every := _unit_named(old.rule, parts):
        parts = structs.replace(parts, every=every, interval=int(repeats.fields_of(old.rule).get("INTERVAL", 1)))
    when = placed(parts, now, _usual_clock(old, due))
    if not when.rule:
        return structs.replace(old, due=_coming(when, now).due)
    new = _coming(when, now)
    if "COUNT" in old.rule and "COUNT" not in new.rule:
        *_, last = old.coming(now.tzinfo)
        return _ending(new, datetime.combine(last.date(), time.max, now.tzinfo), now)
    return new


def _end_or_pause(old: Schedule) -> BadArguments:
    """Of a repeat, "until Friday" and "for a week" may mean either, and the wrong one would silence it."""
    return BadArguments(say("reminders.end_or_pause", rule=spell_rule(old.rule)))


def _unit_named(rule: str, parts: Parts) -> str:
    """A weekday moves every time of a weekly repeat, and a day of the month every time of a monthly one."""
    fields = repeats.fields_of(rule) if rule else {}
    if fields.get("FREQ") == "WEEKLY" and "," not in fields["BYDAY"] and parts.says_only("weekdays", *TIME_OF_DAY):
        return "week"
    return "month" if fields.get("FREQ") == "MONTHLY" and parts.says_only("day", *TIME_OF_DAY) else ""


def _moved(old: Schedule, due: datetime, start: datetime, now: datetime) -> Schedule:
    """Another time on the same day holds for the whole of a repeat. Another day holds for its next time only."""
    if not old.first or start.date() != due.date():
        return structs.replace(old, due=_once(start, now).due)
    if repeats.elapsed_seconds(old.rule):
        first = (old.first.replace(tzinfo=now.tzinfo) + (start - due)).replace(tzinfo=None)
    else:
        first = datetime.combine(old.first.date(), start.time())
    new = Schedule(start, old.rule, first)
    return structs.replace(new, due=new.following(now) or _once(start, now).due) if _has_passed(start, now) else new


def _clock(parts: Parts, due: datetime) -> time:
    """The time of day that the parts name. An hour that could be in either half is the one nearer to the old time."""
    if not (times := parts.times_of_day()):
        return due.time()
    if parts.hour is not None and not (parts.half or parts.daypart):
        old, early = since_midnight(due.time()), timedelta(hours=parts.hour % 12, minutes=parts.minute)
        times = [early + timedelta(hours=12)]
        if early >= timedelta(hours=FIRST_WAKING_HOUR) or abs(early - old) <= _A_SMALL_MOVE:
            times = [min(early, times[0], key=lambda each: abs(each - old))]
    return (datetime.min + timedelta(1) + times[0]).time()


def _usual_clock(old: Schedule, due: datetime) -> time:
    return (old.first if old.first and not repeats.elapsed_seconds(old.rule) else due).time()


def _ending(schedule: Schedule, end: datetime, now: datetime) -> Schedule:
    assert schedule.first and schedule.due
    if end < schedule.due:
        raise unreadable(spell_moment(end))
    return structs.replace(schedule, rule=repeats.ending(schedule.rule, schedule.first.replace(tzinfo=now.tzinfo), end))


def _once(start: datetime, now: datetime) -> Schedule:
    return _coming(When(start, True, start.date()), now)


def _coming(when: When, now: datetime) -> Schedule:
    if when.last_day != when.day:
        raise BadArguments(say("reminders.which_day", first=spell_day(when.day), last=spell_day(when.last_day)))
    start = datetime.fromtimestamp(when.start.timestamp(), now.tzinfo)
    schedule = Schedule(start, when.rule, when.start.replace(tzinfo=None) if when.rule else None)
    if not (due := schedule.following(now) if _has_passed(start, now) else start):
        raise BadArguments(say("reminders.past", when=spell_moment(start)))
    return structs.replace(schedule, due=due)


def _has_passed(moment: datetime, now: datetime) -> bool:
    return moment.timestamp() <= now.timestamp() - _JUST_NOW.total_seconds()


def leading(calendars: list[reading.Calendar], event: str, phrase: str, now: datetime) -> tuple[Schedule, str]:
    """The schedule, and a sentence that says when the event is."""
    if not (when := _in_calendars(calendars, event, now) or _in_memory(event, now) or _in_its_name(event, now)):
        raise BadArguments(say("reminders.no_event", event=event))
    date = say("reminders.event_is", event=event, when=spell_moment(when.start) if when.timed else spell_day(when.day))
    try:
        return _around(phrase, when, now), date
    except BadArguments as error:
        raise BadArguments(f"{date} {error}") from None


def _in_calendars(calendars: list[reading.Calendar], event: str, now: datetime) -> When | None:
    found = reading.about(calendars, event, now.date(), now.date() + _SEARCHED, now.tzinfo)
    return next((When(each.start, not each.all_day, each.last_day) for each in found.events if each.start > now), None)


def _in_memory(event: str, now: datetime) -> When | None:
    from assistant.features.memory.recall import facts_with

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

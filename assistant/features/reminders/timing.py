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
from assistant.text.dates.parts import TIME_OF_DAY, Parts, Shift, since_midnight
from assistant.text.dates.reading import LONGEST_PHRASE, When, date_in, placed, read_when, unreadable
from assistant.text.dates.written_out import spell_day, spell_moment, spell_rule

_USUAL_TIME = time(9)
_JUST_NOW = timedelta(minutes=1)
_A_SMALL_MOVE = timedelta(hours=3)
_EVENING = timedelta(hours=18)
_UNTIL = re.compile(r"(?i)\b(?:until|till?|through|ending)\b|直到|止|结束")
_DESTINATION = re.compile(r"(?i)(?:\b(?:to|until|till?) |[到成为])(.{1,100})$")  # As in "from 3 to 4", 改到四点.
_SEARCHED = timedelta(2 * 366)
# These say a time by way of the old one, so the grammar, which knows only the present, cannot read them as they are.
_AGAINST_THE_OLD = (
    (r",? (?:instead of|rather than|not) .*", ""),
    (r"(?:on )?(?:the )?(?:same|that) day|\bthat\b|当天|同一天", ""),
    (r"the (?:next|following) (day|week)", r"1 \1 later"),
    (r"第二天|^后一天|次日", " 1 day later "),
    (r"^(?:\+|back (?:by )?)(.+)|(.+) back$", r"later by \1\2"),
    (r"^(?:-|forward (?:by )?)(.+)|(.+) forward$", r"earlier by \1\2"),
    (r"^\d+(?:\.\d\d)?$", r"at \g<0>"),
)


def read_schedule(phrase: str, now: datetime) -> Schedule:
    """Raises `BadArguments` for a period, or a time that has passed."""
    when = read_when(phrase, now, usual_time=_USUAL_TIME)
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
    due, words = old.due.astimezone(now.tzinfo), phrase.lower()
    for pattern, standard in _AGAINST_THE_OLD:
        words = re.sub(pattern, standard, words).strip()
    if not old.rule and due > now:  # Of one that is still to come, "an hour" counts from its time.
        with suppress(ValueError, OverflowError):
            distance = parts_of(f"by {words.removeprefix('for ')}")
            if distance.says_only("shift"):
                return _with_parts(old, due, distance, now)
    with suppress(ValueError, OverflowError):
        return _with_parts(old, due, parts_of(words), now)
    try:
        when = read_when(phrase, now, usual_time=due.time())
    except BadArguments:
        raise BadArguments(say("reminders.to_when", phrase=phrase[:LONGEST_PHRASE])) from None
    return _coming(when, now)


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
    except ValueError, OverflowError:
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
    if parts.hour is not None and not (parts.zone or parts.daypart or parts.half or parts.year):
        parts = structs.replace(parts, hour=clock.hour, minute=clock.minute, half="24")
    parts = _on_the_same_day(parts, due)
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


def _on_the_same_day(parts: Parts, due: datetime) -> Parts:
    """A week, month or year with no day in it, as in "next week" and "monthly", takes the old one."""
    if not parts.says_only("weeks_ahead", "months_ahead", "every", "interval", "lasts", "times", *TIME_OF_DAY):
        return parts
    if parts.weeks_ahead is not None or parts.every == "week":
        return structs.replace(parts, weekdays=(due.weekday(),))
    if parts.months_ahead is not None or parts.every in ("month", "year"):
        return structs.replace(parts, day=due.day, month=due.month if parts.every == "year" else None)
    return parts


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
    """The time of day that the parts name.

    An hour that could be in either half is the one close to the old time. Failing that it is read as usual, except that
    an evening stays an evening.
    """
    if not (times := parts.times_of_day()):
        return due.time()
    if parts.hour is not None and not (parts.half or parts.daypart):
        old, early = since_midnight(due.time()), timedelta(hours=parts.hour % 12, minutes=parts.minute)
        late = early + timedelta(hours=12)
        close = [each for each in (early, late) if abs(each - old) <= _A_SMALL_MOVE]
        times = close or ([late] if old >= _EVENING else times)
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
    with suppress(ValueError, OverflowError):
        if (parts := parts_of(phrase)).days_ahead is not None or parts.month:  # It needs nothing to count from.
            return read_schedule(phrase, now), ""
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

    dates = filter(None, (date_in(fact.text, now) for fact in facts_with(event)))
    return next((when for when in dates if when.day >= now.date()), None)


def _in_its_name(event: str, now: datetime) -> When | None:
    """As with "Christmas"."""
    with suppress(BadArguments):
        when = read_when(event, now)
        return when if when.day == when.last_day else None
    return None

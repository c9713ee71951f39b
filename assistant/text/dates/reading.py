"""From a phrase to its place on the calendar: a moment, a day or a period."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta
from msgspec import Struct, structs

from assistant.errors import BadArguments
from assistant.phrases import say
from assistant.text.dates.grammar import parts_of
from assistant.text.dates.names import HOLIDAYS, lunar_day
from assistant.text.dates.parts import TIME_OF_DAY, Parts, Period, Shift, Unreadable, since_midnight
from assistant.text.dates.repeats import ending, rule_for
from assistant.text.dates.spelling import Rewording
from assistant.text.dates.written_out import spell_period

LONGEST_PHRASE = 200
_YEARS_SEARCHED = 9  # Far enough for any 29 February.
RANGE = re.compile(r" (?:to|till?|until|through|and|-) |[到至和~–—]|(?<=\d)-(?=\d\d?(?:[^-\d]|$))(?<!-\d-)(?<!-\d\d-)")
_UNTIL = re.compile(
    r"(?i)(?:\b(?:until|till?|through|thru|(?:up )?to|ending)\b|一?直到|截止到?|[到至])"
    r"(.+?)(?:为?止|结束|(?=every|每|$))"
)
_REPEAT = ("every", "interval", "lasts", "times")

_TOKEN = re.compile(r"[A-Za-z\d]+(?:[-:./'’][A-Za-z\d]+)*|\S")
_MOST_TOKENS = 10
_HOUR, _DAY = timedelta(hours=1), timedelta(1)
_LONGEST = timedelta(400)
_HOURS_OF = {"dawn": (4, 7), "morning": (6, 12), "noon": (12, 14), "afternoon": (12, 18), "evening": (18, 22)}
_HOURS_OF |= {"night": (18, 24), "midnight": (23, 25)}
_REWORDINGS: tuple[Rewording, ...] = (
    (r"\bbetween\b", "from"),
    (r"\b(?:(?:the )?rest of|later(?= t)|all day|during|sometime)\b|全天|一?整天", ""),
    (r"^(?:upcoming|soon|the week ahead)$", "next 7 days"),
    (r"^(?:for )?the (week|month|year)$", r"this \1"),
    (r"^(?:in )?(?:the )?next hour$", "now"),
    (r"^(?:in )?(?:the )?next (?=\w+ (?:hours|minutes))", "now for "),
    (r"(?<=day) ([ap])m$", lambda found: " morning" if found[1] == "a" else " afternoon"),
    (r"(\d{4}-\d\d-\d\d)t(?=\d\d:\d\d(?::00)?(?: |$))", r"\1 "),
    (r"(.*(?:\d|[点半分]|中午))[以之]?后$", r"after \1"),
    (r"(.*(?:\d|[点半分]|中午))[以之]?前$", r"before \1"),
)

Days = list[date]


class When(Struct, frozen=True):
    start: datetime
    """In the zone of `now`."""
    timed: bool
    """The phrase gave a time of day."""
    last_day: date
    """Later than the start's for a period, such as "this weekend" or "3 to 7 March"."""
    rule: str = ""
    """An RRULE if it repeats; `start` is then the first time, as it was said, even if daylight saving skips it."""

    @property
    def day(self) -> date:
        return self.start.date()


def read_when(phrase: str, now: datetime, *, usual_time: time | None = None, back: bool = False) -> When:
    """The next time that fits the phrase, or with `back` the latest. One that names a past time gives that time.

    `now` carries the zone. A day with no time starts at `usual_time`, or else at midnight and counts until it is over.
    Raises `BadArguments`, with a question for the user, rather than guess.
    """
    if len(phrase) <= LONGEST_PHRASE:
        for read in (_timestamp, _single, _repeat_until, _range):
            with suppress(ValueError, OverflowError):
                return read(phrase.strip(), now, usual_time, back)
    raise unreadable(phrase)


def unreadable(phrase: str) -> BadArguments:
    return BadArguments(say("dates.unreadable", phrase=phrase[:LONGEST_PHRASE]))


def _until(phrase: str, start: datetime, now: datetime) -> tuple[str, datetime]:
    """The rest of a phrase that has "until Friday" in it, and the last moment of something that begins at `start`."""
    if not (found := [*_UNTIL.finditer(phrase)]):
        raise Unreadable
    parts = parts_of(found[-1][1])
    end = placed(parts, now if parts.days_ahead is not None or parts.from_now else start)
    rest = phrase.replace(found[-1][0], " ").strip(" ,，")
    return rest, end.start if end.timed else datetime.combine(end.last_day, time.max, now.tzinfo)


def _repeat_until(phrase: str, now: datetime, usual_time: time | None, back: bool) -> When:
    rest, _ = _until(phrase, now, now)
    when = _single(rest, now, usual_time, back)
    if not when.rule:
        raise Unreadable
    _, end = _until(phrase, when.start, now)
    if not when.timed and end.time() != time.max:  # In "every day until Friday at 8", the time is every day's.
        when = _single(f"{rest} at {end:%I:%M %p}", now, usual_time, back)
    return structs.replace(when, rule=ending(when.rule, when.start, end))


def _timestamp(phrase: str, now: datetime, usual_time: time | None, back: bool) -> When:
    if not re.match(r"\d{4}-\d\d-\d\d[Tt ]\d\d:", phrase):
        raise Unreadable
    given = datetime.fromisoformat(phrase.upper())
    start = _on_the_clock(given.replace(tzinfo=given.tzinfo or now.tzinfo), now)
    return When(start, True, start.date())


def _range(phrase: str, now: datetime, usual_time: time | None, back: bool) -> When:
    opening, closing = RANGE.split(phrase)
    # A bare number at either end is a day in the other end's month.
    if bare := re.fullmatch(r"(?:from |the )*(\d\d?)(?:st|nd|rd|th)?", opening.strip().lower()):
        end = _single(closing, now, usual_time, back)
        first = _single(f"{bare[1]}th", end.start, usual_time, True)
    else:
        first = _single(opening, now, usual_time, back)
        closing = re.sub(r"^\s*(\d\d?)\b(?![-/:.])(?! [A-Za-z])", r"\1th", closing)
        end = _single(closing, now if parts_of(closing).days_ahead is not None else first.start, None, False)
    if first.rule or end.rule or end.timed or end.last_day <= first.day:
        raise Unreadable
    return structs.replace(first, last_day=end.last_day)


def _single(phrase: str, now: datetime, usual_time: time | None, back: bool) -> When:
    return placed(parts_of(phrase), now, usual_time, back)


def placed(parts: Parts, now: datetime, usual_time: time | None = None, back: bool = False) -> When:
    """As `read_when`, for a phrase that has been taken apart. Raises ValueError or OverflowError."""
    if parts.says_only("lasts"):  # As in snoozing "for two hours".
        parts = Parts(shift=parts.lasts, from_now=True)
    if parts.every and parts.length:
        parts = structs.replace(parts, length=0, lasts=Shift(days=parts.length))
    if parts.says_only("direction", "within", "zone") or parts.says_only("direction", "edge"):
        raise Unreadable
    if not parts.every and (parts.lasts or parts.times is not None):
        raise Unreadable
    step = -1 if parts.direction == "last" or (back and not parts.direction) else 1
    there = now.astimezone(ZoneInfo(parts.zone)) if parts.zone else now
    fitting = None
    for fitting in _readings(parts, there, usual_time, step):
        if _is_in_reach(fitting, parts, there, step):
            break
    if fitting is None:
        raise Unreadable
    if parts.every:
        return structs.replace(fitting, rule=rule_for(parts, fitting.start))
    start = _on_the_clock(fitting.start, now)
    return When(start, fitting.timed, start.date() + (fitting.last_day - fitting.day))


def _is_in_reach(when: When, parts: Parts, now: datetime, step: int) -> bool:
    today = now.date()
    if step < 0:
        return when.last_day < today if parts.direction else when.day <= today
    if parts.direction:
        return when.day > today
    # Today's weekday means next week's once its time has passed. Today's date never means next year's.
    by_the_clock = when.timed or (when.start.time() != time() and not parts.day and when.last_day == when.day)
    if parts.every or (by_the_clock and not (parts.month or parts.holiday)):
        return when.start.timestamp() >= now.timestamp()
    return when.last_day >= today


def _readings(parts: Parts, now: datetime, usual_time: time | None, step: int) -> Iterator[When]:
    """All that the parts could mean, likeliest first."""
    shift, times = parts.shift or Shift(), parts.times_of_day()
    if parts.every in ("minute", "hour") and not times:
        shift = Shift(elapsed=timedelta(**{f"{parts.every}s": parts.interval}))
    if not times and (shift.elapsed or parts.shift == Shift()):
        if parts.days_ahead or not parts.says_only("shift", "from_now", "days_ahead", *_REPEAT):
            raise Unreadable
        start = shift.after(datetime.combine(shift.from_day(now.date()), now.timetz().replace(microsecond=0)))
        yield When(start, True, start.date())
        return
    for first, last in _days(parts, now.date(), step):
        for clock in times:
            start = shift.after(datetime.combine(first, time(), now.tzinfo) + clock)
            yield When(start, True, start.date() + (last - first))
        if not times:
            yield When(datetime.combine(first, usual_time or time(), now.tzinfo), False, last)


def _days(parts: Parts, today: date, step: int) -> Iterator[tuple[date, date]]:
    shift = parts.shift or Shift()
    if parts.from_now and parts.weekdays:
        # "Monday in two weeks" is in that week; after any other distance it is the next Monday.
        whole_weeks = shift.days and shift.days % 7 == 0
        today, shift = shift.from_day(today), Shift()
        parts = structs.replace(parts, weeks_ahead=int(not whole_weeks and parts.weekdays[0] < today.weekday()))
    found: Iterable[Days] = _candidates(parts, today, step)
    if shift != Shift():
        # A distance is counted from the coming Monday or Christmas, and from today where no day is named.
        found = list(found)
        found = [days for days in found if (days[0] - today).days * step >= 0] or found
        found = found[:1] if shift.from_day(today) > today else found
    for days in found:
        if (days[0] >= today or parts.year) and parts.weekdays and days[0].weekday() not in parts.weekdays:
            raise Unreadable
        first = shift.from_day(days[0])
        yield first, first + (timedelta(parts.length - 1) if parts.length else days[-1] - days[0])
        if first < days[0] == today:
            return


def _on_the_clock(moment: datetime, now: datetime) -> datetime:
    """In the zone of `now`. A time that daylight saving skips becomes the one that the clock then shows."""
    return datetime.fromtimestamp(moment.timestamp(), now.tzinfo)


def _candidates(parts: Parts, today: date, step: int) -> Iterator[Days]:
    """Each candidate is one day or a run of days. `step` is 1 to look ahead and -1 to look back."""
    for period in _periods(parts, today, step):
        yield from _narrowed(parts, period)[::step]


def _periods(parts: Parts, today: date, step: int) -> Iterator[Days]:
    """The smallest kind of period that the parts speak of."""
    year = parts.year if parts.years_ahead is None else today.year + parts.years_ahead
    years = [year] if year is not None else range(today.year, today.year + step * _YEARS_SEARCHED, step)
    monday = today - timedelta(today.weekday())
    in_a_month = (
        parts.month
        or parts.day is not None
        or parts.nth
        or parts.within == "month"
        or (parts.edge and parts.every == "month")
    )
    if parts.days_ahead is not None:
        yield [today + timedelta(parts.days_ahead)]
    elif parts.holiday:
        yield from ([HOLIDAYS[parts.holiday](each)] for each in years)
    elif parts.lunar:
        if not (parts.month and parts.day):
            raise Unreadable
        # The lunar year runs on into the next solar one.
        years = years if year is not None or step < 0 else [today.year - 1, *years]
        yield from ([day] for each in years if (day := lunar_day(each, parts.month, parts.day)))
    elif parts.weeks_ahead is not None:
        yield _run(monday + timedelta(weeks=parts.weeks_ahead), relativedelta(weeks=1))
    elif parts.months_ahead is not None:
        yield _run(today + relativedelta(months=parts.months_ahead, day=1), relativedelta(months=1))
    elif parts.month:
        yield from (_run(date(each, parts.month, 1), relativedelta(months=1)) for each in years)
    elif year is not None or parts.within == "year":
        if in_a_month or parts.weekdays or parts.weekend:
            raise Unreadable
        yield _run(date(years[0], 1, 1), relativedelta(years=1))
    elif in_a_month:
        for months in range(0, step * 15, step):
            yield _run(today + relativedelta(months=months, day=1), relativedelta(months=1))
    elif parts.weekdays or parts.weekend or parts.within == "week":
        # "Next Friday" is the Friday of next week.
        for weeks in [1] if parts.direction == "next" else [0, step]:
            yield _run(monday + timedelta(weeks=weeks), relativedelta(weeks=1))
    else:
        gap = {"week": relativedelta(weeks=1), "month": relativedelta(months=1), "year": relativedelta(years=1)}
        yield from ([today], [today + gap.get(parts.every, relativedelta(days=step))])


def _narrowed(parts: Parts, period: Days) -> list[Days]:
    days = period
    if not parts.lunar:
        days = [day for day in days if parts.day in (None, day.day) and parts.month in (None, day.month)]
    # Beside a full date a weekday is only a check, which must not push the date into another year.
    if parts.weekdays and not (parts.holiday or (parts.month and parts.day)):
        days = [day for day in days if day.weekday() in parts.weekdays]
        if len(period) > 7 and not (parts.nth or parts.day or parts.every):
            raise Unreadable
        if parts.nth:
            days = days[-1:] if parts.nth < 0 else days[parts.nth - 1 : parts.nth]
        return [[day] for day in days]
    if parts.nth:
        days = days[-7:] if parts.nth < 0 else days[7 * (parts.nth - 1) : 7 * parts.nth]
    if parts.weekend:
        if len(days) != 7:
            raise Unreadable
        days = [day for day in days if day.weekday() >= 5]
    if parts.edge and len(days) > 1:
        days = [days[{"start": 0, "middle": (len(days) - 1) // 2, "end": -1}[parts.edge]]]
    return [days] if days else []


def _run(first: date, length: relativedelta) -> Days:
    return [first + timedelta(days) for days in range((first + length - first).days)]


def date_in(text: str, now: datetime) -> When | None:
    """The first day that the text gives with its month. One of years ago, as of a birth, stands for its anniversary."""
    tokens = list(_TOKEN.finditer(text[:LONGEST_PHRASE]))
    for at, first in enumerate(tokens):
        for last in reversed(tokens[at : at + _MOST_TOKENS]):
            phrase = text[first.start() : last.end()]
            with suppress(ValueError, OverflowError, BadArguments):
                parts = parts_of(RANGE.split(phrase)[-1])  # In "3 to 7 March", the month is at the end.
                if not (parts.month and parts.day):
                    continue
                when = read_when(phrase, now)
                if when.day.year < now.year - 1:
                    return placed(structs.replace(parts, year=None, weekdays=()), now)
                return when
    return None


def read_period(phrase: str, now: datetime) -> Period:
    """For "next week", "Thursday afternoon" or "tomorrow from 2 to 4". A single time stands for an hour."""
    if len(phrase) > LONGEST_PHRASE:
        raise unreadable(phrase)
    period = _period(phrase, now)
    if period.last_day - period.first_day > _LONGEST or not 1900 < period.last_day.year < 9000:
        raise BadArguments(say("dates.too_long", period=spell_period(period)))
    return period


def _period(phrase: str, now: datetime) -> Period:
    words = phrase.strip().lower()
    for pattern, standard in _REWORDINGS:
        words = re.sub(pattern, standard, words).strip()
    for read in (_whole_days, _week_of, _run_of_hours, _open_hours, _hours):
        with suppress(ValueError, OverflowError, BadArguments):
            return read(words, now)
    when = read_when(phrase, now)
    if when.rule:
        raise unreadable(phrase)
    start = since_midnight(when.start.time())
    return Period(when.day, when.last_day, (start, start + _HOUR))


def _whole_days(phrase: str, now: datetime) -> Period:
    when = read_when(phrase, now)
    if when.timed or when.rule:
        raise Unreadable
    return Period(when.day, when.last_day)


def _week_of(phrase: str, now: datetime) -> Period:
    _, named = phrase.split("week of")
    monday = (day := read_when(named, now).day) - timedelta(day.weekday())
    return Period(monday, monday + timedelta(6))


def _run_of_hours(phrase: str, now: datetime) -> Period:
    opening, closing = map(_with_hour, re.split(rf"{RANGE.pattern}|(?<=[\dm])-(?=\d\d?:)", phrase))
    if opening.hour is None or closing.hour is None:
        raise Unreadable
    start, end = opening.times_of_day()[0], timedelta(hours=closing.hour % 12, minutes=closing.minute)
    if closing.half or closing.daypart:
        end = closing.times_of_day()[0]
    while end <= start:
        end += _DAY if closing.half or closing.daypart else _DAY / 2
    dated = [each for each in (opening, closing) if not each.says_only(*TIME_OF_DAY)] or [opening]
    first, last = (_hours_on(each, start, end, now) for each in (dated[0], dated[-1]))
    return first if last.last_day <= first.last_day else Period(first.first_day, last.last_day)


def _open_hours(phrase: str, now: datetime) -> Period:
    day, side, rest = re.split(r"(?:^| )(after|before) (?!tomorrow|yesterday)", phrase)
    parts = parts_of(f"{day} at {rest}")
    edge, *_ = parts.times_of_day()
    return _hours_on(parts, edge, _DAY, now) if side == "after" else _hours_on(parts, timedelta(), edge, now)


def _hours(phrase: str, now: datetime) -> Period:
    parts = parts_of(phrase)
    if parts.hour is None and parts.daypart:
        first, last = _HOURS_OF[parts.daypart]
        return _hours_on(parts, first * _HOUR, last * _HOUR, now)
    if not (parts.lasts and parts.lasts == Shift(elapsed=parts.lasts.elapsed)):
        raise Unreadable
    when = placed(structs.replace(parts, lasts=None), now)
    if not when.timed:
        raise Unreadable
    start = since_midnight(when.start.time())
    return Period(when.day, when.day, (start, start + parts.lasts.elapsed))


def _with_hour(phrase: str) -> Parts:
    """In a run of hours, a bare number is one."""
    return parts_of(re.sub(r"(?<![\w:.])\d\d?(?=$| on | tomorrow| today)", r"at \g<0>", phrase.strip()))


def _hours_on(parts: Parts, start: timedelta, end: timedelta, now: datetime) -> Period:
    if parts.zone or parts.every or not start < end:
        raise Unreadable
    days = structs.replace(parts, hour=None, minute=0, half="", daypart="")
    when = placed(Parts(days_ahead=0) if days == Parts() else days, now)
    return Period(when.day, when.last_day, (start, end))

"""What a phrase says, before it is placed on the calendar."""

from datetime import date, datetime, time, timedelta, tzinfo
from typing import Literal

from msgspec import Struct

_USUAL_HOURS = {"dawn": 6, "morning": 9, "noon": 12, "afternoon": 15, "evening": 19, "night": 21, "midnight": 24}
FIRST_WAKING_HOUR = 7
TIME_OF_DAY = ("hour", "minute", "half", "daypart", "zone")


class Unreadable(ValueError):
    """The words name no time, or contradict each other."""


class Shift(Struct, frozen=True):
    """A distance. Days and months move along the calendar; `elapsed` is time that passes."""

    months: int = 0
    days: int = 0
    workdays: int = 0
    elapsed: timedelta = timedelta()

    def from_day(self, day: date) -> date:
        from dateutil.relativedelta import relativedelta

        day += relativedelta(months=self.months, days=self.days)
        step = timedelta(1 if self.workdays > 0 else -1)
        weeks, rest = divmod(abs(self.workdays) - 1, 5) if self.workdays else (0, -1)
        for _ in range(rest + 1):
            day += step
            while day.weekday() >= 5:
                day += step
        return day + 7 * weeks * step

    def after(self, moment: datetime) -> datetime:
        """Adding to a datetime would move its wall clock, which is an hour out across a change of daylight saving."""
        if not self.elapsed:
            return moment
        return datetime.fromtimestamp(moment.timestamp() + self.elapsed.total_seconds(), moment.tzinfo)


class Period(Struct, frozen=True):
    """Whole days, or the same hours on each of them."""

    first_day: date
    last_day: date
    hours: tuple[timedelta, timedelta] | None = None
    """On the wall clock, from the midnight that starts a day."""

    def stretches(self, zone: tzinfo | None) -> list[tuple[datetime, datetime]]:
        """Its start and end on each day."""
        start, end = self.hours or (timedelta(), timedelta(1))
        first = datetime.combine(self.first_day, time(), zone)
        days = (first + timedelta(each) for each in range((self.last_day - self.first_day).days + 1))
        return [(day + start, day + end) for day in days]


class Parts(Struct, frozen=True):
    year: int | None = None
    month: int | None = None
    day: int | None = None
    weekdays: tuple[int, ...] = ()
    """Monday is 0."""
    weekend: bool = False
    nth: int | None = None
    """Which such weekday, or else which week, of the month; -1 is the last."""
    holiday: str = ""
    lunar: bool = False
    edge: Literal["", "start", "middle", "end"] = ""
    within: str = ""
    """The unit in "the end of the month", which is the present one unless another is named."""

    days_ahead: int | None = None
    weeks_ahead: int | None = None
    months_ahead: int | None = None
    years_ahead: int | None = None
    direction: Literal["", "next", "last"] = ""

    hour: int | None = None
    minute: int = 0
    """Negative for "ten to five"."""
    half: Literal["", "am", "pm", "24"] = ""
    daypart: Literal["", "dawn", "morning", "noon", "afternoon", "evening", "night", "midnight"] = ""
    zone: str = ""

    shift: Shift | None = None
    from_now: bool = False
    """The shift starts now, as in "Monday in two weeks", not at the day named, as in "two weeks from Monday"."""
    length: int = 0
    """In days, as in "the next three days"."""

    every: str = ""
    """A unit, such as "week"."""
    interval: int = 1
    lasts: Shift | None = None
    """How long a repeat goes on, as in "for three weeks"."""
    times: int | None = None

    def says_only(self, *names: str) -> bool:
        return self == Parts(**{name: getattr(self, name) for name in names})

    def times_of_day(self) -> list[timedelta]:
        """Likeliest first, as distances on the wall clock from the midnight that starts the day."""
        hour, daypart = self.hour, self.daypart
        if hour is None:
            if daypart:
                return [timedelta(hours=_USUAL_HOURS[daypart])]
            ends_a_day = self.within == "day" or self.days_ahead is not None or self.weekdays or self.day
            return [timedelta(hours=23, minutes=59)] if self.edge == "end" and ends_a_day else []
        early = hour % 12
        may_be_today = self.days_ahead == 0 or self.says_only(*TIME_OF_DAY)
        if daypart in ("night", "midnight") and early < 6 and hour <= 12 and self.half != "pm":
            # The small hours of a night fall on the next date, unless that night is already under way.
            hours = [early, early + 24] if may_be_today else [early + 24]
        elif self.half == "24" and not (0 < hour < 12 and daypart in ("afternoon", "evening", "night")):
            hours = [hour]
        elif self.half in ("am", "pm"):
            hours = [early + 12 if self.half == "pm" else early]
        elif daypart == "morning" and hour == 12:
            hours = [12]
        elif daypart:
            hours = [early if daypart in ("dawn", "morning") or (daypart == "noon" and early > 9) else early + 12]
        elif early < FIRST_WAKING_HOUR:
            hours = [early + 12]
        else:
            hours = [early, early + 12] if may_be_today else [early]
        return [timedelta(hours=each, minutes=self.minute) for each in hours]


def since_midnight(clock: time) -> timedelta:
    return datetime.combine(datetime.min, clock) - datetime.min

"""What a phrase says, before it is placed on the calendar."""

from datetime import date, datetime, timedelta
from typing import Literal

from dateutil.relativedelta import relativedelta
from msgspec import Struct


class Unreadable(ValueError):
    """The words name no time, or contradict each other."""


class Shift(Struct, frozen=True):
    """A distance. Days and months move along the calendar; `elapsed` is time that passes."""

    months: int = 0
    days: int = 0
    workdays: int = 0
    elapsed: timedelta = timedelta()

    def from_day(self, day: date) -> date:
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
        return datetime.fromtimestamp(moment.timestamp() + self.elapsed.total_seconds(), moment.tzinfo)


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

    def says_only(self, *names: str) -> bool:
        return self == Parts(**{name: getattr(self, name) for name in names})

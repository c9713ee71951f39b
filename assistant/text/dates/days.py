"""The days that a phrase's parts could mean, nearest first."""

from collections.abc import Iterator
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from assistant.text.dates.holidays import HOLIDAYS, lunar_day
from assistant.text.dates.parts import Parts, Unreadable

_YEARS_SEARCHED = 9  # Far enough for any 29 February.

Days = list[date]


def candidates(parts: Parts, today: date, step: int) -> Iterator[Days]:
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

"""Dates written out in full, in the user's language."""

from datetime import date, datetime

from assistant.phrases import say
from assistant.text.dates.parts import Period
from assistant.text.dates.repeats import FREQUENCIES, WEEKDAY_CODES, fields_of, with_fields


def spell_day(day: date, *, year: bool = True) -> str:
    names = {"weekday": _weekday(day.weekday()), "month": _month(day.month)}
    return say("dates.day" if year else "dates.day_without_year", day=day.day, year=day.year, **names)


def spell_moment(moment: datetime) -> str:
    return say("dates.moment", day=spell_day(moment), time=f"{moment:%H:%M}")


def spell_period(period: Period) -> str:
    days = spell_day(period.first_day)
    if period.last_day != period.first_day:
        days = say("dates.days", first=spell_day(period.first_day, year=False), last=spell_day(period.last_day))
    if not period.hours:
        return days
    first, last = (f"{datetime.min + each:%H:%M}" for each in period.hours)
    return say("dates.hours", days=days, first=first, last=last)


def spell_rule(rule: str) -> str:
    """How it repeats, leaving out when it ends."""
    if with_fields(rule, COUNT=None) == "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR":
        return say("dates.every_weekday")
    fields = fields_of(rule)
    unit = say("dates.units").split()[list(FREQUENCIES.values()).index(fields["FREQ"])]
    every = (
        say("dates.every_few", count=fields["INTERVAL"], unit=unit)
        if "INTERVAL" in fields
        else say("dates.every", unit=unit)
    )
    if codes := fields.get("BYDAY"):
        days = say("dates.comma").join(_weekday(WEEKDAY_CODES.index(code[-2:])) for code in codes.split(","))
        if nth := codes.split(",")[0][:-2]:
            days = say("dates.nth", nth=say("dates.ranks").split()[int(nth) - 1 if int(nth) > 0 else -1], days=days)
    elif day := fields.get("BYMONTHDAY", "").split(",")[-1]:
        days = say("dates.last_day") if day == "-1" else say("dates.day_of_month", day=day)
    else:
        return every
    if month := fields.get("BYMONTH"):
        days = say("dates.of_month", days=days, month=_month(int(month)))
    return say("dates.on", every=every, days=days)


def _weekday(index: int) -> str:
    return say("dates.weekdays").split()[index]


def _month(number: int) -> str:
    return say("dates.months").split()[number - 1]

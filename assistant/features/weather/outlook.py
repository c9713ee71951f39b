"""Answering a question about the weather from the chosen service."""

import re
from datetime import date, datetime
from functools import partial
from typing import Protocol

from assistant.config.settings import Settings
from assistant.core.messages import Result
from assistant.core.turn import Turn
from assistant.errors import BadArguments, Failure, MissingSetup
from assistant.features.weather import juhe, open_meteo, qweather
from assistant.features.weather.report import Report, describe_day, describe_forecast, describe_typical
from assistant.phrases import say
from assistant.system.http import first_working
from assistant.text.dates.reading import read_period
from assistant.text.dates.written_out import spell_day
from assistant.text.markdown import escaped

_USUAL_DAYS = 3
_LONGEST_PERIOD_DAYS = 92


class Service(Protocol):
    def is_configured(self, settings: Settings) -> bool: ...

    def report(self, settings: Settings, place: str, days: int) -> Report:
        """That many days from today, or as many as the service has."""


SERVICES: dict[str, Service] = {"open_meteo": open_meteo, "qweather": qweather, "juhe": juhe}


def outlook(turn: Turn, place: str, when: str) -> Result:
    settings, now = turn.settings, turn.now()
    if not (place := place or settings.home_city):
        return Result(say("weather.which_city"), status="error", failure="bad_arguments", final=True)
    phrase = _as_a_period(when) or "today"
    asked = read_period(phrase, now)
    if asked.last_day < now.date():
        raise BadArguments(say("weather.past", day=spell_day(asked.last_day)))
    ahead = (asked.last_day - now.date()).days
    if (asked.first_day - now.date()).days >= open_meteo.FORECAST_DAYS:
        return _typical(settings, place, asked.first_day, asked.last_day)
    # It may be yesterday there, so one more day is fetched.
    report = _fetch(turn, place, max(ahead + 2, _USUAL_DAYS))
    today = report.days[0].date if report.days else now.date()
    asked = read_period(phrase, datetime.combine(today, now.timetz()))  # "Tomorrow" is the place's tomorrow.
    days = [day for day in report.days if asked.first_day <= day.date <= asked.last_day]
    current = report.current if asked.first_day == asked.last_day == today else None
    if not (days or current):
        raise Failure(
            say("weather.no_forecast", place=report.place, day=spell_day(asked.first_day), credit=report.credit)
        )
    later = [] if when else report.days[1:_USUAL_DAYS]
    paragraphs = describe_forecast(report.place, current, days, later, today, settings)
    if days and days[-1].date < asked.last_day:
        paragraphs.append(say("weather.ends_early"))
    return _credited(paragraphs, report.credit)


def day_line(settings: Settings, day: date) -> Result:
    """One day at home in one line, from the chosen service alone."""
    if not settings.home_city:
        raise MissingSetup(say("weather.no_home"))
    ahead = max((day - settings.now().date()).days, 0)
    report = SERVICES[settings.weather.service].report(settings, settings.home_city, ahead + 2)
    if not (found := [each for each in report.days if each.date == day]):
        raise Failure(say("weather.no_forecast", place=report.place, day=spell_day(day), credit=report.credit))
    line = say("weather.day", day=report.place, conditions=describe_day(found[0], settings))
    return Result(line, credit=report.credit)


def _as_a_period(when: str) -> str:
    """Of the weather, "5 days" and "the week" mean all the days ahead, and "later" is precise enough."""
    when = re.sub(r"(?i)^(?:for )?(\d+)[ -]?(?:days?|天)$", r"next \1 days", when)
    when = re.sub(r"(?i)^(?:for )?the week$", "next 7 days", when)
    return re.sub(r"(?i)^(?:later(?: on)?|[待等一]会儿?)$", "", when)


def _fetch(turn: Turn, place: str, days: int) -> Report:
    """From the chosen service, and if that fails, from another that is set up."""
    settings, chosen = turn.settings, turn.settings.weather.service
    names: list[str] = [chosen]
    if SERVICES[chosen].is_configured(settings):
        names += [name for name, service in SERVICES.items() if name != chosen and service.is_configured(settings)]
    return first_working(turn, {name: partial(SERVICES[name].report, settings, place, days) for name in names})


def _typical(settings: Settings, place: str, first: date, last: date) -> Result:
    if (last - first).days > _LONGEST_PERIOD_DAYS:
        raise BadArguments(say("weather.too_long"))
    found = open_meteo.locate(settings, place)
    usual = open_meteo.typical(settings, found, first, last)
    return _credited([describe_typical(found.label, usual, first, last, settings)], open_meteo.CREDIT)


def _credited(paragraphs: list[str], credit: str) -> Result:
    text = "\n\n".join((*paragraphs, say("weather.credit", credit=credit)))
    return Result(text, escaped(text), final=True, credit=credit)

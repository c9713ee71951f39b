"""`assistant today`."""

from datetime import date
from typing import Annotated

import typer

from assistant.cli.options import Json
from assistant.config.file import load_settings
from assistant.config.settings import Settings
from assistant.core.hooks import every_hook
from assistant.errors import Failure
from assistant.features.agenda.days import Day, days_of
from assistant.features.calendars import reading
from assistant.features.calendars.events import Event
from assistant.features.reminders.store import local_now
from assistant.phrases import follow_language, say
from assistant.terminal.output import print_json, print_quietly, print_text
from assistant.text.dates.parts import Period
from assistant.text.dates.written_out import spell_day, spell_period

_FORECAST_DAYS = 14

app = typer.Typer()


@app.command()
def today(
    on: Annotated[str, typer.Option("--on", metavar="PHRASE", help="Another day, or a period.")] = "",
    json: Json = False,
) -> None:
    """Show a day's events, reminders, due steps of plans, and the weather at home.

    Example: assistant today --on tomorrow
    """
    settings = load_settings()
    follow_language(on, settings.language)
    now = local_now(settings)
    period = Period(now.date(), now.date())
    if on.strip():
        from assistant.text.dates.reading import read_period

        period = read_period(on, now)
    days, warnings = days_of(period, reading.added(now), now)
    weather, warning = _weather(settings, period.first_day) if len(days) == 1 else ("", "")
    warnings += [warning] if warning else []
    if json:
        print_json(_as_json(days) | {"weather": weather or None, "warnings": warnings})
        return
    blocks = [_block(day) for day in days if day.rows()] or [say("agenda.nothing", period=spell_period(period))]
    print_text("\n\n".join(filter(None, (*blocks, weather))))
    for warning in warnings:
        print_quietly(warning)


def _weather(settings: Settings, day: date) -> tuple[str, str]:
    """The forecast, or else why there is none."""
    for hooks in every_hook():  # The home city may be a remembered one.
        settings = hooks.settings(settings)
    if not (settings.home_city and 0 <= (day - settings.now().date()).days < _FORECAST_DAYS):
        return "", ""
    from assistant.features.weather.outlook import day_line

    try:
        forecast = day_line(settings, day)
    except Failure as failure:
        return "", say("agenda.no_weather", reason=failure)
    return f"{forecast.text}\n{forecast.credit}", ""


def _block(day: Day) -> str:
    from rich.cells import cell_len

    rows = day.rows()
    width = max(cell_len(when) for when, _ in rows)
    return "\n".join(
        (spell_day(day.start), *(f"  {when}{' ' * (width - cell_len(when))}  {what}" for when, what in rows))
    )


def _as_json(days: list[Day]) -> dict[str, object]:
    return {
        "date": days[0].start.date(),
        "events": [_event_as_json(each) for each in dict.fromkeys(each for day in days for each in day.events)],
        "reminders": [
            {"id": each.id, "text": each.text, "due": time.isoformat()} for day in days for each, time in day.reminders
        ],
        "steps": [
            {"plan": each.plan, "goal": each.goal, "text": each.text, "due": each.due}
            for day in days
            for each in day.steps
        ],
    }


def _event_as_json(event: Event) -> dict[str, object]:
    start, end = ((each.date() if event.all_day else each).isoformat() for each in (event.start, event.end))
    return {
        "title": event.title,
        "start": start,
        "end": end,
        "all_day": event.all_day,
        "location": event.location or None,
    }

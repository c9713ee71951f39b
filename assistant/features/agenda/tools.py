"""The tools that say what is on, and when the user is free."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Annotated

from assistant.core.messages import Result
from assistant.core.tool import tool
from assistant.core.turn import Turn
from assistant.phrases import say
from assistant.text.dates.parts import Period
from assistant.text.dates.written_out import spell_day, spell_moment, spell_period
from assistant.text.markdown import escaped

if TYPE_CHECKING:
    from assistant.features.agenda.days import Day

_MOST_LINES = 80
_MOST_MATCHES = 5
_A_YEAR = timedelta(366)


@tool
def agenda(
    turn: Turn,
    when: Annotated[str, "a day or period, in the user's words"] = "",
    about: Annotated[str, "words from one event, to find when it is"] = "",
) -> Result:
    """The calendar's events and the reminders of a period, or when something is."""
    if about.strip():
        return _when_is(turn, about, when)
    period, days, warnings = _days(turn, when)
    lines = [line for day in days if day.rows() for line in ("", spell_day(day.start), *_items(day))]
    lines = lines or [say("agenda.nothing", period=spell_period(period))]
    return _answer(lines, warnings, outside=any(day.outside for day in days))


@tool
def free_time(turn: Turn, when: Annotated[str, "a day, hours or period, in the user's words"]) -> Result:
    """When the calendar leaves the user free."""
    period, days, warnings = _days(turn, when)
    lines = []
    for day in [each for each in days if each.end > turn.now()] or days:
        gaps = say("dates.comma").join(f"{start:%H:%M}–{end:%H:%M}" for start, end in day.free(turn.now()))
        key = "clear" if not any(each.busy for each in day.events) else "free" if gaps else "busy"
        hours = spell_period(Period(day.start.date(), day.start.date(), period.hours))
        lines += ["", say(f"agenda.{key}", period=hours, gaps=gaps), *_items(day)]
    return _answer(lines, warnings, outside=any(day.outside for day in days))


def _days(turn: Turn, when: str) -> "tuple[Period, list[Day], list[str]]":
    from assistant.features.agenda.days import days_of
    from assistant.features.calendars.reading import known_to
    from assistant.features.reminders.delivery import local_now
    from assistant.text.dates.periods import read_period

    now, calendars = local_now(turn.settings), known_to(turn)
    period = read_period(when.strip() or "today", now)
    days, warnings = days_of(period, calendars, now)
    return period, days, warnings if calendars else [say("calendars.none")]


def _when_is(turn: Turn, about: str, when: str) -> Result:
    """Its coming times; or else what is remembered of it; or else its last time."""
    from assistant.features.calendars import reading
    from assistant.features.memory.recall import facts_with
    from assistant.features.reminders import actions, delivery
    from assistant.text.dates.periods import read_period

    now, calendars = delivery.local_now(turn.settings), reading.known_to(turn)
    period = read_period(when, now) if when.strip() else Period(now.date(), now.date() + _A_YEAR)
    found = reading.about(calendars, about, period.first_day, period.last_day, now.tzinfo)
    times: list[tuple[datetime, str]] = [(each.start, each.line()) for each in found.events]
    reminders = actions.within(period, now, actions.fitting(about))
    for each, time in reminders:
        times.append(
            (
                time,
                say("agenda.timed", when=spell_moment(time), text=say("agenda.reminder", text=each.text, id=each.id)),
            )
        )
    lines = [line for _, line in sorted(times)[: None if when.strip() else _MOST_MATCHES]]
    if not (lines or when.strip()):
        lines = [each.text for each in facts_with(about)[:_MOST_MATCHES]]
    if not (lines or when.strip()):
        found = reading.about(calendars, about, now.date() - _A_YEAR, now.date(), now.tzinfo)
        lines = [say("agenda.last_time", event=each.line()) for each in found.events[-1:]]
    items = [f"- {' '.join(line.split())}" for line in lines]
    return _answer(
        items or [say("agenda.not_found", about=about, period=spell_period(period))],
        found.warnings if calendars or items else [say("calendars.none")],
        outside=bool(found.events) or any(each.origin == "outside" for each, _ in reminders),
    )


def _items(day: "Day") -> list[str]:
    return [f"- {say('agenda.timed', when=when, text=what)}" for when, what in day.rows()]


def _answer(lines: list[str], warnings: list[str], *, outside: bool) -> Result:
    if len(lines) > _MOST_LINES:
        lines = [*lines[:_MOST_LINES], "", say("agenda.more")]
    text = "\n\n".join(("\n".join(lines).strip(), *warnings))
    return Result(text, escaped(text), final=True, outside=outside)

"""Answers about the user's days, worded to be shown as they are."""

from datetime import timedelta

from assistant.core.messages import Result
from assistant.core.turn import Turn
from assistant.features.agenda.days import Day, days_of, reminder_label
from assistant.features.calendars import reading
from assistant.features.calendars.event import Event
from assistant.features.memory.recall import facts_with
from assistant.features.reminders import actions
from assistant.features.reminders.delivery import local_now
from assistant.phrases import say
from assistant.text.dates.parts import Period
from assistant.text.dates.periods import read_period
from assistant.text.dates.written_out import spell_day, spell_moment, spell_period
from assistant.text.markdown import escaped

_MOST_LINES = 80
_MOST_MATCHES = 5
_A_YEAR = timedelta(366)


class Diary:
    """For one answer. It notes what it has read, so that the answer can say what may be missing."""

    def __init__(self, turn: Turn) -> None:
        self._now, self._calendars = local_now(turn.settings), reading.known_to(turn)
        self._warnings = [] if self._calendars else [say("calendars.none")]
        self._outside = False

    def what_is_on(self, when: str) -> Result:
        return self._answer(self._listing(read_period(when or "today", self._now)))

    def free_time(self, when: str) -> Result:
        period = read_period(when or "today", self._now)
        days, lines = self._days(period), []
        for day in [each for each in days if each.end > self._now] or days:
            gaps = say("dates.comma").join(f"{start:%H:%M}–{end:%H:%M}" for start, end in day.free(self._now))
            key = "clear" if not any(each.busy for each in day.events) else "free" if gaps else "busy"
            hours = spell_period(Period(day.start.date(), day.start.date(), period.hours))
            lines += ["", say(f"agenda.{key}", period=hours, gaps=gaps), *_items(day)]
        return self._answer(lines)

    def when_is(self, about: str, when: str) -> Result:
        """An event may go by another name, so where nothing matches, the answer shows what there is."""
        today = self._now.date()
        period = read_period(when, self._now) if when else Period(today, today + _A_YEAR)
        lines = self._times_of(about, period)
        if not when:
            lines = lines[:_MOST_MATCHES] or [each.text for each in facts_with(about)[:_MOST_MATCHES]]
        if not (when or lines):
            earlier = self._events_about(about, Period(today - _A_YEAR, today))
            lines = [say("agenda.last_time", event=each.line()) for each in earlier[-1:]]
        if lines:
            return self._answer([f"- {' '.join(line.split())}" for line in lines])
        listing = self._listing(period if when else Period(today, today + timedelta(2)))
        return self._answer([say("agenda.not_found", about=about, period=spell_period(period)), "", *listing])

    def _listing(self, period: Period) -> list[str]:
        days = [day for day in self._days(period) if day.rows()]
        lines = [line for day in days for line in ("", spell_day(day.start), *_items(day))]
        return lines[1:] or [say("agenda.nothing", period=spell_period(period))]

    def _days(self, period: Period) -> list[Day]:
        days, warnings = days_of(period, self._calendars, self._now)
        self._warnings += warnings
        self._outside |= any(day.outside for day in days)
        return days

    def _times_of(self, about: str, period: Period) -> list[str]:
        times = [(each.start, each.line()) for each in self._events_about(about, period)]
        for reminder, due in actions.within(period, self._now, actions.fitting(about)):
            times.append((due, say("agenda.timed", when=spell_moment(due), text=reminder_label(reminder))))
            self._outside |= reminder.origin == "outside"
        return [line for _, line in sorted(times)]

    def _events_about(self, about: str, period: Period) -> list[Event]:
        found = reading.about(self._calendars, about, period.first_day, period.last_day, self._now.tzinfo)
        self._warnings += found.warnings
        self._outside |= bool(found.events)
        return found.events

    def _answer(self, lines: list[str]) -> Result:
        if len(lines) > _MOST_LINES:
            lines = [*lines[:_MOST_LINES], "", say("agenda.more")]
        text = "\n\n".join(("\n".join(lines).strip(), *dict.fromkeys(self._warnings)))
        return Result(text, escaped(text), final=True, outside=self._outside)


def _items(day: Day) -> list[str]:
    return [f"- {say('agenda.timed', when=when, text=what)}" for when, what in day.rows()]

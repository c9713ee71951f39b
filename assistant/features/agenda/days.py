"""What each day of a period holds and leaves free, and answers about that which are shown as they are."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta

from msgspec import Struct

from assistant.core.messages import Result
from assistant.core.turn import Turn
from assistant.features.calendars import reading
from assistant.features.calendars.events import Event
from assistant.features.memory.recall import facts_with
from assistant.features.plans.store import steps_due
from assistant.features.reminders import actions
from assistant.features.reminders.store import Reminder, local_now
from assistant.phrases import say
from assistant.text.dates.parts import Period
from assistant.text.dates.reading import read_period
from assistant.text.dates.repeats import elapsed_seconds
from assistant.text.dates.written_out import spell_day, spell_moment, spell_period, spell_rule
from assistant.text.markdown import escaped

_SMALL_HOURS, _NIGHT = timedelta(hours=8), timedelta(hours=2)
_MOST_LINES = 80
_MOST_MATCHES = 5
_A_YEAR = timedelta(366)


class DueStep(Struct, frozen=True):
    plan: int
    goal: str
    text: str
    due: date
    outside: bool


class Day(Struct, frozen=True):
    start: datetime
    end: datetime
    """The hours of it that were asked about."""
    events: list[Event]
    reminders: list[tuple[Reminder, datetime]]
    steps: list[DueStep]

    @property
    def outside(self) -> bool:
        """It holds text that the user did not write."""
        written_elsewhere = any(each.origin == "outside" for each, _ in self.reminders)
        return bool(self.events) or written_elsewhere or any(each.outside for each in self.steps)

    def rows(self) -> list[tuple[str, str]]:
        """When, and what, in order of time."""
        day = self.start.date()
        rows = [(each.start, each.hours_on(day), each.label()) for each in self.events]
        for reminder, due in self.reminders:
            when = f"{due:%H:%M}" if due.date() >= day else say("agenda.overdue")
            rows.append((due, when, _reminder_label(reminder)))
        for step in self.steps:
            text = say("agenda.step", text=" ".join(step.text.split()), plan=step.plan)
            rows.append((self.end, say("agenda.due" if step.due == day else "agenda.overdue"), text))
        return [(when, what) for _, when, what in sorted(rows, key=lambda row: row[0])]

    def free(self, now: datetime) -> list[tuple[datetime, datetime]]:
        """The gaps between its events. A day that is left open starts at 08:00 and ends at 22:00."""
        start, end = self.start, self.end
        if start.time() == time() and end > start + _SMALL_HOURS:
            start += _SMALL_HOURS
        if end.time() == time() and start < end - _NIGHT:
            end -= _NIGHT
        gaps, start = [], max(start, now.replace(second=0, microsecond=0)) if now < self.end else start
        for event in (each for each in self.events if each.busy and each.start < each.end):
            gaps.append((start, min(event.start, end)))
            start = max(start, event.end)
        return [(opens, closes) for opens, closes in (*gaps, (start, end)) if opens < closes]


def days_of(period: Period, calendars: Sequence[reading.Calendar], now: datetime) -> tuple[list[Day], list[str]]:
    """The days, and why events may be missing from them."""
    stretches = period.stretches(now.tzinfo)
    found = reading.between(calendars, period.first_day, (stretches[-1][1] - timedelta.resolution).date(), now.tzinfo)
    reminders = actions.within(period, now)
    steps = [] if period.hours else _steps(period, now, {each.id for each, _ in reminders})
    days = [
        Day(
            start,
            end,
            [each for each in found.events if each.overlaps(start, end)],
            [(each, due) for each, due in reminders if start <= max(due, stretches[0][0]) < end],
            [each for each in steps if max(each.due, period.first_day) == start.date()],
        )
        for start, end in stretches
    ]
    return days, found.warnings


def _reminder_label(reminder: Reminder) -> str:
    text, rule = " ".join(reminder.text.split()), reminder.schedule.rule
    if rule and elapsed_seconds(rule):  # Only its first time of a day is listed.
        text += say("dates.comma") + spell_rule(rule)
    return say("agenda.reminder", text=text, id=reminder.id)


def _steps(period: Period, now: datetime, reminders: set[int]) -> list[DueStep]:
    """The present has the overdue ones too. One that a reminder stands for is not given twice."""
    first = date.min if period.first_day <= now.date() <= period.last_day else period.first_day
    return [
        DueStep(plan.id, plan.goal, step.description, step.due, plan.untrusted)
        for plan, step in steps_due(first, period.last_day)
        if step.due and step.reminder not in reminders
    ]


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
            times.append((due, say("agenda.timed", when=spell_moment(due), text=_reminder_label(reminder))))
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

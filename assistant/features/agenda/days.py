"""What each day of a period holds, and the time that it leaves free."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta

from msgspec import Struct

from assistant.features.calendars import reading
from assistant.features.calendars.event import Event
from assistant.features.plans.store import steps_due
from assistant.features.reminders import actions
from assistant.features.reminders.store import Reminder
from assistant.phrases import say
from assistant.text.dates.parts import Period
from assistant.text.dates.repeats import elapsed_seconds
from assistant.text.dates.written_out import spell_rule

_SMALL_HOURS, _NIGHT = timedelta(hours=8), timedelta(hours=2)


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
            rows.append((due, when, reminder_label(reminder)))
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


def reminder_label(reminder: Reminder) -> str:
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

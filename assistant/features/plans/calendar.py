"""A plan as a calendar: dated steps and a trip's days are events, and the other steps are to-dos."""

from collections.abc import Iterator
from hashlib import sha256

import msgspec

from assistant.features.plans.store import Plan
from assistant.features.plans.trips.days import Day
from assistant.features.reminders.ics import Entry, calendar
from assistant.phrases import say


def calendar_of(plan: Plan) -> str:
    return calendar(_entries(plan)).decode()


def _entries(plan: Plan) -> Iterator[Entry]:
    # The same in every export, so that importing again updates the entries and does not double them.
    prefix = f"plan-{plan.id}-{sha256(plan.goal.encode()).hexdigest()[:12]}"
    for step in plan.steps:
        if step.tool == "trip_days" and step.data:
            for number, day in enumerate(msgspec.json.decode(step.data, type=list[Day]), 1):
                summary = say("plans.trip_calendar_day", place=plan.destination, number=number)
                yield Entry(f"{prefix}-day-{number}", summary, day.day, description="\n".join(day.activities))
        elif step.status != "skipped" and (step.manual or not plan.destination):
            notes = "\n\n".join(filter(None, (plan.goal, step.result)))
            yield Entry(
                f"{prefix}-{step.id}", step.description, step.due, description=notes, done=step.status == "done"
            )

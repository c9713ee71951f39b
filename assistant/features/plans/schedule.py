"""The days by which a person's steps are due."""

from datetime import date, timedelta

from assistant.features.plans import graph
from assistant.features.plans.store import Step


def set_due_dates(steps: list[Step], today: date, deadline: date, *, is_event: bool) -> None:
    """Stages share the time evenly. The later stages of an event take only the time they need, on or near its day."""
    stages = graph.stages(steps)
    for position, stage in enumerate(stages, 1):
        due = today + (deadline - today) * position // len(stages)
        if is_event and position > 1:
            still_to_do = sum(max(step.minutes for step in later) for later in stages[position:])
            due = max(due, deadline - timedelta(minutes=still_to_do))
        for step in stage:
            if step.is_yours:
                step.due = due

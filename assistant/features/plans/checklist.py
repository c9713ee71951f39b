"""The steps that a person does: ticking them off, and their reminders."""

from collections.abc import Sequence
from datetime import datetime, time, timedelta

from assistant.config.settings import Settings
from assistant.core.messages import Origin
from assistant.features.plans import store as plans
from assistant.features.plans.store import Plan, Step
from assistant.features.reminders import store as reminders
from assistant.phrases import say
from assistant.store import derivations, erasure
from assistant.store.database import transaction
from assistant.store.derivations import Record

_REMINDER_TIME = time(9)
_SOONEST = timedelta(hours=1)


def tick(plan_id: int, numbers: Sequence[int]) -> Plan:
    with plans.opened(plan_id) as plan, transaction():
        for step in map(plan.step, numbers):
            step.status = "done"
            reminders.finish(step.reminder)
        plans.save(plan)
    return plan


def remind(settings: Settings, plan_id: int) -> Plan:
    """Give each of the person's open steps a reminder, if it has none. An undated step gets a to-do."""
    with plans.opened(plan_id) as plan, transaction():
        for step in plan.steps:
            if step.is_yours and not reminders.get(step.reminder):
                text = say("plans.reminder", description=step.description, goal=plan.goal)
                origin: Origin = "outside" if plan.untrusted else "model"
                step.reminder = reminders.add(text, origin, _due(settings, step), sources=[Record("plan", plan.id)]).id
        plans.save(plan)
    return plan


def save_revised(settings: Settings, plan: Plan) -> None:
    """Save the plan. Reminders move with their steps' dates, and go with their steps."""
    with transaction():
        earlier = {step.reminder: step.due for step in plans.stored(plan.id).steps} if plan.id else {}
        for step in plan.steps:
            moved = earlier.pop(step.reminder, step.due) != step.due
            if moved and step.is_yours and (due := _due(settings, step)):
                reminders.move(step.reminder, due)
        for reminder in earlier:
            reminders.delete(reminder)
        plans.save(plan)


def discard(plan_id: int) -> None:
    with plans.opened(plan_id), transaction():
        for record in derivations.derived_from(Record("plan", plan_id)):
            if record.kind == "reminder":
                reminders.delete(record.id)
        erasure.delete(Record("plan", plan_id))


def _due(settings: Settings, step: Step) -> datetime | None:
    if not step.due:
        return None
    now = datetime.now(settings.zone()).replace(second=0, microsecond=0)
    return max(datetime.combine(step.due, _REMINDER_TIME, now.tzinfo), now + _SOONEST)

"""A plan's steps as events, for whatever screen is watching."""

from collections.abc import Sequence

from assistant.core.events import Checklist, ItemState
from assistant.core.turn import Turn
from assistant.features.plans.store import Step, StepStatus

_STATES: dict[StepStatus, ItemState] = {
    "pending": "waiting",
    "todo": "waiting",
    "running": "running",
    "done": "done",
    "skipped": "skipped",
    "failed": "failed",
    "interrupted": "failed",
}


def announce(turn: Turn, steps: Sequence[Step]) -> None:
    """Show the steps live. No steps clears them."""
    turn.emit(Checklist(tuple((f"{step.id}. {step.description}", _STATES[step.status]) for step in steps)))

"""Reminders that have fallen due are told between turns."""

from collections.abc import Sequence

from assistant.config.settings import Settings
from assistant.core.hooks import Hooks
from assistant.features.reminders.delivery import due_lines


class _Reminders(Hooks):
    def news(self, settings: Settings) -> Sequence[str]:
        return due_lines(settings)


HOOKS = _Reminders()

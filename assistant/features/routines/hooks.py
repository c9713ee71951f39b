"""The scheduler runs the routines that are due, and the next terminal shows how they went."""

from collections.abc import Sequence

from assistant.config.settings import Settings
from assistant.core.hooks import Hooks
from assistant.features.routines import store


class _Routines(Hooks):
    def scheduled(self, settings: Settings) -> None:
        started = settings.now()  # One that falls due again meanwhile is left to the next check.
        while routine := store.claim(settings.now(), due_by=started):
            from assistant.features.routines.actions import run_and_notify

            run_and_notify(routine)

    def news(self, settings: Settings) -> Sequence[str]:
        if not (ran := store.take_unshown(settings.now())):
            return ()
        from assistant.features.routines.actions import report

        return [report(each, settings.now()) for each in ran]


HOOKS = _Routines()

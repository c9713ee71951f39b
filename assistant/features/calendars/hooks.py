"""The scheduler renews the copies a little before they go stale, so that nobody waits for that."""

from assistant.config.settings import Settings
from assistant.core.hooks import Hooks


class _Calendars(Hooks):
    def scheduled(self, settings: Settings) -> None:
        from assistant.features.calendars import reading, sources

        for source in sources.listed():
            if (renewed := sources.refreshed(source, sources.FRESH_FOR * 0.9)).read != source.read:
                reading.work_ahead(reading.opened(renewed, settings.now()), settings.now())


HOOKS = _Calendars()

"""Copies of calendars hold text. One that is erased is made again from its source."""

from collections.abc import Iterator

from assistant.features.calendars import sources
from assistant.store.erasure import Find, Forgotten, cached


def holding(forgotten: Forgotten) -> Iterator[Find]:
    # A month that was worked out earlier may still hold an event that the copy no longer has.
    for source in sources.listed():
        texts = (file.read_bytes().decode(errors="ignore") for file in source.folder.glob("*"))
        if any(map(forgotten.is_in, texts)):
            yield from cached(source.folder)

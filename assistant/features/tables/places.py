"""Loaded tables are within reach of erasure."""

from collections.abc import Iterator

from assistant.features.tables.loading import kept_folder
from assistant.store.erasure import Find, Forgotten, cached


def holding(forgotten: Forgotten) -> Iterator[Find]:
    return cached(kept_folder())

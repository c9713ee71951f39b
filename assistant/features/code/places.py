"""What erasure must reach: the temporary files of runs that were cut off."""

from collections.abc import Iterator

from assistant.store.erasure import Find, Forgotten, cached
from assistant.system.sandbox.process import abandoned_folders


def holding(forgotten: Forgotten) -> Iterator[Find]:
    for folder in abandoned_folders():
        yield from cached(folder)

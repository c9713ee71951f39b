"""Where the index is. Erasure removes all of it, and the next search makes it again from the files."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from assistant.config.paths import data_folder

if TYPE_CHECKING:
    from assistant.store.erasure import Find, Forgotten


def index_folder() -> Path:
    return data_folder() / "search"


def holding(forgotten: "Forgotten") -> "Iterator[Find]":
    from assistant.store.erasure import cached

    return cached(index_folder())

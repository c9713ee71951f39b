"""Common kinds of goal, and what any goal of each kind needs."""

import re
from pathlib import Path

import msgspec
from msgspec import Struct

from assistant.store.plans import Risk


class Kind(Struct, frozen=True):
    matches: str
    steps: list[tuple[str, str, int]]
    risks: list[Risk]


def kind_of(goal: str) -> Kind | None:
    table = msgspec.toml.decode(Path(__file__).with_suffix(".toml").read_bytes(), type=dict[str, Kind])
    return next((kind for kind in table.values() if re.search(kind.matches, goal, re.IGNORECASE)), None)

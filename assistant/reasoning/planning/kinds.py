"""Common kinds of goal, and what any goal of each kind needs."""

import re
from pathlib import Path

import msgspec
from msgspec import Struct

from assistant.store.plans import Risk


class Kind(Struct, frozen=True):
    matches: str
    goal: str
    first: list[str]
    then: list[str]
    last: list[str]
    risks: list[Risk]


def kind_of(goal: str) -> Kind | None:
    table = msgspec.toml.decode(Path(__file__).with_suffix(".toml").read_bytes(), type=dict[str, list[Kind]])
    return next((kind for kind in table["kinds"] if re.search(kind.matches, goal, re.IGNORECASE)), None)

"""Who does which part of a task, and in what order."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, cast

from msgspec import Meta, Struct, defstruct

from assistant.core.structured import structured
from assistant.core.turn import Turn
from assistant.errors import BadArguments
from assistant.features.specialists.roster import Specialist
from assistant.phrases import say
from assistant.prompts import prompt

MOST_SPECIALISTS = 4

_EXAMPLES = (
    (
        "Find out why bees are declining and write a short blog post on it",
        [("researcher", "Find out why bees are declining"), ("writer", "Write a short blog post on why bees decline")],
        False,
    ),
    ("Work out the average order in sales.csv", [("analyst", "Work out the average order in sales.csv")], False),
    ("Get that proofread", [("reviewer", "Proofread that")], False),
    (
        "Look up the history of tea, and also code a dice roller",
        [("researcher", "Look up the history of tea"), ("coder", "Code a dice roller")],
        True,
    ),
)


class Assignment(Struct, frozen=True):
    specialist: Specialist
    task: str


Stages = list[list[Assignment]]
"""The assignments of one stage run together, and see the results of the stages before."""


def named(task: str, names: Sequence[str], roster: Mapping[str, Specialist]) -> Stages:
    """The caller has chosen who works on the task, one after another."""
    if unknown := [name for name in names if name.lower() not in roster]:
        raise BadArguments(say("specialists.unknown", name=unknown[0], names=", ".join(roster)))
    if len(names) > MOST_SPECIALISTS:
        raise BadArguments(say("specialists.too_many", most=MOST_SPECIALISTS))
    return [[Assignment(roster[name.lower()], task)] for name in names]


def chosen(turn: Turn, task: str, roster: Mapping[str, Specialist]) -> Stages:
    """The model splits the task."""
    listing = "\n".join(f"- {name}: {each.summary}" for name, each in roster.items())
    examples: list[tuple[str, Any]] = [
        (asked, {"parts": [{"who": who, "task": part} for who, part in parts], "together": together})
        for asked, parts, together in _EXAMPLES
    ]
    shape = _shape(tuple(roster))
    split = structured(
        turn, shape, prompt("specialists.staffing", specialists=listing), task, purpose="specialists", examples=examples
    )
    parts = list(dict.fromkeys((part.who, part.task) for part in split.parts))
    stages: Stages = []
    for who, part in parts:
        # With nothing to split, the task's own words are better than a retelling.
        assignment = Assignment(roster[who], part if len(parts) > 1 else task)
        if stages and split.together and not assignment.specialist.builds_on_others:
            stages[-1].append(assignment)
        else:
            stages.append([assignment])
    return stages


def _shape(names: tuple[str, ...]) -> type[Any]:
    task = Annotated[str, Meta(min_length=1, max_length=2000, description="What this specialist is to do")]
    part = defstruct("Part", [("who", cast(Any, Literal)[names]), ("task", task)])
    parts = cast(Any, Annotated)[cast(Any, list)[part], Meta(min_length=1, max_length=MOST_SPECIALISTS)]
    together = Annotated[bool, Meta(description="No part needs the result of another")]
    return defstruct("Split", [("parts", parts), ("together", together)])

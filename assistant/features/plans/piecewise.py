"""Planning on a small model: it answers one short question at a time, and code builds the graph."""

import re
from typing import Annotated, Literal

from msgspec import Meta, Struct, structs

from assistant.core.budget import clip
from assistant.core.messages import from_model, from_user
from assistant.core.model import Request, complete
from assistant.core.structured import structured
from assistant.core.turn import Turn
from assistant.errors import Failure
from assistant.features.plans import wording
from assistant.features.plans.calls import call_for
from assistant.features.plans.progress import announce
from assistant.features.plans.store import Plan, Risk, Step
from assistant.phrases import say
from assistant.prompts import prompt
from assistant.text.markdown import escaped

Line = Annotated[str, Meta(min_length=6, max_length=120)]
Point = Annotated[str, Meta(min_length=6, max_length=200)]

_MINUTES = {"15 minutes": 15, "30 minutes": 30, "1 hour": 60, "2 hours": 120, "4 hours": 240}
_MINUTES |= {"1 day": 1440, "3 days": 3 * 1440, "2 weeks": 14 * 1440}
_LOOK_UP_TOOLS = ("web_search", "weather", "currency", "calculate")
_SAME_POINT = 0.7
_STEPS, _FEWEST_STEPS = 6, 3
_SENTENCE = r"/[^\s*a-z]([^\n:.。*-]|-[a-z0-9]|[0-9]\.[0-9]){4,200}[.。]\n/"
_NUMBERED_LIST = "start: " + " ".join(f'"{number}. " {_SENTENCE}' for number in range(1, _STEPS + 1))
_ITEM = re.compile(r"^\d+[.、)] ?\**([^\n*]{4,})", re.MULTILINE)


class Detail(Struct):
    you_have: Line
    work: Literal["15 minutes", "30 minutes", "1 hour", "2 hours", "4 hours", "1 day", "3 days", "2 weeks"]


class Danger(Struct):
    risk: Line
    mitigation: Point


class Dangers(Struct):
    risks: Annotated[list[Danger], Meta(min_length=2, max_length=3)]


class Notes(Struct):
    tips: Annotated[list[Point], Meta(min_length=3, max_length=5)]


_GARDEN = "Goal: start a vegetable garden\nConstraints: only a balcony"
_PASSPORT = "Goal: renew my passport"
_GARDEN_RISKS = Dangers(
    [
        Danger("The pots dry out in hot weather", "Water early each morning and stand the pots in trays"),
        Danger("Pests eat the seedlings", "Check the leaves twice a week and cover the pots with netting"),
    ]
)
_DETAILS = [
    ("Buy pots, compost and seeds", Detail("Everything needed for sowing", "2 hours")),
    ("Ask the landlord for permission", Detail("A written yes", "15 minutes")),
    ("Paint the walls room by room", Detail("Freshly painted rooms", "3 days")),
    ("Draft a schedule for the volunteers", Detail("A schedule with every shift filled", "30 minutes")),
    ("Practise each song until it is fluent", Detail("Songs that you can play from memory", "2 weeks")),
    ("Check the accounts and correct any errors", Detail("Accounts that add up", "4 hours")),
]
_NOTES = [
    (
        f"{_GARDEN}\nStep: Buy pots, compost and seeds",
        Notes(
            [
                "Pots should be at least 30 cm deep, with drainage holes.",
                "Light potting compost is best, as a balcony takes limited weight.",
                "Dwarf tomatoes, bush beans and lettuce all do well in pots.",
            ]
        ),
    ),
    (
        "Goal: write a short story in a month\nStep: Draft a weekly schedule",
        Notes(
            [
                "Week 1: sketch the characters and the plot.",
                "Weeks 2 and 3: write 300 words a day.",
                "Week 4: cut, polish and ask a friend to read it.",
            ]
        ),
    ),
    (
        "Goal: repaint the flat\nConstraints: a dog\nStep: Allow for this: a dog",
        Notes(
            [
                "Keep the dog in a closed, quiet room with its bed and water while the work goes on.",
                "Stick to its usual walks and mealtimes so that it stays calm.",
                "Ask a friend to look after it on the busiest day.",
            ]
        ),
    ),
    (
        f"{_PASSPORT}\nStep: Have a passport photo taken",
        Notes(
            [
                "Pharmacies and photo booths usually know the official size.",
                "Glasses, hats and smiles are common reasons for rejection.",
                "Ask for a digital copy too, in case you apply online.",
            ]
        ),
    ),
]


def sketch(turn: Turn, plan: Plan) -> Plan:
    """The plan with steps and risks."""
    steps = _chained(_outline(turn, plan))
    announce(turn, steps)
    for step in steps:
        detail = structured(turn, Detail, prompt("plans.detail"), step.description, purpose="plan", examples=_DETAILS)
        step.expected_result, step.minutes = detail.you_have.rstrip(".。"), _MINUTES[detail.work]
    for step in steps:
        if wording.is_looking_up(step.description):
            _add_look_up(turn, plan, step)
    return structs.replace(plan, steps=steps, risks=_risks(turn, plan.goal))


def notes(turn: Turn, question: str, said: list[str]) -> str:
    """A few tips for a step as a Markdown list, less those that only repeat each other or what is `said`."""
    tips: list[str] = []
    for tip in structured(turn, Notes, prompt("plans.notes"), question, purpose="plan", examples=_NOTES).tips:
        tip = wording.without_claims(tip)
        if tip and all(wording.overlap(tip, earlier) < _SAME_POINT for earlier in (*said, *tips)):
            tips.append(tip)
    return "\n".join(f"- {escaped(tip)}" for tip in tips)


def _outline(turn: Turn, plan: Plan) -> list[str]:
    """A small model outlines far better in a numbered list than in JSON. Constraints would derail it, so the review
    adds a step for each."""
    question = from_user(prompt("plans.outline", goal=plan.goal))
    request = Request(
        prompt("plans.planner"), [question], grammar=_NUMBERED_LIST, closed=True, max_tokens=400, purpose="plan"
    )
    for _ in range(2):
        written = complete(turn.model, request, turn.cancel).message.text
        if len(lines := _ITEM.findall(written)) >= _FEWEST_STEPS:
            return lines[:_STEPS]
        repair = [from_model(written), from_user(prompt("plans.outline_again"))]
        request = structs.replace(request, messages=[question, *repair])
    raise Failure(say("turn.malformed_answer", problem=clip(written, 30)))


def _chained(lines: list[str]) -> list[Step]:
    """The first two steps are independent, and the rest follow in order. Only those two can be the assistant's."""
    steps = []
    for number, line in enumerate(lines, 1):
        description = " ".join(line.split()).rstrip(".。")
        before = [] if number < 3 else [1, 2] if number == 3 else [number - 1]
        manual = bool(before) or not wording.is_writing(description)
        steps.append(Step(id=number, description=description, depends_on=before, manual=manual))
    return steps


def _risks(turn: Turn, goal: str) -> list[Risk]:
    examples = [("Goal: start a vegetable garden", _GARDEN_RISKS)]
    dangers = structured(turn, Dangers, prompt("plans.risks"), f"Goal: {goal}", purpose="plan", examples=examples)
    return list({each.mitigation: Risk(each.risk, each.mitigation) for each in dangers.risks}.values())


def _add_look_up(turn: Turn, plan: Plan, step: Step) -> None:
    tools = [tool for tool in turn.tools if tool.spec.name in _LOOK_UP_TOOLS]
    if tools and (call := call_for(turn, f"{step.description} ({plan.goal})", tools)):
        step.tool, step.arguments, step.optional = call.name, call.arguments, True

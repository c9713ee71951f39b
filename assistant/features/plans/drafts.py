"""A whole plan as a capable model, or a person in an editor, writes it."""

from collections.abc import Collection
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from assistant.core.structured import structured
from assistant.core.turn import Turn
from assistant.features.lessons.guidance import guidance_for
from assistant.features.plans import graph
from assistant.features.plans.briefing import brief, results_of
from assistant.features.plans.store import Plan, Risk, Step
from assistant.features.plans.wording import needs_a_person
from assistant.prompts import prompt

_NO_TOOL = ("", "none", "null")
_MOST_MINUTES = 1_000_000


class DraftStep(Struct, kw_only=True):
    id: Annotated[int, Meta(description="The step's number: 1, 2, 3 and so on")]
    description: Annotated[str, Meta(description="What to do, in one line")]
    tool: Annotated[str | None, Meta(description="The name of the tool to run, or null")] = None
    arguments: Annotated[dict[str, Any] | None, Meta(description="The tool's arguments")] = None
    expected_result: Annotated[str, Meta(description="What exists once the step is done")] = ""
    depends_on: Annotated[list[int], Meta(description="The ids of the steps that must finish first")] = []
    minutes: Annotated[float, Meta(description="An estimate of the time it takes")] = 0
    manual: Annotated[bool, Meta(description="True if only a person can do it, such as booking or packing")] = False


class Draft(Struct):
    steps: list[DraftStep]
    risks: list[Risk] = []
    assumptions: list[str] = []


def draft(turn: Turn, plan: Plan) -> Plan:
    """The plan with the model's steps and risks."""
    lessons = guidance_for(plan.goal, turn.settings).briefing
    return _asked(turn, plan, f"{lessons}\n{brief(turn, plan)}".strip())


def redraft(turn: Turn, plan: Plan, request: str) -> Plan:
    """The model's new version of the plan."""
    question = prompt(
        "plans.revise",
        brief=brief(turn, plan),
        plan=msgspec.json.encode(as_draft(plan)).decode(),
        results=results_of(turn, [step for step in plan.steps if step.status == "done"]) or "-",
        request=request,
    )
    return _asked(turn, plan, question)


def as_draft(plan: Plan) -> Draft:
    steps = [msgspec.convert(step, DraftStep, from_attributes=True) for step in plan.steps]
    return Draft(steps, plan.risks, plan.assumptions)


def from_draft(plan: Plan, written: Draft, tools: Collection[str]) -> Plan:
    """A copy of the plan with the draft's steps. Raises ValueError if they are unsound."""
    steps = [_step(each) for each in written.steps]
    graph.check(steps, tools)
    assumptions = written.assumptions or plan.assumptions
    return msgspec.structs.replace(plan, steps=steps, risks=written.risks or plan.risks, assumptions=assumptions)


def _asked(turn: Turn, plan: Plan, question: str) -> Plan:
    specs = {tool.spec.name: tool.spec for tool in turn.tools}
    listing = "\n".join(
        f"- {name}: {spec.description} {msgspec.json.encode(spec.parameters).decode()}" for name, spec in specs.items()
    )
    written = structured(
        turn,
        Draft,
        prompt("plans.plan", tools=listing or "-"),
        question,
        purpose="plan",
        check=lambda written: from_draft(plan, written, specs),
    )
    return from_draft(plan, written, specs)


def _step(written: DraftStep) -> Step:
    description, tool = " ".join(written.description.split()), (written.tool or "").strip()
    step = Step(
        id=written.id,
        description=description,
        expected_result=" ".join(written.expected_result.split()),
        minutes=round(min(written.minutes, _MOST_MINUTES)) if written.minutes > 0 else 0,
        manual=written.manual or needs_a_person(description),
    )
    if tool.lower() not in _NO_TOOL:
        step.tool, step.arguments = tool, written.arguments or {}
    step.depends_on = sorted({*written.depends_on, *graph.references(step)})
    return step

"""What the model is told about a plan, and the steps and revisions that it writes."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from assistant.core.budget import clip, tokens
from assistant.core.messages import ToolCall
from assistant.core.model import ToolSpec
from assistant.core.structured import structured
from assistant.core.turn import Turn
from assistant.features.plans.plan import MOST_STEPS, Plan, Risk, Step, check_steps, references
from assistant.phrases import say
from assistant.prompts import prompt

# What a model is offered when it has no room for every tool.
_LOOK_UPS = ("web_search", "weather")
_FILE_TOOLS = ("read_file", "write_file", "run_shell")
_TOKENS_A_STEP = 65
_NO_TOOL = ("", "none", "null")

_Line = Annotated[str, Meta(max_length=400)]


class DraftStep(Struct):
    """A step as a model, or a person in an editor, writes it."""

    id: int
    description: _Line
    manual: bool = False
    depends_on: Annotated[list[int], Meta(max_length=MOST_STEPS)] = []
    expected_result: _Line = ""
    minutes: Annotated[float, Meta(ge=0, le=1_000_000)] = 0
    tool: str | UnsetType | None = UNSET
    arguments: dict[str, Any] | UnsetType | None = UNSET


_Steps = Annotated[list[DraftStep], Meta(max_length=MOST_STEPS)]


class Draft(Struct):
    finished_when: _Line = ""
    formalities: _Line = ""
    outline: Annotated[str, Meta(max_length=1000)] = ""
    steps: _Steps = []
    risks: Annotated[list[Risk], Meta(max_length=6)] = []
    assumptions: Annotated[list[_Line], Meta(max_length=6)] = []


class Revision(Struct):
    reason: Annotated[str, Meta(max_length=1000)] = ""
    add: _Steps = []
    change: _Steps = []
    remove: Annotated[list[int], Meta(max_length=MOST_STEPS)] = []
    new_deadline: Annotated[str, Meta(max_length=60)] = ""
    days_later: Annotated[int, Meta(ge=-3650, le=3650)] = 0


_DRAFT = Draft(
    finished_when="The piano has been paid for and collected",
    formalities="an account on a marketplace",
    outline="price, photos, advert, sign up and post, viewings, payment and collection",
    steps=[
        DraftStep(1, "Find what used upright pianos sell for", False, [], "A price range", 1, "web_search",
                  {"query": "used upright piano prices"}),
        DraftStep(2, "Clean and photograph the piano", True, [], "Clear photos", 60),
        DraftStep(3, "Write an advert that offers evening viewings", False, [1], "The advert's text", 2),
        DraftStep(4, "Sign up to a local marketplace and post the advert", True, [2, 3], "A live advert", 30),
        DraftStep(5, "Show it to buyers in the evenings and agree a price", True, [4], "A buyer", 180),
        DraftStep(6, "Take payment and have the buyer's movers collect it", True, [5], "The piano is sold", 90),
    ],
    risks=[
        Risk("Nobody answers the advert", "Lower the price by a tenth after two weeks"),
        Risk("The payment is fake", "Release the piano only once the money is in your account"),
    ],
)  # fmt: skip
_DRAFTS = (("Goal: sell my old piano\nConstraints: I am only home in the evenings", _DRAFT),)
_DOG = "Goal: adopt a dog\nSteps:\n1. Visit shelters [user]\n2. Buy a bed and food for up to $200 [user; after 1]\n"
_HOME = "3. Sign the papers and bring the dog home [user; after 2]\nNumber any new steps from 4.\n"
_REVISIONS = (
    (
        f"{_DOG}Number any new steps from 3.\nReview it. It should end with: The dog lives with me",
        Revision("No step brings the dog home.", add=[
            DraftStep(3, "Sign the papers and bring the dog home", True, [2], "The dog is home", 120)
        ]),
    ),
    (f"{_DOG}{_HOME}Review it. It should end with: The dog lives with me", Revision("Step 3 reaches the goal.")),
    (
        f"{_DOG}{_HOME}The user says: only $80 to spend, and it can wait one more week",
        Revision("Step 2 costs too much.", days_later=7, change=[
            DraftStep(2, "Buy a used bed and food for up to $80", True, [1], "Supplies", 60)
        ]),
    ),
)  # fmt: skip


def draft(turn: Turn, plan: Plan, background: str, *, files: bool) -> Draft:
    def check(written: Draft) -> None:
        check_steps([as_step(each) for each in written.steps], [tool.spec.name for tool in turn.tools])

    instructions = prompt("plans.plan", steps=_about_steps(turn, files=files))
    question = f"{background}\n{brief(turn, plan)}".strip()
    # A model with little room loses its way in a long list, and could not read the plan back to review it.
    most = Meta(max_length=min(turn.model.profile.room // _TOKENS_A_STEP, MOST_STEPS))
    shape: Any = msgspec.defstruct("Draft", [("steps", Annotated[list[DraftStep], most], [])], bases=(Draft,))
    return structured(turn, shape, instructions, question, purpose="plan", examples=_DRAFTS, check=check)


def revise(turn: Turn, plan: Plan, request: str, check: Callable[[Revision], object]) -> Revision:
    files = any(step.tool in _FILE_TOOLS for step in plan.steps)
    parts = (
        brief(turn, plan),
        "Steps:",
        *map(_line, plan.steps),
        results_of(turn, [step for step in plan.steps if step.status == "done" and not step.optional]),
        f"Number any new steps from {max(step.id for step in plan.steps) + 1}.",
        request,
    )
    instructions, question = (
        prompt("plans.revise", steps=_about_steps(turn, files=files)),
        "\n".join(filter(None, parts)),
    )
    return structured(turn, Revision, instructions, question, purpose="plan", examples=_REVISIONS, check=check)


def as_step(written: DraftStep) -> Step:
    step = Step(
        id=written.id,
        description=" ".join(written.description.split()),
        expected_result=" ".join(written.expected_result.split()),
        minutes=round(written.minutes),
        manual=written.manual,
    )
    if (tool := (written.tool or "").strip()).lower() not in _NO_TOOL:
        step.tool, step.arguments = tool, written.arguments or {}
    step.depends_on = sorted({*written.depends_on, *references(step)})
    return step


def stated(plan: Plan) -> str:
    """All that the user has said of it."""
    lists = {"Goal": [plan.goal], "Constraints": plan.constraints, "About the user": plan.remembered}
    return "\n".join(f"{title}: {'; '.join(entries)}" for title, entries in lists.items() if entries)


def brief(turn: Turn, plan: Plan) -> str:
    deadline = f", {(plan.deadline - turn.now().date()).days} days before the deadline" if plan.deadline else ""
    return f"{stated(plan)}\nToday: {turn.now():%A %Y-%m-%d}{deadline}\n{say('plans.write_in')}"


def results_of(turn: Turn, steps: Sequence[Step]) -> str:
    """The steps' results, quoted as data, and cut to share the model's room."""
    room = turn.model.profile.room
    return "\n".join(
        f'<result step="{step.id}" of="{step.description}">\n{clip(step.data, room // len(steps))}\n</result>'
        for step in steps
        if step.data
    )


def _line(step: Step) -> str:
    call = str(ToolCall(step.tool, step.arguments)) if step.tool and not step.optional else ""
    notes = (
        "user" if step.manual else "assistant",
        call,
        f"after {', '.join(map(str, step.depends_on))}" if step.depends_on else "",
        "" if step.status in ("pending", "todo") else step.status,
    )
    return f"{step.id}. {step.description} [{'; '.join(filter(None, notes))}]"


def _about_steps(turn: Turn, *, files: bool) -> str:
    specs = [tool.spec for tool in turn.tools]
    listing = [f"- {each.name}: {each.description} {msgspec.json.encode(each.parameters).decode()}" for each in specs]
    if tokens("".join(listing)) > turn.model.profile.room:
        listing = [_signature(each) for each in specs if each.name in (_FILE_TOOLS if files else _LOOK_UPS)]
    return prompt("plans.steps", tools="\n".join(listing) or "-")


def _signature(spec: ToolSpec) -> str:
    return f"- {spec.name}({', '.join(spec.parameters.get('properties', ()))}): {spec.description}"

"""A plan's steps as the model or the user writes them: the first draft, and changes that keep finished work."""

import tomllib
from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from typing import Annotated, Any, Literal

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType, structs

from assistant.core.budget import clip, tokens
from assistant.core.events import Notice, Progress
from assistant.core.messages import ToolCall
from assistant.core.model import ToolSpec
from assistant.core.questions import ask, narrowed
from assistant.core.turn import Turn
from assistant.errors import Failure
from assistant.features.plans import document
from assistant.features.plans import trip as trips
from assistant.features.plans.document import announce
from assistant.features.plans.plan import (
    MINUTES_IN,
    MOST_STEPS,
    Plan,
    Risk,
    Step,
    Trip,
    check_steps,
    references,
    renumber,
    set_due_dates,
    stages,
    without,
)
from assistant.phrases import say
from assistant.prompts import prompt

# What a model is offered when it has no room for every tool.
_LOOK_UPS = ("web_search", "weather")
_FILE_TOOLS = ("read_file", "write_file", "run_shell")
_TOKENS_A_STEP = 65
_NO_TOOL = ("", "none", "null")

_Line = Annotated[str, Meta(max_length=400)]
_WRITTEN = ("description", "manual", "depends_on", "expected_result", "minutes")


class DraftStep(Struct):
    """A step as a model, or a person in an editor, writes it."""

    id: int
    description: _Line
    manual: bool = False
    depends_on: Annotated[list[int], Meta(max_length=MOST_STEPS)] = []
    expected_result: _Line = ""
    takes: Annotated[float, Meta(ge=0, le=1e7)] = 0
    unit: Literal["minutes", "hours", "days", "weeks", "months"] = "minutes"
    tool: str | UnsetType | None = UNSET
    arguments: dict[str, Any] | UnsetType | None = UNSET


_Steps = Annotated[list[DraftStep], Meta(max_length=MOST_STEPS)]


class Draft(Struct):
    finished_when: _Line = ""
    to_write: _Line = ""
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


def draft(turn: Turn, plan: Plan, background: str, *, files: bool) -> str:
    """Give the plan its first steps. Returns what the model takes to be their end."""

    def check(written: Draft) -> None:
        check_steps([_as_step(each) for each in written.steps], [tool.spec.name for tool in turn.tools])

    question = f"{background}\n{brief(turn, plan)}".strip()
    # A model with little room loses its way in a long list, and could not read the plan back to review it.
    most = Meta(max_length=min(turn.model.profile.room // _TOKENS_A_STEP, MOST_STEPS))
    shape = narrowed(Draft, "steps", Annotated[list[DraftStep], most])
    written = ask(turn, shape, "plans.draft", question, background=_about_steps(turn, files=files), check=check)
    plan.steps, plan.risks, plan.assumptions = list(map(_as_step, written.steps)), written.risks, written.assumptions
    return written.finished_when


def _revise(turn: Turn, plan: Plan, request: str) -> Revision:
    files = any(step.tool in _FILE_TOOLS for step in plan.steps)
    parts = (
        brief(turn, plan, countdown=False),  # A small model would give the count back as `days_later`.
        "Steps:",
        *map(_listed, plan.steps),
        results_of(turn, [step for step in plan.steps if step.status == "done" and not step.optional]),
        f"Number any new steps from {max(step.id for step in plan.steps) + 1}.",
        request,
    )
    question = "\n".join(filter(None, parts))
    applied, background = partial(_applied, turn, plan), _about_steps(turn, files=files)
    revision = ask(turn, Revision, "plans.revision", question, background=background, check=applied)
    _adopt(plan, applied(revision))
    return revision


def _as_step(written: DraftStep) -> Step:
    step = Step(
        id=written.id,
        description=" ".join(written.description.split()),
        expected_result=" ".join(written.expected_result.split()),
        minutes=round(written.takes * MINUTES_IN[written.unit]),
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


def brief(turn: Turn, plan: Plan, *, countdown: bool = True) -> str:
    today = turn.now().date()
    left = f", {(plan.deadline - today).days} days before the deadline" if plan.deadline and countdown else ""
    return f"{stated(plan)}\nToday: {today:%A %Y-%m-%d}{left}\n{say('plans.write_in')}"


def results_of(turn: Turn, steps: Sequence[Step]) -> str:
    """The steps' results, quoted as data, and cut to share the model's room."""
    room = turn.model.profile.room
    return "\n".join(
        f'<result step="{step.id}" of="{step.description}">\n{clip(step.data, room // len(steps))}\n</result>'
        for step in steps
        if step.data
    )


def _listed(step: Step) -> str:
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


def review(turn: Turn, plan: Plan, request: str) -> None:
    """The model's one pass over a new plan, which stands as it is if the review is unusable."""
    announce(turn, plan.steps)
    turn.emit(Progress(say("plans.reviewing")))
    try:
        _revise(turn, plan, request)
    except Failure as failure:
        turn.emit(Notice(say("plans.not_reviewed", reason=failure), warning=True))
    else:
        if not plan.changes:
            turn.emit(Notice(say("plans.nothing_to_change")))
        elif not plan.trip:
            renumber(plan.steps)
    _schedule(turn, plan)


def work_around(turn: Turn, plan: Plan, failed: Step) -> None:
    plan.changes = []
    _revise(turn, plan, prompt("plans.work_around", step=failed.id, problem=failed.result))
    _schedule(turn, plan)
    for line in plan.changes:
        turn.emit(Notice(line))


def adapt(turn: Turn, plan: Plan, change: str) -> None:
    """Revise the plan for something that the user says has changed."""
    plan.constraints.append(change)
    plan.changes = [say("plans.new_constraint", change=change)]
    if plan.trip:
        trip, needs = trips.changed(turn, plan.trip, change)
        _retrace(turn, plan, plan.trip, trip)
        if needs:
            _revise(turn, plan, prompt("plans.trip_needs", needs="; ".join(needs)))
    else:
        revision = _revise(turn, plan, f"The user says: {change}")
        moved = plan.deadline and plan.deadline + timedelta(revision.days_later)
        if (deadline := trips.deadline_in(turn, revision.new_deadline, change) or moved) != plan.deadline:
            plan.changes.append(say("plans.stated_deadline", answer=f"{plan.deadline or '-'} → {deadline}"))
            plan.deadline = deadline
        plan.assumptions = [line for line in plan.assumptions if line != say("plans.no_budget")]
    for step in plan.steps:
        if step.status == "todo" and not step.tool:
            step.status = "pending"  # Its notes were written under the old constraints.
    recheck(plan)
    _schedule(turn, plan)


def edit(turn: Turn, plan: Plan) -> None:
    """A mistake sends the user back to their own text, so that nothing they typed is lost."""
    import tomlkit

    draft = {"assumptions": plan.assumptions, "steps": list(map(_as_written, plan.steps)), "risks": plan.risks}
    text = f"# {say('plans.editing_help')}\n\n{tomlkit.dumps(_without_nulls(msgspec.to_builtins(draft)))}"
    while True:
        text = turn.user.edit(text, ".toml")
        try:
            written = msgspec.convert(tomllib.loads(text.removeprefix("\ufeff")), Draft, strict=False)
            edited = _merged(turn, plan, [_as_step(each) for each in written.steps])
            break
        except (ValueError, msgspec.ValidationError) as error:
            turn.emit(Notice(say("plans.bad_edit", problem=error), warning=True))
        if turn.user.ask(say("plans.edit_again"), (say("plans.edit"), say("plans.drop_edit"))) != say("plans.edit"):
            return
    plan.changes, plan.risks, plan.assumptions = [], written.risks, written.assumptions
    _adopt(plan, edited)
    _schedule(turn, plan)


def recheck(plan: Plan) -> None:
    """Reopen the look-ups that could not be made, and those that were worked out from one that is open."""
    for stage in stages(plan.steps):
        for step in stage:
            stale = step.optional and any(plan.step(number).status == "pending" for number in references(step))
            if (step.unchecked or stale) and not (step.manual and step.status == "done"):
                step.status = "pending"


def _schedule(turn: Turn, plan: Plan) -> None:
    if plan.trip:
        return
    plan.assumptions = [line for line in plan.assumptions if line != say("plans.no_deadline")]
    if plan.deadline:
        set_due_dates(plan.steps, turn.now().date(), plan.deadline, event=plan.event)
    elif any(step.manual for step in plan.steps) and not any(step.due for step in plan.steps):
        plan.assumptions.append(say("plans.no_deadline"))


def _applied(turn: Turn, plan: Plan, revision: Revision) -> list[Step]:
    changed = {each.id: _as_step(each) for each in revision.change}
    for step in plan.steps:
        # A trip's calls are not shown to the model, so one that it leaves out has not been dropped.
        if step.optional and (new := changed.get(step.id)) and not new.arguments:
            changed[step.id] = structs.replace(step, description=new.description)
    steps = [changed.pop(step.id, step) for step in plan.steps] + list(changed.values())
    for step in plan.steps:
        if step.id in revision.remove and not _must_stay(step):
            steps = without(steps, step.id)
    return _merged(turn, plan, steps + [_as_step(each) for each in revision.add])


def _retrace(turn: Turn, plan: Plan, old: Trip, new: Trip) -> None:
    """Bring the steps that are worked out from a trip's facts into line with new ones."""
    if (before := document.trip_in_words(old)) != (after := document.trip_in_words(new)):
        plan.changes.append(say("plans.reworded", old=before, new=after))
    try:
        _adopt(plan, _merged(turn, plan, trips.steps_for(new, turn.now().date(), plan.steps)))
    except ValueError as error:
        raise Failure(say("plans.bad_edit", problem=error)) from None
    plan.trip, plan.assumptions = new, trips.assumptions(new)


def _merged(turn: Turn, plan: Plan, steps: list[Step]) -> list[Step]:
    """The new steps with the state of the old ones of the same numbers. Raises ValueError if they are unsound."""
    old, numbers = {step.id: step for step in plan.steps}, [step.id for step in steps]
    merged = [_continuing(plan, old.get(step.id), step) for step in steps]
    merged += [
        structs.replace(each, depends_on=[]) for each in plan.steps if _must_stay(each) and each.id not in numbers
    ]
    check_steps(merged, [tool.spec.name for tool in turn.tools] + [step.tool or "" for step in plan.steps])
    return merged


def _continuing(plan: Plan, old: Step | None, new: Step) -> Step:
    if old and _work(old) == _work(new):
        written = {name: getattr(new, name) for name in _WRITTEN}
        return structs.replace(old, **written, due=new.due or old.due)
    if old and old.status == "done" and not old.optional:
        raise ValueError(say("plans.finished_step", step=old.id))
    # Neither a new number nor new words may make a step that was cut off look as if it had never run.
    tried = (each for each in plan.steps if each.status in ("failed", "interrupted") and _work(each) == _work(new))
    if kept := old if old and _must_stay(old) else next(tried, None):
        new = structs.replace(new, status=kept.status, failure=kept.failure, result=kept.result)
    return structs.replace(new, reminder=old.reminder) if old else new


def _adopt(plan: Plan, steps: list[Step]) -> None:
    """Put the steps in place, and note the difference."""
    old = {step.id: step for step in plan.steps}
    plan.changes += [line for step in steps if (line := _difference(old.pop(step.id, None), step))]
    plan.changes += [say("plans.removed", description=step.description) for step in old.values()]
    plan.steps = steps


def _difference(old: Step | None, new: Step) -> str:
    if old is None:
        return say("plans.added", description=new.description)
    if old.description != new.description:
        return say("plans.reworded", old=old.description, new=new.description)
    if new.optional:
        outdated = new.manual and new.status == "done" and old.arguments != new.arguments
        return say("plans.check_again", description=new.description) if outdated else ""
    before, after = ({"tool": each.tool, "manual": each.manual} | each.arguments for each in (old, new))
    names = [name for name in before | after if before.get(name) != after.get(name)]
    values = "; ".join(f"{name}: {before.get(name, '-')} → {after.get(name, '-')}" for name in names)
    return values and say("plans.changed", description=new.description, values=values)


def _work(step: Step) -> object:
    return (step.tool, step.arguments) if step.tool else (step.description, step.manual)


def _must_stay(step: Step) -> bool:
    """It has had, or may have had, an effect. A look-up can simply be made again."""
    return step.status in ("done", "interrupted") and (step.manual or not step.optional)


def _as_written(step: Step) -> DraftStep:
    return DraftStep(
        step.id, step.description, step.manual, step.depends_on, step.expected_result, step.minutes,
        tool=step.tool, arguments=step.arguments or None,
    )  # fmt: skip


def _without_nulls(value: Any) -> Any:
    """TOML has no null."""
    if isinstance(value, dict):
        return {name: _without_nulls(each) for name, each in value.items() if each is not None}
    return [_without_nulls(each) for each in value if each is not None] if isinstance(value, list) else value

"""Changing a plan: by review, round a failure, for the user's news, or in their editor. Finished work is kept."""

import tomllib
from datetime import date, timedelta
from functools import partial

import msgspec
from msgspec import structs

from assistant.core.events import Notice, Progress
from assistant.core.turn import Turn
from assistant.errors import Failure
from assistant.features.plans import document, drafts
from assistant.features.plans import trip as trips
from assistant.features.plans.document import announce
from assistant.features.plans.drafts import Draft, DraftStep, Revision
from assistant.features.plans.plan import (
    Plan,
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
        revision = _revise(turn, plan, prompt("plans.adapt", change=change))
        moved = plan.deadline and plan.deadline + timedelta(revision.days_later)
        if (deadline := deadline_from(turn, revision.new_deadline, change) or moved) != plan.deadline:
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

    steps = [{name: getattr(step, name) for name in DraftStep.__struct_fields__} for step in plan.steps]
    fields = msgspec.to_builtins({"assumptions": plan.assumptions, "steps": steps, "risks": plan.risks})
    text = f"# {say('plans.editing_help')}\n\n{tomlkit.dumps(_without_nulls(fields))}"
    while True:
        text = turn.user.edit(text, ".toml")
        try:
            written = msgspec.convert(tomllib.loads(text.removeprefix("\ufeff")), Draft, strict=False)
            edited = _merged(turn, plan, [drafts.as_step(each) for each in written.steps])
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


def deadline_from(turn: Turn, phrase: str, source: str) -> date | None:
    when = trips.dates_in(turn, phrase, source)
    return when.last_day if when else None


def _schedule(turn: Turn, plan: Plan) -> None:
    if plan.trip:
        return
    plan.assumptions = [line for line in plan.assumptions if line != say("plans.no_deadline")]
    if plan.deadline:
        set_due_dates(plan.steps, turn.now().date(), plan.deadline, event=plan.event)
    elif any(step.manual for step in plan.steps) and not any(step.due for step in plan.steps):
        plan.assumptions.append(say("plans.no_deadline"))


def _revise(turn: Turn, plan: Plan, request: str) -> Revision:
    revision = drafts.revise(turn, plan, request, partial(_applied, turn, plan))
    _adopt(plan, _applied(turn, plan, revision))
    return revision


def _applied(turn: Turn, plan: Plan, revision: Revision) -> list[Step]:
    changed = {each.id: drafts.as_step(each) for each in revision.change}
    for step in plan.steps:
        # A trip's calls are not shown to the model, so one that it leaves out has not been dropped.
        if step.optional and (new := changed.get(step.id)) and not new.arguments:
            changed[step.id] = structs.replace(step, description=new.description)
    steps = [changed.pop(step.id, step) for step in plan.steps] + list(changed.values())
    for step in plan.steps:
        if step.id in revision.remove and not _must_stay(step):
            steps = without(steps, step.id)
    return _merged(turn, plan, steps + [drafts.as_step(each) for each in revision.add])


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
        written = {name: getattr(new, name) for name in DraftStep.__struct_fields__}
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


def _without_nulls(fields: dict[str, object]) -> dict[str, object]:
    """TOML has no null, and empty lists and tables would only be in the way."""

    def cleaned(value: object) -> object:
        if isinstance(value, dict):
            return {name: cleaned(each) for name, each in value.items() if each not in (None, {})}
        return [cleaned(each) for each in value if each is not None] if isinstance(value, list) else value

    return {name: cleaned(value) for name, value in fields.items() if value}

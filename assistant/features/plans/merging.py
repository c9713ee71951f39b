"""Putting a new version of a plan in place of the old, keeping finished work and noting the difference."""

from msgspec import structs

from assistant.features.plans import drafts, wording
from assistant.features.plans.store import Plan, Step
from assistant.phrases import say

_RELATED = 0.5


def replace(plan: Plan, revised: Plan) -> None:
    """Make the plan the revised one, noting the difference. Steps that stay the same keep their state."""
    unmatched = list(plan.steps)
    pairs: list[tuple[Step | None, Step]] = []
    for step in revised.steps:
        old = _counterpart(step, unmatched, revised.steps)
        unmatched = [each for each in unmatched if each is not old]
        pairs.append((old, step))
    changes = [line for old, new in pairs if (line := _difference(old, new))]
    steps = [_carried_over(old, new) for old, new in pairs]
    for old in unmatched:
        if old.status == "done":
            taken = [step.id for step in steps]
            steps.append(structs.replace(old, id=max(taken) + 1 if old.id in taken else old.id, depends_on=[]))
        else:
            changes.append(say("plans.removed", description=old.description))
    plan.steps, plan.changes = sorted(steps, key=lambda step: step.id), changes
    plan.constraints, plan.assumptions = revised.constraints, revised.assumptions
    plan.destination, plan.risks = revised.destination, revised.risks


def _counterpart(step: Step, candidates: list[Step], siblings: list[Step]) -> Step | None:
    """The old step that this one continues: the same work, or failing that the same number and tool."""
    same = [old for old in candidates if _same_work(old, step)]
    if same:
        return max(same, key=lambda old: (old.description == step.description, old.id == step.id))
    for old in candidates:
        spoken_for = any(_same_work(old, sibling) for sibling in siblings)
        related = old.tool == step.tool if old.tool else wording.overlap(old.description, step.description) >= _RELATED
        # A tool's finished work may have had effects, so its record stays. A trip's look-ups are simply made again.
        replaceable = old.status != "done" or (old.optional and step.optional)
        if old.id == step.id and related and replaceable and not spoken_for:
            return old
    return None


def _same_work(old: Step, new: Step) -> bool:
    if old.status == "done" and old.manual:
        return old.description == new.description
    if old.tool or new.tool:
        return (old.tool, old.arguments) == (new.tool, new.arguments)
    return old.description.casefold() == new.description.casefold()


def _carried_over(old: Step | None, new: Step) -> Step:
    if old is None:
        return new
    if not _same_work(old, new):
        return structs.replace(new, reminder=old.reminder)
    for name in drafts.DraftStep.__struct_fields__:
        setattr(old, name, getattr(new, name))
    old.due = new.due or old.due
    return old


def _difference(old: Step | None, new: Step) -> str:
    if old is None:
        return say("plans.added", description=new.description)
    if old.description != new.description:
        return say("plans.reworded", old=old.description, new=new.description)
    values = [
        f"{name}: {old.arguments.get(name) or '-'} → {new.arguments.get(name) or '-'}"
        for name in old.arguments | new.arguments
        if old.arguments.get(name) != new.arguments.get(name)
    ]
    if old.tool != new.tool:
        values = [f"{old.tool or '-'} → {new.tool or '-'}"]
    return say("plans.changed", description=new.description, values="; ".join(values)) if values else ""

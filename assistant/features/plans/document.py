"""A plan as Markdown, as JSON, as a calendar and on the screen."""

from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256

import msgspec

from assistant.core.events import Checklist, ItemState, Notice, Text
from assistant.core.messages import ToolCall
from assistant.core.turn import Turn
from assistant.features.plans.plan import MINUTES_IN, Plan, Step, StepStatus, Trip, ready, stages
from assistant.phrases import say
from assistant.terminal.output import printable
from assistant.terminal.screen import Screen
from assistant.text.dates.written_out import spell_day
from assistant.text.markdown import escaped

_MARKS: dict[StepStatus, str] = {
    "pending": "○",
    "running": "…",
    "interrupted": "?",
    "failed": "✗",
    "skipped": "–",
    "todo": "☐",
    "done": "✓",
}
_STATES: dict[StepStatus, ItemState] = {
    "pending": "waiting",
    "todo": "waiting",
    "running": "running",
    "done": "done",
    "skipped": "skipped",
    "failed": "failed",
    "interrupted": "failed",
}


def markdown(plan: Plan) -> str:
    """The whole plan with its results."""
    return "\n\n".join(part for part in _parts(plan) if part)


def outline(plan: Plan) -> str:
    """The plan as a nested list, without results."""
    lines = [f"**{escaped(plan.goal)}**\n"]
    for title, steps in staged(plan):
        lines.append(f"- {title}")
        lines += [f"  - {escaped(heading(step))} *({escaped(particulars(step))})*" for step in steps]
    for title, entries in remarks(plan):
        lines += [f"- {title}", *(f"  - {escaped(entry)}" for entry in entries)]
    return "\n".join(lines)


def as_json(plan: Plan) -> dict[str, object]:
    fields: dict[str, object] = msgspec.to_builtins(plan)
    steps = [
        {name: value for name, value in msgspec.to_builtins(step).items() if name not in ("data", "outside", "failure")}
        for step in plan.steps
    ]
    return fields | {"id": str(plan.id or "") or None, "status": plan.status, "steps": steps, "result": markdown(plan)}


def as_calendar(plan: Plan) -> str:
    """Dated steps and a trip's days are events, and the other steps are to-dos."""
    from assistant.features.plans.sights import Day
    from assistant.features.reminders.ics import Entry, calendar

    # The same in every export, so that importing again updates the entries and does not double them.
    prefix = f"plan-{plan.id}-{sha256(plan.goal.encode()).hexdigest()[:12]}"
    entries = []
    for step in plan.steps:
        if step.tool == "trip_days" and step.data:
            for number, day in enumerate(msgspec.json.decode(step.data, type=list[Day]), 1):
                title = say("plans.trip_calendar_day", place=day.place or plan.goal, number=number)
                entries.append(Entry(f"{prefix}-day-{number}", title, day.day, description="\n".join(day.activities)))
        elif step.status != "skipped" and (step.manual or not step.optional):
            notes, done = "\n\n".join(filter(None, (plan.goal, step.result))), step.status == "done"
            entries.append(Entry(f"{prefix}-{step.id}", step.description, step.due, description=notes, done=done))
    return calendar(entries).decode()


def trip_in_words(trip: Trip) -> str:
    parts = (
        " → ".join(say("plans.trip_stop", place=stop.place, days=stop.days) for stop in trip.stops),
        f"{spell_day(trip.start, year=False)} – {spell_day(trip.end)}",
        trip.origin and say("plans.stated_origin", answer=trip.origin),
        say("plans.trip_travellers", count=trip.travellers),
        say("plans.stated_budget", answer=f"{trip.budget:,} {trip.currency}".strip()) if trip.budget else "",
    )
    return " · ".join(filter(None, parts))


def summary(plan: Plan) -> dict[str, object]:
    return {"id": str(plan.id), "goal": plan.goal, "status": plan.status, "steps_done": tally(plan)}


def tally(plan: Plan) -> str:
    return f"{sum(step.status == 'done' for step in plan.steps)}/{len(plan.steps)}"


def staged(plan: Plan) -> list[tuple[str, list[Step]]]:
    return [(say("plans.stage", number=number), steps) for number, steps in enumerate(stages(plan.steps), 1)]


def heading(step: Step) -> str:
    mark = _MARKS["todo" if step.manual and step.status == "pending" else step.status]
    return f"{mark} {step.id}. {step.description}"


def particulars(step: Step) -> str:
    parts = [say("plans.by_you") if step.manual else step.tool or say("plans.by_assistant")]
    if step.minutes:
        parts.append(_duration(step.minutes))
    if step.depends_on:
        parts.append(say("plans.after", steps=", ".join(map(str, step.depends_on))))
    if step.due:
        parts.append(say("plans.due", day=step.due))
    if step.expected_result:
        parts.append(say("plans.expected", result=step.expected_result))
    return " · ".join(parts)


def remarks(plan: Plan) -> list[tuple[str, list[str]]]:
    """The titled lists that go with the steps."""
    return [(title, entries) for title, entries in (*_premises(plan), *_cautions(plan)) if entries]


def next_move(plan: Plan) -> str:
    """The command that takes a saved plan further."""
    if not plan.id:
        return ""
    match plan.status:
        case "done" | "waiting" if any(step.unchecked and step.status != "done" for step in plan.steps):
            return say("plans.next_recheck", id=plan.id)
        case "done":
            return say("plans.next_export", id=plan.id)
        case "waiting" if not ready(plan.steps):
            first = next(step for step in plan.steps if step.status == "todo")
            return say("plans.next_done", id=plan.id, step=first.id)
        case _:
            return say("plans.next_resume", id=plan.id)


def _parts(plan: Plan) -> Iterator[str]:
    yield f"# {escaped(plan.goal)}"
    for title, entries in _premises(plan):
        yield f"**{title}**\n\n{_bullets(entries)}" if entries else ""
    for step in plan.steps:
        yield f"## {escaped(heading(step))}"
        yield f"*{escaped(particulars(step))}*"
        yield step.result
    for title, entries in _cautions(plan):
        yield f"## {title}\n\n{_bullets(entries)}" if entries else ""
    if any(step.is_yours for step in plan.steps):
        yield say("plans.yours")


def _premises(plan: Plan) -> list[tuple[str, list[str]]]:
    return [
        (say("plans.trip"), [trip_in_words(plan.trip)] if plan.trip else []),
        (say("plans.constraints"), plan.constraints),
        (say("plans.remembered"), plan.remembered),
        (say("plans.assumptions"), plan.assumptions),
    ]


def _cautions(plan: Plan) -> list[tuple[str, list[str]]]:
    unchecked = [step for step in plan.steps if step.unchecked]
    return [
        (say("plans.risks"), [f"{each.risk.rstrip('.。')} → {each.mitigation}" for each in plan.risks]),
        (say("plans.unchecked"), [say("plans.at_step", step=step.id, text=step.unchecked) for step in unchecked]),
        (say("plans.changes"), plan.changes),
    ]


def _bullets(lines: list[str]) -> str:
    return "\n".join(f"- {escaped(' '.join(line.split()))}" for line in lines)


def _duration(minutes: int) -> str:
    if minutes < MINUTES_IN["hours"]:
        return say("plans.minutes", count=minutes)
    if minutes < MINUTES_IN["days"]:
        return say("plans.hours", count=f"{round(minutes / 60, 1):g}")
    if (days := round(minutes / MINUTES_IN["days"])) < 14:
        return say("plans.days", count=days) if days > 1 else say("plans.a_day")
    return say("plans.weeks", count=round(days / 7))


def announce(turn: Turn, steps: Sequence[Step]) -> None:
    """Show the steps live. No steps clears them."""
    turn.emit(Checklist(tuple((f"{step.id}. {step.description}", _STATES[step.status]) for step in steps)))


def present(screen: Screen, plan: Plan) -> None:
    screen.emit(Text(markdown(plan)))
    screen.finish()
    if hint := next_move(plan):
        screen.emit(Notice(hint))


def showing_tree(screen: Screen) -> Callable[[Plan], None]:
    def show(plan: Plan) -> None:
        screen.finish()
        _print_tree(plan)

    return show


def _print_tree(plan: Plan) -> None:
    from rich.console import Console
    from rich.text import Text as Styled
    from rich.tree import Tree

    def styled(text: str, style: str = "") -> Styled:
        return Styled(printable(text), style, overflow="fold")

    tree = Tree(styled(plan.goal, "bold"), guide_style="dim")
    for title, steps in staged(plan):
        stage = tree.add(styled(title, "cyan"))
        for step in steps:
            lines = [styled(heading(step)), styled(particulars(step), "dim")]
            if step.tool and not step.optional:  # A trip's calls only repeat its dates and places.
                lines.append(styled(str(ToolCall(step.tool, step.arguments)), "dim"))
            stage.add(Styled("\n").join(lines))
    for title, entries in remarks(plan):
        branch = tree.add(styled(title, "yellow"))
        for entry in entries:
            branch.add(styled(entry))
    Console().print(tree)

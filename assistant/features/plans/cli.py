"""`assistant plan` and `assistant plans`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from assistant.cli.options import DryRun, Json, Limit, ModelName, Private, Tools, Yes
from assistant.config.file import load_settings
from assistant.coordinator import Options
from assistant.core.events import Notice
from assistant.errors import Failure, Misuse
from assistant.features.plans import document
from assistant.features.plans import store as stored
from assistant.features.plans.document import present, showing_tree
from assistant.features.plans.plan import Plan
from assistant.phrases import say, use_language
from assistant.store import erasure
from assistant.terminal.output import (
    confirm,
    print_json,
    print_notice,
    print_table,
    print_text,
    printable,
    write_new_file,
)
from assistant.terminal.screen import Screen, coordinated, open_screen

PlanId = Annotated[int, typer.Argument(metavar="ID", min=1, max=10**18, help="From `assistant plans list`.")]


class Format(StrEnum):
    markdown = "markdown"
    md = "md"
    json = "json"
    ics = "ics"


app = typer.Typer()
plans = typer.Typer(no_args_is_help=True, help="Show, resume, adapt and export plans.")
app.add_typer(plans, name="plans")


@app.command("plan")
def make(
    goal: Annotated[list[str], typer.Argument(metavar="GOAL")],
    constraints: Annotated[
        list[str] | None, typer.Option("--constraint", metavar="TEXT", help="A limit or a resource. May be repeated.")
    ] = None,
    remind: Annotated[bool, typer.Option("--remind", help="Set a reminder for each step that is yours.")] = False,
    model: ModelName = "",
    tools: Tools = "",
    private: Private = False,
    yes: Yes = False,
    dry_run: DryRun = False,
    json: Json = False,
) -> None:
    """Turn a goal into a plan, and carry it out.

    \b
    Examples:
      assistant plan "5 days in Lisbon from 10 May" --constraint "budget 900 EUR"
      assistant plan "move house by 30 June" --remind
    """
    from assistant.features.plans import planner

    if remind and private:
        raise Misuse(say("turn.private"))
    text, options = " ".join(goal), Options(model, tools, yes=yes, private=private, dry_run=dry_run)
    with coordinated(options, json=json) as (coordinator, screen):
        with coordinator.turn(text) as turn:
            plan = planner.start(turn, text, constraints or (), showing_tree(screen))
        if remind and plan.id:
            plan = stored.remind(coordinator.settings, plan.id)
            screen.emit(Notice(_reminders_set(plan)))
        _report(screen, plan, json=json)


@plans.command("list")
def list_plans(limit: Limit = 20, json: Json = False) -> None:
    """List the newest plans."""
    found = stored.recent(limit)
    if json:
        return print_json([document.summary(plan) for plan in found])
    headings = ("ID", say("plans.goal"), say("plans.status"), say("plans.steps_done"))
    rows = [(plan.id, plan.goal, say(f"plans.is_{plan.status}"), document.tally(plan)) for plan in found]
    return print_table(headings, rows, empty=say("plans.none"))


@plans.command()
def show(
    plan_id: PlanId,
    tree: Annotated[bool, typer.Option("--tree", help="Show the steps as a tree, without results.")] = False,
    json: Json = False,
) -> None:
    """Show a plan with its results.

    Example: assistant plans show 1 --tree
    """
    plan = _find(plan_id)
    if json:
        return print_json(document.as_json(plan))
    with open_screen() as (screen, _):
        return showing_tree(screen)(plan) if tree else present(screen, plan)


@plans.command()
def resume(
    plan_id: PlanId,
    again: Annotated[
        list[int] | None, typer.Option(metavar="STEP", help="Repeat this step, though it may have taken effect.")
    ] = None,
    model: ModelName = "",
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Run what is left of a plan. No finished step is repeated.

    Example: assistant plans resume 1
    """
    from assistant.features.plans import planner

    with coordinated(Options(model, yes=yes), json=json) as (coordinator, screen):
        _find(plan_id)
        with coordinator.turn() as turn:
            plan = planner.resume(turn, plan_id, showing_tree(screen), again or ())
        _report(screen, plan, json=json)


@plans.command()
def adapt(
    plan_id: PlanId,
    change: Annotated[list[str], typer.Argument(metavar="CHANGE")],
    model: ModelName = "",
    yes: Yes = False,
    dry_run: DryRun = False,
    json: Json = False,
) -> None:
    """Revise a plan and show the difference. Finished work is kept.

    Example: assistant plans adapt 1 "budget is now 1500 EUR"
    """
    from assistant.features.plans import planner

    text = " ".join(change)
    with coordinated(Options(model, yes=yes, dry_run=dry_run), json=json) as (coordinator, screen):
        with coordinator.turn(text) as turn:
            _find(plan_id)
            plan = planner.adapt(turn, plan_id, text, showing_tree(screen))
        _report(screen, plan, json=json)


@plans.command()
def done(
    plan_id: PlanId,
    steps: Annotated[list[int] | None, typer.Argument(metavar="[STEP]...", help="With none, list yours.")] = None,
    json: Json = False,
) -> None:
    """Tick off steps that you have done.

    Example: assistant plans done 1 5 6
    """
    plan = _find(plan_id)
    if steps:
        plan = stored.tick(plan_id, steps)
    if json:
        return print_json(document.as_json(plan))
    print_text("\n".join(document.heading(step) for step in plan.steps if step.manual or step.id in (steps or ())))
    return print_notice(document.next_move(plan))


@plans.command()
def remind(plan_id: PlanId) -> None:
    """Set a reminder for each step that is yours to do.

    Example: assistant plans remind 1
    """
    _find(plan_id)
    print_text(_reminders_set(stored.remind(load_settings(), plan_id)))


@plans.command()
def export(
    plan_id: PlanId,
    form: Annotated[
        Format | None, typer.Option("--format", "-f", case_sensitive=False, help="Else by the file's ending.")
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Else printed.")] = None,
    json: Json = False,
) -> None:
    """Export a plan as Markdown, JSON or a calendar.

    Example: assistant plans export 1 -o trip.ics
    """
    plan = _find(plan_id)
    match form or ("json" if json else output.suffix[1:].lower() if output else ""):
        case "json":
            text = msgspec.json.format(msgspec.json.encode(document.as_json(plan)).decode()) + "\n"
        case "ics":
            text = document.as_calendar(plan)
        case _:
            text = printable(document.markdown(plan)) + "\n"
    if output:
        write_new_file(output, text)
        print_notice(say("history.saved", path=output))
    else:
        typer.echo(text.encode(), nl=False)


@plans.command()
def delete(plan_id: PlanId, yes: Yes = False) -> None:
    """Delete a plan and its reminders.

    Example: assistant plans delete 1
    """
    plan = _find(plan_id)
    if not confirm(say("plans.really_delete", goal=plan.goal), yes):
        return
    stored.discard(plan_id)
    erasure.scrub()
    print_notice(say("plans.deleted", id=plan_id))


def _find(plan_id: int) -> Plan:
    """The plan, in whose language the command then speaks."""
    plan = stored.find(plan_id)
    use_language(plan.language)
    return plan


def _reminders_set(plan: Plan) -> str:
    return say("plans.reminders_set", count=sum(step.is_yours for step in plan.steps))


def _report(screen: Screen, plan: Plan, *, json: bool) -> None:
    if json:
        print_json(document.as_json(plan))
    else:
        present(screen, plan)
    if stuck := [step for step in plan.steps if step.status in ("failed", "interrupted")]:
        raise Failure(say("plans.unfinished", steps=", ".join(str(step.id) for step in stuck)))

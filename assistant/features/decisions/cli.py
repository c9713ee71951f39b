"""`assistant decide` and `assistant decisions`."""

from typing import Annotated

import typer

from assistant.cli.options import Json, Limit, ModelName, Private
from assistant.coordinator import Options
from assistant.core.events import Text
from assistant.features.decisions import store as stored
from assistant.features.decisions.store import record_outcome
from assistant.features.decisions.weighing import Dilemma, as_markdown, weigh
from assistant.phrases import say
from assistant.terminal.output import print_json, print_table, print_text
from assistant.terminal.screen import coordinated

app = typer.Typer()
decisions = typer.Typer(no_args_is_help=True, help="Past decisions and how they went.")
app.add_typer(decisions, name="decisions")

Id = Annotated[str, typer.Argument(metavar="ID")]


@app.command()
def decide(
    question: Annotated[list[str], typer.Argument(metavar="QUESTION")],
    options: Annotated[
        list[str] | None, typer.Option("--option", "-o", metavar="OPTION", help="With any figures; give two or more.")
    ] = None,
    criteria: Annotated[
        list[str] | None, typer.Option("--criterion", metavar="NAME[=WEIGHT]", help="Proposed if you give none.")
    ] = None,
    constraints: Annotated[
        list[str] | None, typer.Option("--constraint", metavar="TEXT", help="An option that breaks it is ruled out.")
    ] = None,
    context: Annotated[str, typer.Option(help="Anything else that bears on it.")] = "",
    model: ModelName = "",
    private: Private = False,
    json: Json = False,
) -> None:
    """Weigh options against criteria. Prices, times and other figures are compared by code.

    \b
    Example:
      assistant decide "How to get to Lyon?" -o "train: €90, 2h" -o "bus: €25, 6h" \\
        --criterion price=2 --criterion time --criterion comfort
    """
    dilemma = Dilemma(" ".join(question), options or (), criteria or (), constraints or (), context)
    with coordinated(Options(model, tools="none", private=private), json=json) as (coordinator, screen):
        with coordinator.turn(dilemma.question) as turn:
            decision = weigh(turn, dilemma)
        screen.emit(Text(as_markdown(decision)))
    if json:
        print_json(decision)


@decisions.command("list")
def list_decisions(limit: Limit = 50, json: Json = False) -> None:
    """List decisions, the newest first."""
    found = stored.recent(limit)
    if json:
        return print_json(found)
    headings = [say(f"decisions.{name}") for name in ("date", "question", "chosen", "outcome")]
    rows = [(each.id, f"{each.time:%Y-%m-%d}", each.question, each.choice or "-", each.outcome) for each in found]
    return print_table(("ID", *headings), rows, empty=say("decisions.none"))


@decisions.command()
def show(decision_id: Id, json: Json = False) -> None:
    """Show a decision with its scores and reasons.

    Example: assistant decisions show 3
    """
    decision = stored.find(decision_id)
    with coordinated(Options(tools="none"), json=json) as (coordinator, screen):
        coordinator.listen_to(decision.question)
        screen.emit(Text(as_markdown(decision, titled=True)))
    if json:
        print_json(decision)


@decisions.command()
def outcome(decision_id: Id, text: Annotated[list[str], typer.Argument(metavar="TEXT")], json: Json = False) -> None:
    """Record how a decision went. Similar decisions are shown the lesson.

    Example: assistant decisions outcome 3 "The bus was two hours late"
    """
    with coordinated(Options(tools="none"), json=json) as (coordinator, _):
        coordinator.listen_to(" ".join(text))
        lesson = record_outcome(stored.find(decision_id), " ".join(text))
    if json:
        print_json(stored.find(decision_id))
    else:
        print_text(say("decisions.recorded", id=lesson.id, text=lesson.text))

"""`assistant feedback` and `assistant lessons`."""

from datetime import datetime
from typing import Annotated

import typer
from msgspec import structs

from assistant.cli.options import Json, Limit, Yes
from assistant.cli.wiring import coordinated
from assistant.coordinator import Options
from assistant.features.lessons import experiences
from assistant.features.lessons import store as stored
from assistant.features.lessons.display import forget_matching, print_lessons, print_report, take_feedback
from assistant.features.lessons.report import build_report
from assistant.features.lessons.store import Lesson
from assistant.terminal.output import print_json

app = typer.Typer()
lessons = typer.Typer(no_args_is_help=True, help="See and remove what has been learnt.")
app.add_typer(lessons, name="lessons")


@app.command()
def feedback(
    text: Annotated[list[str] | None, typer.Argument(metavar="TEXT")] = None,
    rating: Annotated[int | None, typer.Option(min=1, max=5, metavar="1-5", help="5 is best.")] = None,
    json: Json = False,
) -> None:
    """Rate or correct the last answer. A lasting wish becomes a lesson.

    Example: assistant feedback "too long" --rating 2
    """
    about = experiences.latest()
    # The comment goes to no other model than the one that it is about.
    with coordinated(Options(about.model if about else ""), json=json) as (coordinator, _):
        heard = take_feedback(coordinator, about, " ".join(text or ()), rating)
    if json:
        print_json(structs.asdict(heard.feedback) | {"lessons": list(map(_as_json, heard.lessons))})


@lessons.command("list")
def list_lessons(
    every: Annotated[bool, typer.Option("--all", help="Include replaced and retired lessons.")] = False,
    limit: Limit = 1000,
    json: Json = False,
) -> None:
    """List the lessons in force, each with its evidence."""
    found = stored.recent(limit, active_only=not every)
    if json:
        print_json(list(map(_as_json, found)))
    else:
        print_lessons(found)


@lessons.command()
def forget(wanted: Annotated[list[str], typer.Argument(metavar="ID_OR_WORDS")], yes: Yes = False) -> None:
    """Remove a lesson, its effect and the remark that it came from.

    Example: assistant lessons forget Fahrenheit
    """
    forget_matching(" ".join(wanted), yes=yes)


@lessons.command()
def report(json: Json = False) -> None:
    """Show the rating trend, common complaints, how the tools do, and what would help most."""
    if json:
        print_json(build_report())
    else:
        print_report(build_report())


def _as_json(lesson: Lesson) -> dict[str, object]:
    return structs.asdict(lesson) | {
        "created": datetime.fromtimestamp(round(lesson.created)).astimezone(),
        "evidence": [each.text for each in stored.evidence_for(lesson.id)],
    }

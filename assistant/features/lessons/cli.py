"""`assistant feedback` and `assistant lessons`."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

import typer
from msgspec import structs

from assistant import background
from assistant.cli.options import Json, Limit, Yes
from assistant.coordinator import Coordinator, Options
from assistant.features.lessons import experiences
from assistant.features.lessons import store as stored
from assistant.features.lessons.experiences import Experience
from assistant.features.lessons.learning import find_lessons, forget_lessons
from assistant.features.lessons.report import as_markdown, build_report
from assistant.features.lessons.rules import Heard, give_feedback
from assistant.features.lessons.store import Lesson
from assistant.phrases import say
from assistant.terminal.output import confirm, print_json, print_markdown, print_notice, print_table, print_text
from assistant.terminal.screen import coordinated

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
    background.catch_up()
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
    background.catch_up()
    forget_matching(" ".join(wanted), yes=yes)


@lessons.command()
def report(json: Json = False) -> None:
    """Show the rating trend, common complaints, how the tools do, and what would help most."""
    if json:
        print_json(build_report())
    else:
        print_markdown(as_markdown(build_report()))


def take_feedback(coordinator: Coordinator, about: Experience | None, text: str, rating: int | None) -> Heard:
    coordinator.listen_to(text)
    with coordinator.turn() as turn:
        return give_feedback(turn, about, text, rating)


def print_lessons(found: Sequence[Lesson]) -> None:
    rows = [
        (
            each.id,
            each if each.status == "active" else say(f"lessons.status_{each.status}", lesson=each),
            say(f"lessons.from_{each.source}"),
            "; ".join(dict.fromkeys(evidence.text for evidence in stored.evidence_for(each.id))),
        )
        for each in found
    ]
    headings = ("ID", say("lessons.lesson"), say("lessons.source"), say("lessons.evidence"))
    print_table(headings, rows, empty=say("lessons.none"))


def forget_matching(id_or_words: str, *, yes: bool) -> None:
    found = find_lessons(id_or_words)
    if not yes:
        print_notice("\n".join(f"{each.id}  {each}" for each in found))
    if not confirm(say("lessons.confirm_forget"), yes):
        return print_notice(say("lessons.kept"))
    forget_lessons(found)
    return print_text("\n".join(say("lessons.forgotten", lesson=each) for each in found))


def _as_json(lesson: Lesson) -> dict[str, object]:
    return structs.asdict(lesson) | {
        "created": datetime.fromtimestamp(round(lesson.created)).astimezone(),
        "evidence": [each.text for each in stored.evidence_for(lesson.id)],
    }

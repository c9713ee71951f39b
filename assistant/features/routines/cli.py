"""`assistant routines`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from assistant.cli.options import Json
from assistant.config.file import load_settings
from assistant.conversation.toolbox import load_tools
from assistant.core.events import Event, Notice
from assistant.errors import Failure, Misuse
from assistant.features.reminders.timing import read_schedule
from assistant.features.routines import actions, store
from assistant.features.routines.store import Routine
from assistant.phrases import follow_language, say
from assistant.store import erasure
from assistant.store.derivations import Record
from assistant.terminal.output import print_json, print_notice, print_table, print_text
from assistant.terminal.screen import open_screen

Which = Annotated[int, typer.Argument(metavar="ID", min=1, max=10**18)]

app = typer.Typer()
routines = typer.Typer(no_args_is_help=True, help="Prompts that run on a schedule.")
app.add_typer(routines, name="routines")


@routines.command()
def add(
    words: Annotated[list[str], typer.Argument(metavar="PROMPT")],
    when: Annotated[str, typer.Option("--when", "-w", metavar="PHRASE", help="A time or repeat.")],
    allow: Annotated[
        list[str] | None, typer.Option("--allow", metavar="GLOB,...", help="Tools that it may use unasked.")
    ] = None,
    json: Json = False,
) -> None:
    """Have a prompt answered on a schedule, in this folder.

    Example: assistant routines add "What's on today, and will it rain?" --when "weekdays at 7:30"
    """
    prompt, settings = " ".join(words), load_settings()
    follow_language(f"{prompt} {when}", settings.language)
    now, granted = settings.now(), [glob.strip() for each in allow or () for glob in each.split(",") if glob.strip()]
    prompt, schedule = actions.checked(prompt), read_schedule(when, now)
    for glob in granted:
        if glob in actions.WITHHELD or not load_tools(glob, _tell):
            raise Misuse(say("routines.never_granted", tool=glob))
    obstacles = list(actions.obstacles(settings, _tell))
    _confirm(store.add(prompt, schedule, Path.cwd(), granted, ()), now, json)
    for obstacle in obstacles:
        print_notice(obstacle)


@routines.command("list")
def list_routines(json: Json = False) -> None:
    """List the routines, with their next times and any failure.

    Example: assistant routines list
    """
    now = load_settings().now()
    every = store.listed(now)
    if json:
        return print_json([_as_json(each, now) for each in every])
    rows = [(each.id, each.prompt, _next_time(each, now), ", ".join(each.granted)) for each in every]
    print_table(say("routines.headings").split("|"), rows, empty=say("routines.none"))
    for each in every:
        if each.failure:
            print_notice(say("routines.last_failed", id=each.id, reason=each.failure))
    return None


@routines.command()
def run(routine: Which) -> None:
    """Run one now, on the same terms as the scheduler does. Its schedule stays as it is.

    Example: assistant routines run 1
    """
    found = store.get(routine)
    with open_screen() as (screen, _):
        screen.wait()
        done = actions.run(found, screen.emit)
        screen.finish()
    if done.failure:
        raise Failure(done.failure)


@routines.command()
def pause(routine: Which) -> None:
    """Keep one from running until it is resumed.

    Example: assistant routines pause 1
    """
    store.pause(store.get(routine))
    print_text(say("routines.paused", id=routine))


@routines.command()
def resume(routine: Which, json: Json = False) -> None:
    """Put a paused one back on its schedule.

    Example: assistant routines resume 1
    """
    now = load_settings().now()
    store.resume(store.get(routine), now)
    _confirm(store.get(routine), now, json)


@routines.command()
def delete(routine: Which) -> None:
    """Remove one. Its past answers stay in the history.

    Example: assistant routines delete 1
    """
    erasure.delete(Record("routine", store.get(routine).id))
    erasure.scrub()
    print_text(say("routines.deleted", id=routine))


def _tell(event: Event) -> None:
    if isinstance(event, Notice):
        print_notice(event.text)


def _confirm(routine: Routine, now: datetime, json: bool) -> None:
    if json:
        return print_json(_as_json(routine, now))
    return print_text(actions.confirmation(routine, now))


def _next_time(routine: Routine, now: datetime) -> str:
    return say("routines.is_paused") if routine.paused else routine.schedule.in_words(now) or say("routines.is_over")


def _as_json(routine: Routine, now: datetime) -> dict[str, object]:
    due, started = (
        each and each.astimezone(now.tzinfo).isoformat() for each in (routine.schedule.due, routine.started)
    )
    return {
        "id": routine.id,
        "prompt": routine.prompt,
        "due": due,
        "repeat": routine.schedule.rule or None,
        "paused": routine.paused,
        "allowed": routine.granted,
        "last_run": started,
        "conversation": routine.conversation or None,
        "error": routine.failure or None,
    }

"""`assistant calendars`."""

import sys
from datetime import datetime, timedelta
from typing import Annotated

import typer

from assistant.cli.options import Json
from assistant.config.file import load_settings
from assistant.errors import Failure
from assistant.features.calendars import reading, sources
from assistant.phrases import say
from assistant.terminal.output import print_json, print_notice, print_table, print_text
from assistant.text.dates.written_out import spell_moment

app = typer.Typer()
calendars = typer.Typer(no_args_is_help=True, help="Calendars to read.")
app.add_typer(calendars, name="calendars")


@calendars.command()
def add(
    place: Annotated[str, typer.Argument(metavar="PATH|URL", help="With -, it is read from standard input.")],
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="What to call it.")] = "",
    json: Json = False,
) -> None:
    """Read an .ics file, a folder of them, or a calendar's private address from now on.

    Example: assistant calendars add ~/Calendars/work.ics
    """
    now = load_settings().now()
    source, contents = sources.add(sys.stdin.readline().strip() if place == "-" else place, name)
    for warning in reading.work_ahead(reading.opened(source, now), now).warnings:
        print_notice(warning)
    if json:
        return print_json(_as_json(source, now))
    return print_text(say("calendars.added", id=source.id, name=source.name, count=len(contents.series)))


@calendars.command("list")
def list_calendars(json: Json = False) -> None:
    """List the calendars, and when each was last read.

    Example: assistant calendars list
    """
    now, every = load_settings().now(), sources.listed()
    if json:
        return print_json([_as_json(each, now) for each in every])
    rows = [(each.id, each.name, each.shown, spell_moment(each.read.astimezone(now.tzinfo))) for each in every]
    print_table(say("calendars.headings").split("|"), rows, empty=say("calendars.none"))
    for warning in filter(None, (each.warning(now) for each in every)):
        print_notice(warning)
    return None


@calendars.command()
def refresh() -> None:
    """Read every calendar again now.

    Example: assistant calendars refresh
    """
    now, every = load_settings().now(), [sources.refreshed(each, timedelta()) for each in sources.listed()]
    if warnings := [each.warning(now) for each in every if each.failure]:
        raise Failure(" ".join(warnings))
    print_text(say("calendars.refreshed" if every else "calendars.none"))


@calendars.command()
def remove(calendar: Annotated[str, typer.Argument(metavar="CALENDAR", help="Its id or name.")]) -> None:
    """Stop reading a calendar, and delete the copy. The calendar itself is not touched.

    Example: assistant calendars remove 1
    """
    source = sources.find(calendar)
    sources.remove(source)
    print_text(say("calendars.removed", name=source.name))


def _as_json(source: sources.Source, now: datetime) -> dict[str, object]:
    read = source.read.astimezone(now.tzinfo).isoformat(timespec="seconds")
    return {"id": source.id, "name": source.name, "source": source.shown, "read": read, "error": source.failure or None}

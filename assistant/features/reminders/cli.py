"""`assistant reminders`."""

import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from assistant.cli.options import Json, Limit
from assistant.config.file import load_settings
from assistant.core.hooks import every_hook
from assistant.features.calendars import reading
from assistant.features.reminders import actions, timing
from assistant.features.reminders import store as stored
from assistant.features.reminders.hooks import ringing
from assistant.features.reminders.store import Reminder
from assistant.phrases import follow_language, say
from assistant.store.erasure import scrub
from assistant.system import desktop, scheduler
from assistant.terminal.output import print_json, print_notice, print_quietly, print_table, print_text

Which = Annotated[str, typer.Argument(metavar="REMINDER", help="Its id, or words from it.")]
When = Annotated[str, typer.Option("--when", "-w", metavar="PHRASE", help="A time in English or Chinese.")]

app = typer.Typer()
reminders = typer.Typer(no_args_is_help=True, help="Reminders and to-dos.")
app.add_typer(reminders, name="reminders")


@reminders.command("list")
def list_reminders(
    with_done: Annotated[bool, typer.Option("--all", help="Show finished ones too.")] = False,
    limit: Limit = 1000,
    json: Json = False,
) -> None:
    """List reminders, soonest first, and then to-dos.

    Example: assistant reminders list --all
    """
    now, found = _begin(), stored.listed(limit, with_done=with_done)
    if json:
        return print_json([_as_json(each, now) for each in found])
    return print_reminders(found, now)


@reminders.command()
def add(
    words: Annotated[list[str], typer.Argument(metavar="TEXT")],
    when: When = "",
    event: Annotated[str, typer.Option("--event", metavar="WORDS", help="Count --when from this event.")] = "",
    json: Json = False,
) -> None:
    """Set a reminder, or with no --when add a to-do.

    Example: assistant reminders add "call Mum" --when "next Friday at 4"
    """
    text = " ".join(words)
    now = _begin(f"{text} {when}")
    if event:
        schedule, event_date = timing.leading(reading.added(now), event, when, now)
        added = stored.add(actions.checked(text), "user", schedule)
        if event_date:
            print_notice(event_date)
    else:
        added = actions.add(text, when, now)
    _confirm(added, now, json)
    if advice := actions.install_advice(added):
        print_notice(advice)


@reminders.command()
def change(
    reminder: Which,
    text: Annotated[str, typer.Option("--text", metavar="TEXT", help="Its new wording.")] = "",
    when: When = "",
    json: Json = False,
) -> None:
    """Reword or move a reminder. What --when does not say stays as it was.

    Example: assistant reminders change dentist --when "an hour later"
    """
    now = _begin(f"{reminder} {text} {when}")
    found = actions.find(reminder)
    _confirm(actions.change(found, *actions.revised(found, text, when, now), now), now, json)


@reminders.command()
def done(
    reminder: Which,
    for_good: Annotated[bool, typer.Option("--for-good", help="End its repeats too.")] = False,
    json: Json = False,
) -> None:
    """Finish a reminder or to-do. One that repeats is finished for this time only.

    Example: assistant reminders done 3
    """
    now = _begin(reminder)
    found = actions.find(reminder)
    sentence = actions.finish(found, now, for_good=for_good)
    if json:
        return print_json(_as_json(stored.get(found.id) or found, now))
    return print_text(sentence)


@reminders.command()
def snooze(
    reminder: Which,
    words: Annotated[list[str] | None, typer.Argument(metavar="[PHRASE]", help="10 minutes if left out.")] = None,
    when: When = "",
    json: Json = False,
) -> None:
    """Put a reminder off, or give a to-do a time.

    Example: assistant reminders snooze 3 "2 hours"
    """
    phrase = when or " ".join(words or ())
    now = _begin(f"{reminder} {phrase}")
    _confirm(actions.snooze(actions.find(reminder), phrase, now), now, json)


@reminders.command()
def delete(reminder: Which) -> None:
    """Remove a reminder for good, with all its repeats.

    Example: assistant reminders delete 3
    """
    _begin(reminder)
    found = actions.find(reminder)
    stored.delete(found.id)
    scrub()
    print_text(say("reminders.deleted", text=found.text))


@reminders.command()
def check(
    background: Annotated[bool, typer.Option("--background", help="Only notify the desktop, as a timer does.")] = False,
    json: Json = False,
) -> None:
    """Show each reminder that has fallen due, once, here and on the desktop, and run the routines that are due.

    Example: assistant reminders check
    """
    now, settings = _begin(), load_settings()
    with ringing(settings):
        for hooks in every_hook():
            hooks.scheduled(settings)
    if json:
        print_json([] if background else [_as_json(reminder, now, due) for reminder, due in stored.take_unshown()])
    elif not background:
        for line in (line for hooks in every_hook() for line in hooks.news(settings)):
            print_text(line)


@reminders.command()
def install(remove: Annotated[bool, typer.Option("--remove", help="Take it off the schedule.")] = False) -> None:
    """Have the system deliver reminders and run routines while no chat is open.

    Example: assistant reminders install
    """
    if remove:
        return print_text(say("reminders.uninstalled" if scheduler.remove() else "reminders.not_installed"))
    return install_scheduler()


@reminders.command()
def export(
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="Standard output if left out.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="The same.")] = None,
) -> None:
    """Write the open reminders and to-dos as an .ics calendar.

    Example: assistant reminders export -o reminders.ics
    """
    from assistant.features.reminders import ics

    zone = _begin().tzinfo
    # A rule needs the zone's name to keep its hour through daylight saving. A single time needs none.
    entries = []
    for each in stored.listed():
        first, rule = each.schedule.first, each.schedule.rule
        entries.append(ics.Entry(each.uid, each.text, first.replace(tzinfo=zone) if first else each.due, rule=rule))
    content = ics.calendar(entries)
    if file := output or file:
        ics.save(file, content)
        print_notice(say("reminders.saved", path=file))
    else:
        sys.stdout.buffer.write(content)


def print_reminders(found: list[Reminder], now: datetime) -> None:
    rows = [(each.id, each.text, actions.when_due(each, now)) for each in found]
    print_table((say("reminders.id"), say("reminders.text"), say("reminders.when")), rows, empty=say("reminders.none"))
    if (more := stored.count_open() - len(found)) > 0:
        print_quietly(say("reminders.more", count=more))


def install_scheduler() -> None:
    print_text(say("reminders.installed", scheduler=scheduler.install()))
    if not desktop.is_available():
        print_quietly(say("reminders.no_desktop"))


def _begin(typed: str = "") -> datetime:
    """Take up the user's language, and give their time."""
    settings = load_settings()
    follow_language(typed, settings.language)
    return stored.local_now(settings)


def _confirm(reminder: Reminder, now: datetime, json: bool) -> None:
    if json:
        return print_json(_as_json(reminder, now))
    return print_text(actions.confirmation(reminder, now))


def _as_json(reminder: Reminder, now: datetime, fell_due: datetime | None = None) -> dict[str, object]:
    due = fell_due or reminder.due
    return {
        "id": reminder.id,
        "text": reminder.text,
        "due": due and due.astimezone(now.tzinfo).isoformat(),
        "repeat": reminder.schedule.rule or None,
        "done": reminder.done,
    }

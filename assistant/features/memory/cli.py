"""`assistant memory`."""

import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from assistant import background
from assistant.cli.options import Json, Limit, Yes
from assistant.config.file import load_settings
from assistant.core.cancellation import Cancellation
from assistant.core.events import Text
from assistant.errors import Failure, Refused
from assistant.features.memory import transfer
from assistant.features.memory.display import print_found, print_memories
from assistant.features.memory.facts import save_fact
from assistant.features.memory.indexing import index_all, index_some
from assistant.features.memory.matching import matching
from assistant.features.memory.search import best_matches
from assistant.phrases import say
from assistant.store import jobs
from assistant.terminal.output import confirm, print_json, print_notice, print_text
from assistant.terminal.screen import open_screen

_LONGEST_WAIT_SECONDS = 30

Words = Annotated[list[str], typer.Argument(metavar="WORDS")]

app = typer.Typer()
memory = typer.Typer(no_args_is_help=True, help="See and remove what is known about you.")
app.add_typer(memory, name="memory")


@memory.command("list")
def list_memories(
    limit: Limit = 200,
    superseded: Annotated[bool, typer.Option("--all", help="Include facts that newer ones replaced.")] = False,
    json: Json = False,
) -> None:
    """List facts, then imported passages, newest first.

    Example: assistant memory list -n 10
    """
    _let_jobs_finish()
    print_memories(limit, superseded=superseded, json=json)


@memory.command()
def add(words: Annotated[list[str], typer.Argument(metavar="TEXT")], json: Json = False) -> None:
    """Save a fact.

    Example: assistant memory add "I am allergic to peanuts"
    """
    saved = save_fact(" ".join(words), _now())
    index_some(Cancellation())
    if json:
        return print_json({"id": saved.fact.name, "text": saved.fact.text, "time": saved.fact.time})
    return print_text(str(saved))


@memory.command()
def search(words: Words, limit: Limit = 10, json: Json = False) -> None:
    """Search facts, imported passages and past conversations, best first.

    Example: assistant memory search "what did I say about the lease last week"
    """
    _let_jobs_finish()
    print_found(best_matches(" ".join(words), _now(), limit), json=json)


@memory.command()
def forget(words: Annotated[list[str], typer.Argument(metavar="ID|WORDS")], yes: Yes = False) -> None:
    """Delete a fact for good, and redact the passages that state it.

    Example: assistant memory forget where I live
    """
    _let_jobs_finish()
    found = matching(" ".join(words))
    print_text(str(found))
    if not confirm(say("memory.sure"), yes):
        raise Refused(say("turn.declined"))
    found.carry_out()
    print_text(say("memory.forgotten"))


@memory.command("import")
def import_file(
    file: Annotated[typer.FileBinaryRead, typer.Argument(metavar="FILE", help="JSON Lines, or - for the pipe.")],
    json: Json = False,
) -> None:
    """Add memories from JSON Lines: "text", and optionally "id", "time", "speaker" and "conversation".

    Example: assistant memory import memories.jsonl
    """
    added, known = transfer.import_file(file, _now())
    with open_screen(json=json) as (screen, _):
        if load_settings().memory.embeddings:
            index_all(screen.emit)
        screen.emit(Text(say("memory.imported_some" if known else "memory.imported", added=added, known=known)))
    if json:
        print_json({"imported": added, "skipped": known})


@memory.command()
def export(
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="A new file to write.")] = None,
) -> None:
    """Write every memory as JSON Lines, which `memory import` reads.

    Example: assistant memory export -o memories.jsonl
    """
    _let_jobs_finish()
    if not output:
        sys.stdout.buffer.writelines(transfer.export_lines())
        return
    try:
        output.touch(mode=0o600, exist_ok=False)
        with output.open("wb") as file:
            file.writelines(transfer.export_lines())
    except OSError as error:
        raise Failure(say("memory.cannot_write", path=output, reason=error.strerror)) from None
    print_notice(say("history.saved", path=output))


def _let_jobs_finish() -> None:
    """What was said a moment ago may still be on its way into memory."""
    if jobs.pending():
        background.wait.if_host_runs(_LONGEST_WAIT_SECONDS)


def _now() -> datetime:
    return datetime.now(load_settings().zone())

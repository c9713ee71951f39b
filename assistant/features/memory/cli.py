"""`assistant memory`."""

import sys
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from assistant import background
from assistant.cli.options import Json, Limit, Yes
from assistant.config.file import load_settings
from assistant.core.cancellation import Cancellation
from assistant.core.events import Text
from assistant.errors import Refused
from assistant.features.memory import store as memories
from assistant.features.memory.facts import Saved, edit_fact, export_lines, import_file, restore_fact, save_fact
from assistant.features.memory.forgetting import matching
from assistant.features.memory.search import best_matches, index_all, index_some
from assistant.features.memory.store import Kind, Memory, Passage
from assistant.phrases import say
from assistant.terminal.output import confirm, print_json, print_notice, print_table, print_text, write_new_file
from assistant.terminal.screen import open_screen

_SHOWN_LENGTH = 300

Id = Annotated[str, typer.Argument(metavar="ID", help="As `memory list --all` shows it.")]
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
    background.catch_up()
    print_memories(limit, superseded=superseded, json=json)


@memory.command()
def add(words: Annotated[list[str], typer.Argument(metavar="TEXT")], json: Json = False) -> None:
    """Save a fact.

    Example: assistant memory add "I am allergic to peanuts"
    """
    _print_saved(save_fact(" ".join(words), _now()), json=json)


@memory.command()
def edit(name: Id, words: Annotated[list[str], typer.Argument(metavar="TEXT")], json: Json = False) -> None:
    """Reword a fact. The old wording is kept as superseded.

    Example: assistant memory edit 62074fe6 "My daughter is called Maja"
    """
    _print_saved(edit_fact(name, " ".join(words), _now()), json=json)


@memory.command()
def restore(name: Id) -> None:
    """Bring back a fact that a newer one replaced.

    Example: assistant memory restore 62074fe6
    """
    print_text(say("memory.restored", fact=restore_fact(name).text))


@memory.command()
def search(words: Words, limit: Limit = 10, json: Json = False) -> None:
    """Search facts, imported passages and past conversations, best first.

    Example: assistant memory search "what did I say about the lease last week"
    """
    background.catch_up()
    print_found(best_matches(" ".join(words), _now(), limit), json=json)


@memory.command()
def forget(words: Annotated[list[str], typer.Argument(metavar="ID|WORDS")], yes: Yes = False) -> None:
    """Delete a fact, or all that has some words, for good.

    Example: assistant memory forget Oslo
    """
    background.catch_up()
    if not forget_matching(" ".join(words), yes=yes):
        raise Refused(say("turn.declined"))


@memory.command("import")
def import_memories(
    file: Annotated[typer.FileBinaryRead, typer.Argument(metavar="FILE", help="JSON Lines, or - for the pipe.")],
    json: Json = False,
) -> None:
    """Add memories from JSON Lines: "text", and optionally "id", "time", "speaker" and "conversation".

    Example: assistant memory import memories.jsonl
    """
    added, known = import_file(file, _now())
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
    background.catch_up()
    if output:
        write_new_file(output, b"".join(export_lines()).decode())
        print_notice(say("memory.exported", path=output))
    else:
        sys.stdout.buffer.writelines(export_lines())


def forget_matching(wanted: str, *, yes: bool) -> bool:
    """Show what would go, and tell whether the user agreed."""
    going = matching(wanted)
    print_text(str(going))
    if agreed := confirm(say("memory.sure"), yes):
        going.carry_out()
        print_text(say("memory.forgotten"))
    return agreed


def print_memories(limit: int, *, superseded: bool = False, json: bool = False) -> None:
    kinds: list[Kind] = ["fact", "superseded", "passage"] if superseded else ["fact", "passage"]
    found: list[Memory] = []
    for kind in kinds:
        found += memories.newest(kind, limit - len(found))
    print_found(found, json=json, empty="memory.nothing_yet")
    if len(found) == limit and (total := sum(map(memories.count, kinds))) > limit:
        print_notice(say("memory.more", shown=limit, total=total))


def print_found(found: Sequence[Memory | Passage], *, json: bool = False, empty: str = "memory.nothing_found") -> None:
    zone = load_settings().zone()
    dated = [(each, datetime.fromtimestamp(each.created // 1, zone)) for each in found]
    if json:
        return print_json([_as_json(each, time) for each, time in dated])
    rows = [(each.name, time.date(), _shown(each)) for each, time in dated]
    return print_table((say("memory.id"), say("memory.date"), say("memory.text")), rows, empty=say(empty))


def _as_json(memory: Memory | Passage, time: datetime) -> dict[str, object]:
    source = {"speaker": memory.speaker, "conversation": memory.conversation}
    return {"id": memory.name, "text": memory.text, "time": memory.time or time, **source, "kind": memory.kind}


def _shown(memory: Memory | Passage) -> str:
    text = memory.text[:_SHOWN_LENGTH] + "…" * (len(memory.text) > _SHOWN_LENGTH)
    if memory.kind == "superseded":
        return say("memory.superseded", text=text)
    return f"{memory.speaker}: {text}" if memory.speaker else text


def _print_saved(saved: Saved, *, json: bool) -> None:
    index_some(Cancellation())
    if json:
        return print_json({"id": saved.fact.name, "text": saved.fact.text, "time": saved.fact.time})
    return print_text(str(saved))


def _now() -> datetime:
    return load_settings().now()

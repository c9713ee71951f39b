"""`assistant shell`."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer
from msgspec import Meta, Struct

from assistant.cli.options import ModelName
from assistant.coordinator import Options
from assistant.core.events import Progress, Text
from assistant.core.messages import from_user
from assistant.core.model import Request
from assistant.core.structured import structured
from assistant.core.turn import Turn
from assistant.errors import Misuse
from assistant.features.code.hooks import SYSTEM
from assistant.phrases import say
from assistant.prompts import prompt
from assistant.terminal.output import print_text, revealed
from assistant.terminal.screen import coordinated

app = typer.Typer()

_PARSE_WITHOUT_RUNNING = ("sh", "bash", "dash", "zsh")


class Proposal(Struct):
    command: Annotated[str, Meta(min_length=1, max_length=1000)]


_EXAMPLES = (
    ("Linux, bash. Task: count the lines in all Python files", Proposal("find . -name '*.py' -exec cat {} + | wc -l")),
    ("macOS, zsh. Task: 哪个进程占用了 8080 端口", Proposal("lsof -i :8080")),
    ("Linux, bash. Task: the three largest things in Downloads", Proposal("du -sh ~/Downloads/* | sort -rh | head -3")),
    ("Linux, bash. Task: lower-case the .TXT endings", Proposal('for f in *.TXT; do mv -n "$f" "${f%.*}.txt"; done')),
    ("Linux, bash. Task: how many lines say timed out", Proposal("grep -r 'timed out' . | wc -l")),
    ("Linux, bash. Task: unstage everything in git", Proposal("git restore --staged .")),
    ("Linux, bash. Task: 哪些程序最占 CPU", Proposal("ps aux --sort=-%cpu | head")),
    ("Windows, cmd. Task: list the folders here, newest first", Proposal("dir /ad /o-d")),
)


@app.command()
def shell(words: Annotated[list[str], typer.Argument(metavar="TASK")], model: ModelName = "") -> None:
    """Propose one command for your own shell, to run, edit, explain or cancel. Piped, it prints the bare command.

    Example: assistant shell "find files over 100 MB"
    """
    if not (task := " ".join(words).strip()):
        raise Misuse(say("code.no_task"))
    program = os.environ.get("SHELL") if os.name == "posix" else os.environ.get("COMSPEC")
    setting = f"{SYSTEM}, {Path(program or 'sh').stem}. Task: {task}"
    with coordinated(Options(model, tools="none")) as (coordinator, _), coordinator.turn(task) as turn:
        turn.emit(Progress(say("code.proposing")))
        command = structured(
            turn,
            Proposal,
            prompt("code.propose"),
            setting,
            purpose="code",
            examples=_EXAMPLES,
            check=lambda proposal: _check(proposal, program),
            max_tokens=200,
        ).command.strip()
        turn.emit(Progress(""))
        if not (turn.user.present and sys.stdout.isatty()):
            return print_text(command)
        chosen = _chosen(turn, command, setting)
    if chosen:
        raise typer.Exit(subprocess.run(chosen, shell=True, executable=program).returncode)
    return None


def _check(proposal: Proposal, program: str | None) -> None:
    """What the user reads must be all that runs, and their shell must be able to parse it."""
    if not (command := proposal.command.strip()) or not command.isprintable():
        raise ValueError("the command must be one line of visible characters")
    if program and Path(program).name in _PARSE_WITHOUT_RUNNING and shutil.which(program):
        parsed = subprocess.run([program, "-n", "-c", command], capture_output=True, text=True, errors="replace")
        if parsed.returncode:
            raise ValueError(parsed.stderr.strip()[:300])


def _chosen(turn: Turn, command: str, setting: str) -> str:
    """The command to run, or "" if the user cancels."""
    run, edit, explain, cancel = (say(f"code.{name}") for name in ("run", "edit", "explain", "cancel"))
    while command and (answer := turn.user.ask(revealed(command), (run, edit, explain, cancel))) not in (cancel, ""):
        if answer == run:
            return command
        if answer == edit:
            command = turn.user.edit(command, ".sh").strip()
        else:
            question = from_user(f"{setting}\nCommand: {command}")
            request = Request(prompt("code.explain"), [question], purpose="code")
            for piece in turn.model.respond(request, turn.cancel):
                if isinstance(piece, str):
                    turn.emit(Text(piece))
    return ""

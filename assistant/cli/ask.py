"""`assistant ask` and `assistant chat`."""

import os
import select
import sys
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from assistant.cli.options import Continue, DryRun, Json, ModelName, Private, Resume, System, Tools, Yes
from assistant.coordinator import Answer, Options
from assistant.core.approval import User
from assistant.core.events import Notice, Text
from assistant.core.messages import Attachment
from assistant.core.model import Schema
from assistant.errors import Cancelled, Misuse, Unfinished
from assistant.phrases import say
from assistant.scripting import Response
from assistant.terminal.device import has_keyboard
from assistant.terminal.output import print_json, print_notice
from assistant.terminal.screen import coordinated, open_screen

_FIRST_BYTE_SECONDS = 3
_MOST_PIPED_BYTES = 20_000_000

app = typer.Typer()


@app.command()
def ask(
    prompt: Annotated[
        list[str] | None, typer.Argument(metavar="PROMPT", help="Read from the pipe if left out.")
    ] = None,
    files: Annotated[
        list[str] | None, typer.Option("--file", "-f", metavar="FILE", help="A document, picture, recording or URL.")
    ] = None,
    latest: Continue = False,
    resume: Resume = "",
    model: ModelName = "",
    tools: Tools = "",
    system: System = "",
    schema: Annotated[
        str | None, typer.Option(metavar="FILE|JSON", help="Print only JSON that fits this JSON Schema.")
    ] = None,
    stdin: Annotated[
        bool | None, typer.Option("--stdin/--no-stdin", help="Wait for piped input however long, or ignore it.")
    ] = None,
    private: Private = False,
    yes: Yes = False,
    dry_run: DryRun = False,
    json: Json = False,
) -> None:
    """Ask one question. Piped output holds the answer alone.

    \b
    Examples:
      assistant ask "What time is it in Tokyo?"
      assistant ask "When does the lease end?" -f lease.pdf
      git diff | assistant ask "Write a commit message"
      assistant ask /translate < letter.txt
    """
    text = " ".join(prompt or ()).strip()
    piped = "" if stdin is False else _piped_input(patient=stdin or not (text or files))
    attached: list[str | Attachment] = list(files or ())
    if "@" in text or "/" in text:
        from assistant.terminal.commands import mentioned_files

        attached += mentioned_files(text)
    if text and piped:
        attached.append(Attachment("stdin", piped))
    if not (text or piped or attached):
        raise Misuse(say("cli.empty_prompt"))
    options = Options(model, tools, system, yes, private, dry_run, None if schema is None else _read_schema(schema))
    with coordinated(options, json=json or (schema is not None and not dry_run)) as (coordinator, screen):
        if text.startswith("/"):
            text = _expanded(text, coordinator.user, attached=bool(piped or files))
        if latest or resume:
            coordinator.resume(resume)
        screen.wait()
        answer = coordinator.answer(text or piped, attached, "outside" if piped and not text else "user")
        if dry_run:
            screen.emit(Text(_planned(answer)))
        screen.finish()
        for line in coordinator.news():
            screen.emit(Notice(line))
        if json:
            print_json(Response.of(answer, coordinator))
        elif schema is not None and answer.text and not dry_run:
            print_json(msgspec.Raw(answer.text))
    if answer.interrupted:
        raise Cancelled
    if answer.limit:
        raise Unfinished


def _expanded(text: str, user: User, *, attached: bool) -> str:
    """The saved prompt that the text names. A question may also start with a path."""
    from assistant.terminal.commands import COMMAND, filled, saved_prompts

    if not (command := COMMAND.fullmatch(text)):
        return text
    if file := saved_prompts().get(command[1].lower()):
        return filled(file, command[2] or "", user.ask, attached)
    if os.path.lexists(f"/{command[1]}"):
        return text
    raise Misuse(say("cli.no_saved_prompt", name=command[1], names=", ".join(saved_prompts()) or "-"))


def _read_schema(given: str) -> Schema:
    if not given.lstrip().startswith("{"):
        from assistant.text.documents.text import decoded

        try:
            given = decoded(given, Path(given).expanduser().read_bytes())
        except OSError as error:
            raise Misuse(say("cli.no_schema", path=given, reason=error.strerror)) from None
    try:
        return msgspec.json.decode(given, type=Schema)
    except msgspec.DecodeError as error:
        raise Misuse(say("turn.bad_schema", problem=error)) from None


def _planned(answer: Answer) -> str:
    if not answer.calls:
        return "" if answer.text else say("cli.no_call_planned")
    return "\n\n".join(f"`{call}`" for call, _ in answer.calls)


def _piped_input(*, patient: bool) -> str:
    """An idle pipe and a slow one look alike, so with a prompt at hand the wait for the first byte is bounded."""
    if sys.stdin is None or sys.stdin.isatty():
        return ""
    if not patient and os.name == "posix" and not select.select([sys.stdin], [], [], _FIRST_BYTE_SECONDS)[0]:
        print_notice(say("cli.idle_pipe", seconds=_FIRST_BYTE_SECONDS))
        return ""
    data = sys.stdin.buffer.read(_MOST_PIPED_BYTES + 1)
    if len(data) > _MOST_PIPED_BYTES:
        raise Misuse(say("cli.pipe_too_large", megabytes=_MOST_PIPED_BYTES // 10**6))
    if not data:
        return ""
    from assistant.text.documents.text import decoded

    return decoded("stdin", data).strip()


@app.command()
def chat(
    latest: Continue = False,
    resume: Resume = "",
    model: ModelName = "",
    tools: Tools = "",
    system: System = "",
    private: Private = False,
) -> None:
    """Talk with the assistant. Piped input is taken as one question.

    \b
    Examples:
      assistant
      assistant -c
      assistant -m ollama:qwen3 --tools clock,calculate
    """
    if not has_keyboard():
        ask(latest=latest, resume=resume, model=model, tools=tools, system=system, private=private)
        return
    from assistant.terminal.chat import TerminalChat
    from assistant.terminal.slash import recap

    with open_screen() as (screen, user):
        talk = TerminalChat(Options(model=model, tools=tools, system=system, private=private), screen, user)
        if tools:
            _ = talk.coordinator.tools  # A pattern that matches nothing would otherwise fail every turn.
        if latest or resume:
            talk.coordinator.resume(resume)
            recap(talk)
        talk.run()

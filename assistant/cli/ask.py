"""`assistant ask`."""

import os
import select
import sys
from typing import Annotated

import typer

from assistant.cli.options import Continue, DryRun, Json, ModelName, Private, Resume, Tools, Yes
from assistant.cli.tools import call_as_json
from assistant.cli.wiring import coordinated
from assistant.coordinator import Answer, Options
from assistant.core.events import Notice, Text
from assistant.core.messages import Attachment
from assistant.errors import Cancelled, Misuse
from assistant.phrases import say
from assistant.terminal.output import print_json, print_notice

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
    system: Annotated[str, typer.Option(metavar="TEXT", help="Further instructions for the model.")] = "",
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
    """
    text = " ".join(prompt or ()).strip()
    piped = "" if stdin is False else _piped_input(patient=stdin or not (text or files))
    attached: list[str | Attachment] = list(files or ())
    if "@" in text or "/" in text:
        from assistant.terminal.mentions import mentioned_files

        attached += mentioned_files(text)
    if text and piped:
        attached.append(Attachment("stdin", piped))
    if not (text or piped or attached):
        raise Misuse(say("cli.empty_prompt"))
    with coordinated(Options(model, tools, system, yes, private, dry_run), json=json) as (coordinator, screen):
        if latest or resume:
            coordinator.resume(resume)
        screen.wait()
        answer = coordinator.answer(text or piped, attached)
        if dry_run:
            screen.emit(Text(_planned(answer)))
        screen.finish()
        for line in coordinator.news():
            screen.emit(Notice(line))
        if json:
            print_json(
                {
                    "answer": answer.text,
                    "conversation": coordinator.conversation,
                    "model": coordinator.model.name,
                    "memories_used": answer.memories,
                    "tool_calls": [call_as_json(*each) for each in answer.calls],
                    "usage": answer.usage,
                }
            )
    if answer.interrupted:
        raise Cancelled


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

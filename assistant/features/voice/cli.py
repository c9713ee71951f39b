"""`assistant transcribe` and `assistant speak`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from msgspec import structs

from assistant.cli.options import Json
from assistant.coordinator import Options
from assistant.errors import Misuse
from assistant.features.voice.listening import passages
from assistant.features.voice.voices import system_voices
from assistant.phrases import say
from assistant.system.paths import find_path
from assistant.system.requirements import require
from assistant.terminal.device import is_terminal
from assistant.terminal.output import print_json, print_table, print_text
from assistant.terminal.screen import coordinated
from assistant.text.documents.text import decoded

app = typer.Typer()


@app.command()
def transcribe(
    file: Annotated[str, typer.Argument(metavar="FILE", help="WAV, FLAC, MP3, M4A or OGG, of any length.")],
    language: Annotated[str, typer.Option(metavar="CODE", help="Such as en or zh. Detected if left out.")] = "",
) -> None:
    """Turn an audio file into text.

    \b
    Example:
      assistant transcribe meeting.m4a > meeting.txt
    """
    with coordinated(Options(tools="none")) as (coordinator, screen), coordinator.turn() as turn:
        path = find_path(file, turn.folder)
        if path is None or not path.is_file():
            raise Misuse(say("voice.no_such_file", path=file))
        voice = structs.replace(turn.settings.voice, language=language or turn.settings.voice.language)
        turn = structs.replace(turn, settings=structs.replace(turn.settings, voice=voice))
        with path.open("rb") as recording:
            for passage in passages(turn, recording, path.name):
                with screen.paused():
                    print_text(passage)
                    sys.stdout.flush()


@app.command()
def speak(
    text: Annotated[list[str] | None, typer.Argument(metavar="TEXT", help="Read from the pipe if left out.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Save as .wav, .flac, .mp3, .m4a or .ogg.")
    ] = None,
    voices: Annotated[bool, typer.Option("--voices", help="List the system's voices instead.")] = False,
    json: Json = False,
) -> None:
    """Say a text aloud, or save it as audio. Markdown marks, code and URLs are skipped.

    \b
    Examples:
      assistant speak "Dinner is ready"
      assistant speak -o notes.mp3 < notes.md
    """
    require("voice")
    from assistant.features.voice.speaking import save_speech, say_aloud

    if voices and json:
        return print_json(system_voices())
    if voices:
        rows = [(voice.id, voice.name, voice.language) for voice in system_voices()]
        return print_table(say("voice.voice_headings").split(","), rows, empty=say("voice.no_voices"))
    markdown = " ".join(text or ())
    if not markdown and sys.stdin and not is_terminal(sys.stdin) and (piped := sys.stdin.buffer.read()):
        markdown = decoded("stdin", piped)
    with coordinated(Options(tools="none")) as (coordinator, screen):
        coordinator.listen_to(markdown)
        if output:
            return save_speech(markdown, output, coordinator.settings.voice, screen.emit)
        return say_aloud(markdown, coordinator.settings.voice, screen.emit)

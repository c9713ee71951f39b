"""`!command`: what the user types runs in their own shell, unconfined, and its output joins the conversation."""

import os
import subprocess
import sys
import threading
from typing import IO

from assistant.core.events import Notice
from assistant.core.messages import Attachment, from_user
from assistant.errors import Misuse
from assistant.phrases import say
from assistant.terminal.commands import Chat
from assistant.terminal.safety import printable

_LINGER_SECONDS = 0.5  # A job left in the background holds the pipe open.


def run_in_own_shell(chat: Chat, command: str) -> None:
    if not command.strip():
        raise Misuse(say("terminal.shell_needs_command"))
    chat.screen.finish()
    most = chat.coordinator.settings.code.output_kb * 1024
    kept = bytearray()
    process = subprocess.Popen(
        command, shell=True, executable=os.environ.get("SHELL"), stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    echo = threading.Thread(target=_echo, args=(process.stdout, kept, most), daemon=True)
    echo.start()
    try:
        ending = say("terminal.shell_status", status=process.returncode) if process.wait() else ""
    except KeyboardInterrupt:
        process.kill()
        process.wait()
        ending = say("turn.cancelled")
        print()
    echo.join(_LINGER_SECONDS)
    if kept and not kept.endswith(b"\n"):
        print()
    if ending:
        chat.screen.emit(Notice(ending))
    cut = say("terminal.shell_only_the_end") if len(kept) == most else ""
    text = "\n".join(filter(None, (cut, printable(kept.decode(errors="replace")).rstrip(), ending)))
    chat.coordinator.keep(
        from_user(f"!{command}", (Attachment(say("terminal.shell_output"), text or say("terminal.shell_no_output")),))
    )


def _echo(pipe: IO[bytes], kept: bytearray, most: int) -> None:
    with pipe:
        while piece := os.read(pipe.fileno(), 65536):
            sys.stdout.buffer.write(piece)
            sys.stdout.buffer.flush()
            kept += piece
            del kept[:-most]

"""A visit to the user's editor."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from assistant.errors import Failure, MissingSetup
from assistant.phrases import say
from assistant.terminal.device import echoing

_USUAL_EDITORS = ("editor", "nano", "vim", "vi", "notepad")


def edit(text: str, suffix: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, f"edit{suffix}")
        file.write_text(text, encoding="utf-8")
        edit_file(file)
        return file.read_text(encoding="utf-8-sig", errors="replace")


def edit_file(file: Path) -> None:
    chosen = os.environ.get("VISUAL") or os.environ.get("EDITOR") or next(filter(shutil.which, _USUAL_EDITORS), "")
    command = shlex.split(chosen, posix=os.name == "posix")
    if not command or not shutil.which(command[0]):
        raise MissingSetup(say("terminal.no_editor"))
    with echoing(True):
        # Standard output may be a pipe that is meant for the answer.
        status = subprocess.call([*command, str(file)], stdout=sys.stderr)
    if status:
        raise Failure(say("terminal.editor_failed", editor=command[0], status=status))

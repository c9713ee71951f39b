"""Telling the model where its code will run."""

import os
import sys

from assistant.core.hooks import Hooks
from assistant.core.turn import Turn
from assistant.prompts import prompt

SYSTEM = {"linux": "Linux", "darwin": "macOS", "win32": "Windows"}.get(sys.platform, sys.platform)


class _Code(Hooks):
    def instructions(self, turn: Turn) -> str:
        if not (turn.tool("run_shell") or turn.tool("run_python")) or not turn.model.profile.reads_schemas:
            return ""
        shell = "bash" if os.name == "posix" else "cmd.exe"
        lines = [prompt("code.surroundings", folder=turn.folder, system=SYSTEM, shell=shell)]
        if sys.platform in ("linux", "darwin"):  # Whether one really starts is too slow to find out in every turn.
            lines.append(prompt("code.sandbox", seconds=turn.settings.code.seconds))
        return "\n".join(lines)


HOOKS = _Code()

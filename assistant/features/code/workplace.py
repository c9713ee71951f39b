"""One run of code in the working folder, from its approval to the record of what it changed."""

import math
import os
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct, structs

from assistant.config.keys import NETWORK_VARIABLES, child_environment
from assistant.core.approval import Action
from assistant.core.events import Notice, Output
from assistant.core.turn import Turn
from assistant.features.code.environment import Activated
from assistant.features.files.access import target_of
from assistant.phrases import say
from assistant.system.sandbox import git
from assistant.system.sandbox.choice import PYTHON, Sandbox, Unconfined
from assistant.system.sandbox.process import Command, Ending, Limits, Process, Scratch
from assistant.system.sandbox.rules import Rules, personal_paths
from assistant.system.undo.recording import Recording, Survey, undo_warnings

_SESSION_VARIABLES = (
    *("SSH_AUTH_SOCK", "GNUPGHOME", "XDG_*", "DISPLAY", "WAYLAND_DISPLAY", "DBUS_*"),
    *("COMSPEC", "PATHEXT", "TEMP", "TMP", "*APPDATA", "PROGRAM*", "SYSTEMDRIVE", "WINDIR"),
)
_PLAIN_OUTPUT = {"TERM": "dumb", "PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1", "PYTHONDONTWRITEBYTECODE": "1"}


class Run(Struct, frozen=True):
    output: str
    ending: Ending
    limits: Limits
    recording: Recording
    rules: Rules | None
    """None if it ran unconfined."""


class Workplace:
    def __init__(self, turn: Turn, sandbox: Sandbox, *, network: bool) -> None:
        self._turn, self._sandbox, self._network = turn, sandbox, network
        self.folder = turn.folder.resolve()
        self._personal = personal_paths(self.folder)

    def approve(self, action: Action, *, listed: bool = False) -> str:
        """The code as approved. `listed` means that the user's allow-list covers it, where it runs as usual."""
        turn, sandbox, network = self._turn, self._sandbox, self._network
        gaps = undo_warnings(turn)
        if not (gaps or sandbox.announces):
            gaps = Survey(self.folder, self._personal).warnings(turn.folder)
        warnings = (*action.warnings, *gaps)
        if unconfined := isinstance(sandbox, Unconfined):
            warnings = (sandbox.reason, say("code.unconfined"), *warnings)
        elif network:
            warnings = (say("code.network_tainted" if turn.sources.tainted else "code.network"), *warnings)
        action = structs.replace(
            action,
            tool="network" if network else action.tool,
            scope=f"{action.tool} without undo" if gaps else action.tool,
            warnings=warnings,
            editable=True,
            keyboard_only=unconfined or (network and turn.sources.tainted),
        )
        if not ((listed and not network and not unconfined) or turn.gate.covers(action)):
            return turn.gate.approve(action).detail
        for warning in warnings:
            turn.emit(Notice(warning, warning=True))
        return action.detail

    def run(
        self, tool: str, command: Callable[[Path], Command], tools: Activated, seconds: float, *, keep: bool = True
    ) -> Run:
        """Run it as one undoable action. `command` gets the scratch folder. Output that is not kept is not limited."""
        turn, sandbox, settings = self._turn, self._sandbox, self._turn.settings.code
        limits = Limits(seconds, settings.memory_mb, settings.output_kb * 1024 if keep else math.inf)
        pieces: list[str] = []

        def printed(piece: str) -> None:
            pieces.extend([piece] if keep else [])
            turn.emit(Output(piece))

        with Recording(turn, tool) as recording, Scratch() as scratch:
            rules, variables = self._surroundings(scratch.path, tools)
            if not sandbox.announces:
                recording.before_anything(Survey(self.folder, {*self._personal, scratch.path}))
            with sandbox.launch(rules, recording) as launch:
                words = command(scratch.path)
                ending = Process(limits, printed).run(launch, words, self.folder, variables, scratch, turn.cancel)
        # Tracebacks then read the same from run to run, and name no folder that is gone.
        output = "".join(pieces).replace(f'File "{scratch.path}{os.sep}', 'File "')
        return Run(output, ending, limits, recording, None if isinstance(sandbox, Unconfined) else rules)

    def _surroundings(self, scratch: Path, tools: Activated) -> tuple[Rules, dict[str, str]]:
        """The variables are an allow-list of ours, so no keys."""
        settings, for_git = git.own_settings(self.folder)
        rules = Rules(
            self.folder,
            scratch,
            read_only=(*PYTHON, *tools.folders, *for_git),
            named=lambda path: target_of(self._turn, path).named,
            network=self._network,
        )
        if isinstance(self._sandbox, Unconfined):
            variables = child_environment((*NETWORK_VARIABLES, *_SESSION_VARIABLES))
        else:
            (scratch / "gitconfig").write_text(settings + git.BY_SIZE_AND_TIME * bool(rules.secrets), encoding="utf-8")
            redirected = ("TMPDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "MPLCONFIGDIR", "npm_config_cache")
            variables = child_environment(("GIT_AUTHOR_*", "GIT_COMMITTER_*", *NETWORK_VARIABLES * self._network))
            variables |= dict.fromkeys(redirected, str(rules.temporary))
            variables["GIT_CONFIG_GLOBAL"] = str(scratch / "gitconfig")
        # Otherwise `git status` rewrites the index, and becomes the action that undo takes back.
        return rules, variables | _PLAIN_OUTPUT | {"GIT_OPTIONAL_LOCKS": "0"} | tools.variables

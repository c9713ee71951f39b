"""One run of code in the working folder, from its approval to the record of what it changed."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct, structs

from assistant.config.keys import NETWORK_VARIABLES, child_environment
from assistant.core.approval import Action
from assistant.core.events import Notice, Progress
from assistant.core.turn import Turn
from assistant.features.code.environment import Environment
from assistant.features.files.access import target_of
from assistant.phrases import say
from assistant.system.sandbox.choice import Unconfined, scratch_folder
from assistant.system.sandbox.launch import Launch, Sandbox
from assistant.system.sandbox.process import Ending, run_limited
from assistant.system.sandbox.rules import personal_paths, rules_for
from assistant.system.secret_files import SECRET_NAME
from assistant.system.undo.entries import as_path
from assistant.system.undo.journal import Change
from assistant.system.undo.survey import survey
from assistant.system.undo.watching import folder_warnings, recording_folder

Command = Callable[[Path], Sequence[str]]
"""Gives the words to run, once there is a scratch folder."""

_SESSION_VARIABLES = ("SSH_AUTH_SOCK", "GNUPGHOME", "XDG_*", "DISPLAY", "WAYLAND_DISPLAY", "DBUS_*", "COMSPEC")
_INSTALLED = (b"/site-packages/", b"/node_modules/")  # Their `secrets.py` and `cacert.pem` are nobody's secret.


class Run(Struct, frozen=True):
    ending: Ending
    launch: Launch
    changes: list[Change]
    folder: Path


class Workplace:
    def __init__(self, turn: Turn, sandbox: Sandbox) -> None:
        self._turn = turn
        self._sandbox = sandbox
        self.folder = turn.folder.resolve()
        self.environment = Environment()
        self._personal = personal_paths(self.folder)
        self._survey = survey(self.folder, self._personal, self._is_secret)

    def approve(self, action: Action, *, network: bool, listed: bool = False) -> str:
        """The code as approved. `listed` means that the user's allow-list covers it, where it runs as usual."""
        turn = self._turn
        unconfined = isinstance(self._sandbox, Unconfined)
        gaps = folder_warnings(turn, self._survey)
        warnings = (*action.warnings, *self._sandbox.limits(self.folder), *gaps)
        if network and not unconfined:
            warnings = (say("code.network_tainted" if turn.sources.tainted else "code.network"), *warnings)
        action = structs.replace(
            action,
            tool="network" if network else action.tool,
            scope=f"{action.tool} without undo" if gaps else action.tool,
            warnings=warnings,
            editable=True,
            keyboard_only=unconfined or (network and turn.sources.tainted),
        )
        if (listed and not network and not unconfined) or turn.gate.covers(action):
            for warning in warnings:
                turn.emit(Notice(warning, warning=True))
        else:
            action = turn.gate.approve(action)
            # The user may have edited files while the question waited.
            self._survey = survey(self.folder, self._personal, self._is_secret)
        return action.detail

    def install(self, distributions: Sequence[str]) -> None:
        self._turn.emit(Progress(say("code.installing", names=", ".join(distributions))))
        try:
            self.environment.prepare()
            self.environment.install(distributions)
        finally:
            self._turn.emit(Progress(""))
        self._survey = survey(self.folder, self._personal, self._is_secret)

    def run(self, label: str, command: Command, *, network: bool) -> Run:
        """Run the command as one undoable action."""
        turn, before = self._turn, self._survey
        self.environment.prepare()
        with recording_folder(turn, label, before) as changes, scratch_folder() as scratch:
            rules = rules_for(
                self.folder,
                scratch,
                hidden=map(as_path, before.skipped),
                read_only=self.environment.folders,
                repositories=map(as_path, before.repositories),
                network=network,
            )
            with self._sandbox.launch(rules, before) as launch:
                if isinstance(self._sandbox, Unconfined):
                    variables = child_environment((*NETWORK_VARIABLES, *_SESSION_VARIABLES))
                else:
                    variables = _confined_variables(scratch, network=network)
                variables = self.environment.activated(variables, launch.folder)
                ending = run_limited(launch, command(scratch), variables, turn.settings.code, turn.cancel)
        # Tracebacks then read the same from run to run, and name no folder that is gone.
        output = ending.output.replace(str(launch.folder), str(self.folder)).replace(f'File "{scratch}/', 'File "')
        return Run(structs.replace(ending, output=output), launch, changes, self.folder)

    def _is_secret(self, child: "os.DirEntry[bytes]") -> bool:
        """A file of secrets is hidden, unless the user has named it."""
        if not SECRET_NAME.fullmatch(os.fsdecode(child.name)) or any(part in child.path for part in _INSTALLED):
            return False
        return not target_of(self._turn, as_path(child.path)).named


def _confined_variables(scratch: Path, *, network: bool) -> dict[str, str]:
    """An allow-list of ours, so no keys, with caches and temporary files sent to the scratch folder."""
    redirected = ("TMPDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "MPLCONFIGDIR")
    return child_environment(NETWORK_VARIABLES if network else ()) | {
        **dict.fromkeys(redirected, str(scratch / "tmp")),
        "GIT_CONFIG_GLOBAL": os.devnull,  # git gives up on a `.gitconfig` that is there but cannot be read.
    }

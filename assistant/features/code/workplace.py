"""One run of code in the working folder, from its approval to the report of what it printed and changed."""

import math
import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct, structs

from assistant.config.keys import NETWORK_VARIABLES, child_environment
from assistant.core.approval import Action
from assistant.core.events import Notice, Output
from assistant.core.messages import Result, Status
from assistant.core.turn import Turn
from assistant.features.files.access import target_of
from assistant.phrases import say
from assistant.system.sandbox.choice import PYTHON, Sandbox, Unconfined
from assistant.system.sandbox.process import Command, Ending, Limits, Process, Scratch
from assistant.system.sandbox.rules import GIT_BY_SIZE_AND_TIME, Rules, git_settings, personal_paths
from assistant.system.undo.entries import described, listed
from assistant.system.undo.journal import journal_folder
from assistant.system.undo.recording import Recording, Survey, undo_warnings
from assistant.text.markdown import escaped, fenced

_SESSION_VARIABLES = (
    *("SSH_AUTH_SOCK", "GNUPGHOME", "XDG_*", "DISPLAY", "WAYLAND_DISPLAY", "DBUS_*"),
    *("COMSPEC", "PATHEXT", "TEMP", "TMP", "*APPDATA", "PROGRAM*", "SYSTEMDRIVE", "WINDIR"),
)
_PLAIN_OUTPUT = {"TERM": "dumb", "PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1", "PYTHONDONTWRITEBYTECODE": "1"}

# The system's own words for these errors, which are all that tells of them.
_DENIED = "Read-only file system|Permission denied|Operation not permitted|只读文件系统|权限不够|不允许的操作"
# bubblewrap shows a hidden file as a forbidden folder.
_STAND_IN = r"[ '‘](/|\.\./)\S{1,300}: .{0,30}(Is a|for) directory"
_OUT_OF_SIGHT = "not a git repository|不是 [Gg]it 仓库"
_COMPLAINT = re.compile(r"[\w./-]+: .*: ")  # As in `du: x: Permission denied`, whose status a pipeline drops.
_OFFLINE = re.compile("Network is unreachable|name resolution|resolve host|Connection refused|nodename nor servname")
_MOST_SHOWN_LINES = 60
_MOST_SHOWN_CHARACTERS = 6000
_MUCH_ROOM = 2**28


class Activated(Struct, frozen=True):
    """The programs that code finds."""

    variables: dict[str, str]
    folders: list[Path]
    """What confined code must be able to read."""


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
        settings, for_git = git_settings(self.folder)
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
            (scratch / "gitconfig").write_text(settings + GIT_BY_SIZE_AND_TIME * bool(rules.secrets), encoding="utf-8")
            redirected = ("TMPDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "MPLCONFIGDIR", "npm_config_cache")
            variables = child_environment(("GIT_AUTHOR_*", "GIT_COMMITTER_*", *NETWORK_VARIABLES * self._network))
            variables |= dict.fromkeys(redirected, str(rules.temporary))
            variables["GIT_CONFIG_GLOBAL"] = str(scratch / "gitconfig")
        # Otherwise `git status` rewrites the index, and becomes the action that undo takes back.
        return rules, variables | _PLAIN_OUTPUT | {"GIT_OPTIONAL_LOCKS": "0"} | tools.variables


def obstacle(run: Run) -> str:
    """The line of output by which the sandbox may have stood in its way, if there is one."""
    if not run.rules or run.ending.stopped or run.recording.failure:
        return ""
    in_repository = any(os.path.lexists(folder / ".git") for folder in run.rules.folder.parents)
    signs = re.compile("|".join((_DENIED, _STAND_IN, *[_OUT_OF_SIGHT] * in_repository)))
    lines = (line for line in run.output.split("\n") if run.ending.status or _COMPLAINT.match(line))
    return next(filter(signs.search, lines), "").strip()[:200]


def report(turn: Turn, run: Run, notes: Sequence[str] = ()) -> Result:
    """A status other than 0 is an ordinary result, unless the command was kept from its work."""
    ending = run.ending
    status: Status = "error" if ending.stopped or run.recording.failure or obstacle(run) else "ok"
    result = result_of(run.output, [*notes, *_problems(run), *_files(turn, run)])
    status = "cancelled" if ending.stopped == "cancelled" else status
    return structs.replace(result, status=status, exit_status=0 if ending.stopped else ending.status)


def edit_notes(asked: str, approved: str) -> list[str]:
    return [say("code.edited", code=approved)] if approved != asked else []


def result_of(output: str, lines: Sequence[str]) -> Result:
    output = output.rstrip()
    lines = lines or ([] if output else [say("code.no_output")])
    return Result(
        "\n".join(filter(None, (output, *lines))),
        "\n\n".join(filter(None, (output and fenced(_ends_of(output)), *map(escaped, lines)))),
        final=True,
        outside=bool(output),
    )


def _problems(run: Run) -> Iterator[str]:
    ending, limits = run.ending, run.limits
    if ending.stopped == "cancelled":
        yield say("turn.cancelled")
    elif ending.stopped == "time":
        yield say("code.timed_out", seconds=limits.seconds)
    elif ending.stopped == "output":
        yield say("code.too_much_output", kilobytes=limits.output_bytes // 1024)
    elif ending.stopped == "memory" or (ending.status and "MemoryError" in run.output[-500:]):
        yield say("code.out_of_memory", megabytes=limits.memory_mb)
    elif ending.status:
        yield say("code.exit_status", status=ending.status)
    if ending.stopped == "stragglers":
        yield say("code.stragglers")
    if run.recording.failure:
        yield str(run.recording.failure)
    if run.rules and (obstacle(run) or (ending.status and not run.rules.network and _OFFLINE.search(run.output))):
        yield say("code.confinement")
        if run.rules.secrets:
            yield say("code.secrets_hidden", names=listed(map(os.fsencode, run.rules.secrets), run.rules.folder))


def _files(turn: Turn, run: Run) -> Iterator[str]:
    changes = run.recording.changes
    yield from described(changes, turn.folder)
    if run.recording.lost:
        yield say("journal.lost", names=listed(run.recording.lost, turn.folder))
    held = sum(each.old.entry.size for each in changes if each.old and not each.new)
    if held > _MUCH_ROOM and run.recording.undoable:
        yield say("code.room_held", megabytes=held // 2**20, folder=journal_folder())


def _ends_of(output: str) -> str:
    lines, half = output.split("\n"), _MOST_SHOWN_LINES // 2
    if len(lines) > _MOST_SHOWN_LINES:
        output = "\n".join((*lines[:half], say("code.lines_left_out", count=len(lines) - 2 * half), *lines[-half:]))
    half = _MOST_SHOWN_CHARACTERS // 2
    return f"{output[:half]} […] {output[-half:]}" if len(output) > _MOST_SHOWN_CHARACTERS else output

"""What a run comes to, for the model and for the screen."""

import os
import re
from collections.abc import Iterator, Sequence

from assistant.core.messages import Result, Status
from assistant.core.turn import Turn
from assistant.features.code.workplace import Run
from assistant.phrases import say
from assistant.system.sandbox.choice import Unconfined
from assistant.system.sandbox.launch import Sandbox
from assistant.system.undo.recording import listed
from assistant.text.markdown import escaped, fenced

_BLOCKED = re.compile(
    "Read-only file system|Permission denied|Operation not permitted|Device or resource busy"
    "|只读文件系统|权限不够|不允许的操作"
)
_OFFLINE = re.compile("Network is unreachable|name resolution|resolve host|Connection refused|nodename nor servname")
_MOST_SHOWN_LINES = 60
_MOST_SHOWN_CHARACTERS = 6000


def was_blocked(run: Run) -> bool:
    """It failed, and by its own words the sandbox may be why."""
    ending = run.ending
    return not ending.stopped and bool(_dropped_work(run) or (ending.status and _BLOCKED.search(ending.output)))


def report(turn: Turn, run: Run, sandbox: Sandbox, notes: Sequence[str] = ()) -> Result:
    ending = run.ending
    output = ending.output.rstrip()
    lines = [*notes, *run.launch.notes, *_problems(turn, run, sandbox), *_files(turn, run)]
    if not (output or lines):
        lines = [say("code.no_output")]
    status: Status = "error" if ending.status or ending.stopped or _dropped_work(run) else "ok"
    return Result(
        "\n".join(filter(None, (output, *lines))),
        "\n\n".join(filter(None, (output and fenced(_ends_of(output)), *map(escaped, lines)))),
        final=True,
        outside=bool(output),
        status="cancelled" if ending.stopped == "cancelled" else status,
    )


def _dropped_work(run: Run) -> bool:
    """Leftovers in /tmp are worth a line, but a change to the user's files that was not made is a failure."""
    return any(path.is_relative_to(run.folder) for path in run.launch.dropped)


def _problems(turn: Turn, run: Run, sandbox: Sandbox) -> Iterator[str]:
    ending, limits = run.ending, turn.settings.code
    if ending.stopped == "cancelled":
        yield say("turn.cancelled")
    elif ending.stopped == "time":
        yield say("code.timed_out", seconds=limits.seconds)
    elif ending.stopped == "output":
        yield say("code.too_much_output", kilobytes=limits.output_kb)
    elif ending.stopped == "memory" or (ending.status and "MemoryError" in ending.output[-500:]):
        yield say("code.out_of_memory", megabytes=limits.memory_mb)
    elif ending.status:
        yield say("code.exit_status", status=ending.status)
    if run.launch.dropped:
        yield say("code.dropped", names=listed(sorted(map(os.fsencode, run.launch.dropped)), turn.folder))
    hindered = was_blocked(run) or (ending.status and _OFFLINE.search(ending.output))
    if hindered and not isinstance(sandbox, Unconfined):
        yield say("code.confinement")
        yield from sandbox.limits(run.folder)


def _files(turn: Turn, run: Run) -> Iterator[str]:
    for key, paths in (
        ("code.made", [each.path for each in run.changes if not each.before]),
        ("code.changed", [each.path for each in run.changes if each.before and each.after]),
        ("code.deleted", [each.path for each in run.changes if not each.after]),
        ("code.beyond_undo", [each.path for each in run.changes if each.lost and not turn.private]),
    ):
        if paths:
            yield say(key, names=listed(paths, turn.folder))


def _ends_of(output: str) -> str:
    lines, half = output.split("\n"), _MOST_SHOWN_LINES // 2
    if len(lines) > _MOST_SHOWN_LINES:
        output = "\n".join((*lines[:half], say("code.lines_left_out", count=len(lines) - 2 * half), *lines[-half:]))
    half = _MOST_SHOWN_CHARACTERS // 2
    return f"{output[:half]} […] {output[-half:]}" if len(output) > _MOST_SHOWN_CHARACTERS else output

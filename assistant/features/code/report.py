"""What a run comes to, for the model and for the screen."""

import os
import re
from collections.abc import Iterator, Sequence

from msgspec import structs

from assistant.core.messages import Result, Status
from assistant.core.turn import Turn
from assistant.features.code.workplace import Run
from assistant.phrases import say
from assistant.system.undo.changes import described, listed
from assistant.system.undo.journal import journal_folder
from assistant.text.markdown import escaped, fenced

# The system's own words for these errors, which are all that tells of them.
_DENIED = "Read-only file system|Permission denied|Operation not permitted|只读文件系统|权限不够|不允许的操作"
_STAND_IN = (
    r"[ '‘](/|\.\./)\S{1,300}: .{0,30}(Is a|for) directory"  # bubblewrap shows a hidden file as a forbidden folder.
)
_OUT_OF_SIGHT = "not a git repository|不是 [Gg]it 仓库"
_COMPLAINT = re.compile(r"[\w./-]+: .*: ")  # As in `du: x: Permission denied`, whose status a pipeline drops.
_OFFLINE = re.compile("Network is unreachable|name resolution|resolve host|Connection refused|nodename nor servname")
_MOST_SHOWN_LINES = 60
_MOST_SHOWN_CHARACTERS = 6000
_MUCH_ROOM = 2**28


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
        yield say("undo.lost", names=listed(run.recording.lost, turn.folder))
    held = sum(each.old.entry.size for each in changes if each.old and not each.new)
    if held > _MUCH_ROOM and run.recording.undoable:
        yield say("code.room_held", megabytes=held // 2**20, folder=journal_folder())


def _ends_of(output: str) -> str:
    lines, half = output.split("\n"), _MOST_SHOWN_LINES // 2
    if len(lines) > _MOST_SHOWN_LINES:
        output = "\n".join((*lines[:half], say("code.lines_left_out", count=len(lines) - 2 * half), *lines[-half:]))
    half = _MOST_SHOWN_CHARACTERS // 2
    return f"{output[:half]} […] {output[-half:]}" if len(output) > _MOST_SHOWN_CHARACTERS else output

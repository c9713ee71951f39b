"""`/undo`."""

from pathlib import Path

from assistant.core.events import Emit, Notice
from assistant.errors import Misuse
from assistant.phrases import say
from assistant.terminal.commands import Chat, Command


def take_back(emit: Emit, *, keep_edits: bool, redo: bool) -> str:
    """Undo the last action, which also counts against the answer that led to it, and say what was done."""
    from assistant.features.lessons.learning import record_setback
    from assistant.system.undo.restoring import undo_last

    undone = undo_last(Path.cwd(), keep_edits=keep_edits, redo=redo)
    if undone.message_id:
        record_setback(undone.message_id, "undone", emit)
    return undone.report


def _undo(chat: Chat, arguments: str) -> None:
    options = set(arguments.split())
    if options - {"--keep-edits", "--redo"}:
        raise Misuse(say("undo.usage"))
    report = take_back(chat.screen.emit, keep_edits="--keep-edits" in options, redo="--redo" in options)
    for line in report.splitlines():
        chat.screen.emit(Notice(line))


COMMANDS = [Command("undo", "[--redo] [--keep-edits]", "undo.help", _undo)]

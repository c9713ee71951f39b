"""`/undo`."""

from pathlib import Path

from assistant.core.events import Notice
from assistant.errors import Misuse
from assistant.phrases import say
from assistant.terminal.commands import Chat, Command


def _undo(chat: Chat, arguments: str) -> None:
    from assistant.tools.undo.restoring import undo_last

    if arguments not in ("", "--keep-edits"):
        raise Misuse(say("undo.usage"))
    for line in undo_last(Path.cwd(), keep_edits=bool(arguments)):
        chat.screen.emit(Notice(line))


COMMANDS = [Command("undo", "[--keep-edits]", "undo.help", _undo)]

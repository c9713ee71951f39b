"""Completing slash commands and paths."""

import re
from collections.abc import Iterator

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from assistant.phrases import say
from assistant.terminal.command_table import command_table
from assistant.terminal.safety import one_line

_COMMAND = re.compile(r"/[\w-]*")
_LAST_WORD = re.compile(r"(?:\\ |\S)*\Z")
_LONGEST_PATH = 1000


def invites_completion(line: str) -> bool:
    """The menu opens by itself for a command or an @path, and otherwise on Tab."""
    return bool(_COMMAND.fullmatch(line)) or _last_word(line).startswith("@")


class ChatCompleter(Completer):
    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        line = document.text_before_cursor
        if _COMMAND.fullmatch(line):
            commands = [each for name, each in sorted(command_table().items()) if name.startswith(line[1:].lower())]
            for command in commands:
                yield Completion(f"/{command.name}", -len(line), display_meta=say(command.summary))
            if commands or not complete_event.completion_requested:
                return
        word = _last_word(line)
        if word.startswith("@") or "/" in word or line.startswith(("/", "!")):
            path = Document(word.removeprefix("@").replace("\\ ", " "))
            for found in PathCompleter(expanduser=True).get_completions(path, complete_event):
                name = found.display_text
                if name.isprintable() and (not name.startswith(".") or found.text != name.rstrip("/")):
                    rest = found.text.replace(" ", "\\ ") + "/" * name.endswith("/")
                    yield Completion(rest, display=one_line(name, 60))


def _last_word(line: str) -> str:
    word = _LAST_WORD.search(line[-_LONGEST_PATH:])
    return word[0] if word else ""

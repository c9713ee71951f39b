"""The chat's prompt: editing keys, history, completion, the status line, and news printed above it."""

import asyncio
import re
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial

from prompt_toolkit.application import run_in_terminal
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition, is_done
from prompt_toolkit.history import History
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.layout import ConditionalContainer, FormattedTextControl, HSplit, Layout, Window

from assistant.errors import Failure
from assistant.phrases import say
from assistant.store.conversations import recent_lines
from assistant.terminal.commands import command_table
from assistant.terminal.device import as_text, new_session
from assistant.terminal.output import print_quietly
from assistant.terminal.safety import one_line

_NEWS_SECONDS = 1
_COMMAND = re.compile(r"/[\w-]*")
_LAST_WORD = re.compile(r"(?:\\ |\S)*\Z")
_LONGEST_PATH = 1000


class InputHistory(History):
    """Read afresh for each prompt, so that what has been forgotten or deleted cannot be called back."""

    def __init__(self) -> None:
        super().__init__()
        self._typed: list[str] = []
        self._stored: set[str] = set()

    def leave_to_store(self, line: str) -> None:
        """From now on the line is offered only while the store has it."""
        self._stored.add(line)

    def store_string(self, string: str) -> None:
        self._typed.append(string.strip())

    def load_history_strings(self) -> Iterable[str]:
        stored: dict[str, None] = {}
        with suppress(Failure):
            stored = dict.fromkeys(recent_lines())
        self._stored.update(stored.keys() & self._typed)
        typed = [line for line in reversed(self._typed) if line in stored or line not in self._stored]
        return dict.fromkeys([*typed, *stored])

    async def load(self) -> AsyncGenerator[str, None]:
        for line in self.load_history_strings():
            yield line


class Prompt:
    def __init__(self, news: Callable[[], list[str]]) -> None:
        self.history = InputHistory()
        self._news = news
        self._status = ""
        keys = KeyBindings()
        keys.add("escape", "enter")(lambda event: event.current_buffer.insert_text("\n"))
        self._session = new_session(
            message=[("class:prompt", "› ")],
            prompt_continuation="  ",
            history=self.history,
            key_bindings=keys,
            completer=ChatCompleter(),
            complete_while_typing=Condition(lambda: invites_completion(self._session.default_buffer.text)),
            reserve_space_for_menu=7,
            enable_open_in_editor=True,
            enable_suspend=True,
            tempfile_suffix=".md",
        )
        # The built-in toolbar shows only in terminals that report where their cursor is.
        status = Window(FormattedTextControl(lambda: self._status), height=1, style="class:quiet")
        layout = self._session.layout
        self._session.app.layout = Layout(
            HSplit([layout.container, ConditionalContainer(status, ~is_done)]), layout.current_window
        )

    @property
    def unsent(self) -> str:
        """What was in the prompt when Ctrl-C ended it."""
        return self._session.default_buffer.text

    def read(self, status: str, draft: str) -> str:
        """The next line. Raises KeyboardInterrupt for Ctrl-C and EOFError for Ctrl-D."""
        self._status = f"  {status}"
        return as_text(self._session.prompt(default=draft, pre_run=self._start_watching))

    def _start_watching(self) -> None:
        self._session.app.create_background_task(self._watch_news())

    async def _watch_news(self) -> None:
        while True:
            await asyncio.sleep(_NEWS_SECONDS)
            with suppress(Failure):
                if lines := "\n".join(self._news()):
                    await run_in_terminal(partial(print_quietly, lines))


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

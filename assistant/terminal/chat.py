"""The chat: read a line at its prompt, act on it, and carry on whatever went wrong."""

import asyncio
import os
import re
import sys
import threading
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO

from prompt_toolkit.application import run_in_terminal
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition, is_done
from prompt_toolkit.history import History
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.layout import ConditionalContainer, FormattedTextControl, HSplit, Layout, Window

from assistant import __version__
from assistant.coordinator import Answer, Coordinator, Options
from assistant.core.approval import User
from assistant.core.events import Emit, Event, Notice
from assistant.core.messages import Attachment, from_user
from assistant.errors import Cancelled, Failure, Misuse
from assistant.phrases import say
from assistant.store.conversations import recent_lines
from assistant.terminal.commands import COMMAND, Chat, Leaving, Line, command_table, mentioned_files
from assistant.terminal.device import as_text, echoing, new_session
from assistant.terminal.output import explain, one_line, print_notice, print_quietly, printable
from assistant.terminal.screen import Screen

_SHELL = re.compile(r"!(?![!\[])(.*)")  # One line, so that pasted text is never run.
_PLAIN_WORDS = {"exit": "/exit", "quit": "/exit", "/quit": "/exit", "退出": "/exit", "工具": "/tools", "/?": "/help"}
_LINGER_SECONDS = 0.5  # A job left in the background holds the pipe open.
_NEWS_SECONDS = 1
_BEGUN_COMMAND = re.compile(r"/[\w-]*")
_LAST_WORD = re.compile(r"(?:\\ |\S)*\Z")
_LONGEST_PATH = 1000


class TerminalChat:
    def __init__(self, options: Options, screen: Screen, user: User) -> None:
        self.screen = screen
        self.listeners: list[Emit] = []
        self.draft = ""
        self.undelivered: Line | None = None
        self.coordinator = Coordinator(options, user, self._emit)
        self._prompt = Prompt(self.coordinator.news)

    def run(self) -> None:
        print_quietly(say("chat.welcome", version=__version__))
        with self._carrying_on():
            self._find_model()
        with suppress(Leaving):
            while True:
                with suppress(KeyboardInterrupt):  # One Ctrl-C too many must not end the chat.
                    if line := self._read():
                        with self._carrying_on():
                            self._act_on(line)
        if self.coordinator.stores and self.coordinator.messages:
            print_quietly(say("chat.goodbye", id=self.coordinator.conversation))

    def send(self, text: str, attached: Sequence[str | Attachment] = ()) -> Answer:
        before, self.undelivered = self.coordinator.messages[-1:], None
        try:
            answer = self._shown(lambda: self.coordinator.answer(text, attached))
        except BaseException:
            if self.coordinator.messages[-1:] == before:
                self.undelivered = Line(text, attached)
            raise
        if answer.message_id:
            self._prompt.history.leave_to_store(text)
        return answer

    def retry(self, comment: str = "") -> Answer:
        if line := self.undelivered:
            return self.send(line.text, line.attached)
        return self._shown(lambda: self.coordinator.retry(comment))

    def _shown(self, take_turn: Callable[[], Answer]) -> Answer:
        self.screen.wait()
        try:
            answer = take_turn()
        finally:
            self.screen.finish()
        if answer.interrupted:
            self.screen.emit(Notice(say("chat.stopped")))
        return answer

    def _emit(self, event: Event) -> None:
        self.screen.emit(event)
        for listener in list(self.listeners):
            listener(event)

    def _find_model(self) -> None:
        """The first run downloads it now, and not in the middle of the first question."""
        _ = self.coordinator.model.profile
        self.coordinator.warm_up()

    def _read(self) -> str:
        draft, self.draft = self.draft, ""
        with self.screen.paused():
            print_notice("")
            try:
                return self._prompt.read(self._status(), draft)
            except EOFError:
                raise Leaving from None
            except KeyboardInterrupt:
                if not self._prompt.unsent:
                    print_quietly(say("chat.how_to_leave"))
                return ""

    def _status(self) -> str:
        model = self.coordinator.model
        parts = (
            say("chat.private") if self.coordinator.options.private else "",
            say("chat.tokens", count=model.usage.input_tokens + model.usage.output_tokens),
            one_line(model.name, 60) if model.found else say("chat.no_model"),
        )
        return " · ".join(filter(None, parts))

    def _act_on(self, line: str) -> None:
        if plain := _PLAIN_WORDS.get(line.lower()):
            self.coordinator.listen_to("" if line.isascii() else line)
            line = plain
        if command := COMMAND.fullmatch(line):
            self._run_command(command[1], command[2] or "", line)
        elif shell := _SHELL.fullmatch(line):
            with echoing(True):
                run_in_own_shell(self, shell[1])
        else:
            self._say(line)

    def _say(self, line: str) -> None:
        self.send(line, mentioned_files(line))

    def _run_command(self, name: str, arguments: str, line: str) -> None:
        table = command_table()
        if command := table.get(name.lower() or "help"):
            command.run(self, arguments)
        elif os.path.lexists(f"/{name}"):
            self._say(line)
        else:
            from difflib import get_close_matches

            close = get_close_matches(name.lower(), table, n=1)
            raise Misuse(
                say("chat.did_you_mean", name=name, close=close[0]) if close else say("chat.no_command", name=name)
            )

    @contextmanager
    def _carrying_on(self) -> Iterator[None]:
        try:
            try:
                yield
            finally:
                self.screen.finish()
        except Leaving:
            raise
        except KeyboardInterrupt, Cancelled:
            self.screen.emit(Notice(say("chat.stopped")))
        except Exception as error:
            if os.environ.get("ASSISTANT_DEBUG") and not isinstance(error, Failure):
                raise
            self.screen.emit(Notice(explain(error), warning=True))


def run_in_own_shell(chat: Chat, command: str) -> None:
    """`!command` runs in the user's own shell, unconfined, and its output joins the conversation."""
    import subprocess

    if not command.strip():
        raise Misuse(say("terminal.shell_needs_command"))
    chat.screen.finish()
    most = chat.coordinator.settings.code.output_kb * 1024
    kept = bytearray()
    process = subprocess.Popen(
        command, shell=True, executable=os.environ.get("SHELL"), stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    echo = threading.Thread(target=_echo, args=(process.stdout, kept, most), daemon=True)
    echo.start()
    try:
        ending = say("terminal.shell_status", status=process.returncode) if process.wait() else ""
    except KeyboardInterrupt:
        process.kill()
        process.wait()
        ending = say("turn.cancelled")
        print()
    echo.join(_LINGER_SECONDS)
    if kept and not kept.endswith(b"\n"):
        print()
    if ending:
        chat.screen.emit(Notice(ending))
    cut = say("terminal.shell_only_the_end") if len(kept) == most else ""
    text = "\n".join(filter(None, (cut, printable(kept.decode(errors="replace")).rstrip(), ending)))
    chat.coordinator.keep(
        from_user(f"!{command}", (Attachment(say("terminal.shell_output"), text or say("terminal.shell_no_output")),))
    )


def _echo(pipe: IO[bytes], kept: bytearray, most: int) -> None:
    with pipe:
        while piece := os.read(pipe.fileno(), 65536):
            sys.stdout.buffer.write(piece)
            sys.stdout.buffer.flush()
            kept += piece
            del kept[:-most]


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

    async def load(self) -> AsyncGenerator[str]:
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
    return bool(_BEGUN_COMMAND.fullmatch(line)) or _last_word(line).startswith("@")


class ChatCompleter(Completer):
    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        line = document.text_before_cursor
        if _BEGUN_COMMAND.fullmatch(line):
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

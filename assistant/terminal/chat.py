"""The chat: read a line, act on it, and carry on whatever went wrong."""

import os
import re
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO

from assistant import __version__
from assistant.coordinator import Answer, Coordinator, Options
from assistant.core.approval import User
from assistant.core.events import Emit, Event, Notice
from assistant.core.messages import Attachment, from_user
from assistant.errors import Cancelled, Failure, Misuse
from assistant.phrases import say
from assistant.terminal.commands import COMMAND, Chat, Leaving, Line, command_table
from assistant.terminal.device import echoing
from assistant.terminal.output import explain, print_notice, print_quietly
from assistant.terminal.prompt import Prompt
from assistant.terminal.safety import one_line, printable
from assistant.terminal.screen import Screen

_SHELL = re.compile(r"!(?![!\[])(.*)")  # One line, so that pasted text is never run.
_PLAIN_WORDS = {"exit": "/exit", "quit": "/exit", "/quit": "/exit", "退出": "/exit", "工具": "/tools", "/?": "/help"}
_LINGER_SECONDS = 0.5  # A job left in the background holds the pipe open.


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
        from assistant.terminal.mentions import mentioned_files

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
        except (KeyboardInterrupt, Cancelled):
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

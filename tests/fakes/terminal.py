"""The real program on a pseudo-terminal, seen through a terminal emulator.

with Terminal("chat") as terminal:
    terminal.enter("/help")
    terminal.wait_for("/rewind")
"""

import os
import sys
import time

import pexpect
import pyte

PROMPT = "›"


class Terminal:
    def __init__(self, *arguments, rows=24, columns=80, env=None, program=(sys.executable, "-m", "assistant")):
        inherited = {name: value for name, value in os.environ.items() if name not in ("NO_COLOR", "COLUMNS", "LINES")}
        self.screen = pyte.HistoryScreen(columns, rows, history=100_000)
        self.raw = b""
        self._stream = pyte.ByteStream(self.screen)
        self._child = pexpect.spawn(
            program[0],
            [*program[1:], *map(str, arguments)],
            dimensions=(rows, columns),
            env=inherited | {"TERM": "xterm-256color"} | (env or {}),
        )
        self._child.delaybeforesend = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._child.close(force=True)

    @property
    def lines(self):
        """The scrollback, then the window."""
        rows = [*self.screen.history.top, *(self.screen.buffer[row] for row in range(self.screen.lines))]
        return ["".join(row[column].data for column in range(self.screen.columns)).rstrip() for row in rows]

    @property
    def text(self):
        return "\n".join(self.lines).rstrip()

    @property
    def cursor_line(self):
        return self.lines[len(self.screen.history.top) + self.screen.cursor.y]

    def press(self, keys):
        self._child.send(keys)

    def enter(self, line):
        """Type a line at the chat's prompt, once it is there."""
        self.wait_for_prompt()
        seen = len(self.raw)
        self.press(f"{line}\r")
        self.wait_until(lambda: b"\x1b[?2004l" in self.raw[seen:], "the line to be taken")

    def run(self, line):
        """Enter the line, and give what was printed before the next prompt."""
        self.wait_for_prompt()
        start = len(self.screen.history.top) + self.screen.cursor.y
        self.enter(line)
        self.wait_for_prompt()
        return "\n".join(self.lines[start + 1 : len(self.screen.history.top) + self.screen.cursor.y]).strip()

    def wait_for_prompt(self):
        self.wait_until(lambda: self._reading() and self.cursor_line.startswith(PROMPT), "the prompt")

    def wait_for(self, text, count=1):
        self.wait_until(lambda: self.text.count(text) >= count, repr(text))

    def wait_until(self, condition, what="a condition", seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            running = self._read()
            assert condition() or (running and time.monotonic() < deadline), f"Waited for {what}:\n{self.text}"

    def resize(self, rows, columns):
        self.screen.resize(rows, columns)
        self._child.setwinsize(rows, columns)

    def exit_status(self):
        self.wait_until(lambda: not self._read(), "the program to end")
        self._child.wait()
        return self._child.exitstatus

    def _reading(self):
        """A prompt turns bracketed paste on while it reads, and shows the cursor when it has drawn itself."""
        return self.raw.rfind(b"\x1b[?25h") > self.raw.rfind(b"\x1b[?2004h") > self.raw.rfind(b"\x1b[?2004l")

    def _read(self):
        try:
            data = self._child.read_nonblocking(65536, timeout=0.05)
        except pexpect.TIMEOUT:
            return True
        except pexpect.EOF:
            return False
        self.raw += data
        self._stream.feed(data)
        return True

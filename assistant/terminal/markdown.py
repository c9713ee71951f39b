"""Markdown as lines of Rich text, made while it streams. Where the text was cut makes no difference.

A parser of whole documents cannot say when a line is final, so blocks are told apart here, a line at a time, and
markdown-it reads what is inside each line.
"""

import re
from copy import copy

from msgspec import Struct
from rich.text import Text

from assistant.terminal.layout import beside, wrap
from assistant.terminal.markup import CodeBlock, TableBlock, inline
from assistant.terminal.safety import printable

_LONGEST_PIECE = 1500
_LINE = re.compile(r"(?P<quote>(?: *> ?)*)(?P<indent> *)(?P<marker>(?:[-*+]|\d{1,9}[.)]) +)?(?P<body>.*)")
_FENCE = re.compile(r"(`{3,}(?!.*`)|~{3,}) *([^ ]*)")
_HEADING = re.compile(r"(#{1,6}) +(.*)")
_RULE = re.compile(r" *([-*_=])(?: *\1){2,} *")


class _Prose(Struct, frozen=True):
    """Text to wrap, with the margins of its first and later rows."""

    first: Text
    later: Text
    text: Text


class MarkdownStream:
    def __init__(self, width: int) -> None:
        self.width = width
        self._unread = ""
        self._block: CodeBlock | TableBlock | None = None
        self._maybe_heading = ""  # Only the next line tells whether one with bars in it starts a table.
        self._last_row: _Prose | None = None  # Of a long line that is being taken in pieces.
        self._in_list = False
        self._started = False
        self._gap = False

    def feed(self, piece: str) -> list[Text]:
        """The lines that the piece has made final."""
        source, start, lines = self._unread + piece, 0, []
        while True:
            end = source.find("\n", start, len(source) if self._block else start + _LONGEST_PIECE)
            if end >= 0:
                lines += self._take(_clean(source[start:end]))
                start = end + 1
            elif not self._block and len(source) - start >= _LONGEST_PIECE:
                part = _leading_sentences(source[start : start + _LONGEST_PIECE])
                lines += self._release_heading() + self._prose(_clean(part), whole=False)
                start += len(part)
            else:
                self._unread = source[start:]
                return lines

    def preview(self) -> list[Text]:
        """How the rest would look if the text ended here."""
        ending = copy(self)
        ending._unread = self._unread[-_LONGEST_PIECE:]
        return ending.close()

    def close(self) -> list[Text]:
        lines = self.feed("\n") if self._unread or self._last_row else []
        return lines + self._release_heading() + self._close_block()

    def _take(self, line: str) -> list[Text]:
        block = self._block
        if isinstance(block, CodeBlock) and block.ends_at(line):
            return self._close_block()
        if isinstance(block, CodeBlock) or (block and "|" in line):
            self._block, lines = block.add(line, self.width)
            return self._spaced(lines)
        if self._last_row:
            return self._prose(line)
        if self._maybe_heading and (table := TableBlock.opened_by(self._maybe_heading, line)):
            self._block, self._maybe_heading, self._gap = table, "", True
            return []
        return self._close_block() + self._release_heading() + self._begin(line)

    def _begin(self, line: str) -> list[Text]:
        parts = _parts(line)
        if not line.strip():
            self._gap = True
        elif fence := _FENCE.match(parts["body"]):
            self._block = CodeBlock(fence[1], fence[2].lower(), margin=line[: parts.start("body")])
            return (self._prose(line[: parts.start("body")]) if parts["marker"] else []) + self._spaced(
                self._block.opening()
            )
        elif _RULE.fullmatch(line):
            return self._spaced([Text("─" * min(self.width, 40), "dim")])
        elif "|" in line:
            self._maybe_heading = line
        else:
            return self._prose(line)
        return []

    def _prose(self, line: str, *, whole: bool = True) -> list[Text]:
        if carried := self._last_row:
            prose = _Prose(carried.first, carried.later, Text.assemble(carried.text, inline(line)))
        else:
            prose = self._styled(line)
        rows = wrap(prose.text, self.width - prose.first.cell_len)
        if whole:
            rows[-1].rstrip()
        self._last_row = None if whole else _Prose(prose.later if rows[1:] else prose.first, prose.later, rows.pop())
        return self._spaced(beside(prose.first, prose.later, rows))

    def _styled(self, line: str) -> _Prose:
        quote, indent, marker, body = _parts(line).groups("")
        is_code = len(indent) >= 4 and not self._in_list
        self._in_list = not is_code and (bool(marker) or (self._in_list and bool(indent)))
        margin = ("│ " * quote.count(">") + indent)[: self.width // 2]
        if is_code:
            marker, text = "", Text(marker + body)
        elif heading := _HEADING.match(body):
            self._gap |= not marker
            text = Text.assemble(inline(heading[2]), style="bold underline" if heading[1] == "#" else "bold")
        else:
            text = inline(body)
        marker = marker and ("• " if marker[0] in "-*+" else f"{marker.strip()} ")
        return _Prose(Text.assemble((margin, "dim"), marker), Text.assemble((margin, "dim"), " " * len(marker)), text)

    def _release_heading(self) -> list[Text]:
        line, self._maybe_heading = self._maybe_heading, ""
        return self._prose(line) if line else []

    def _close_block(self) -> list[Text]:
        block, self._block = self._block, None
        return self._spaced(block.close(self.width)) if block else []

    def _spaced(self, lines: list[Text]) -> list[Text]:
        """Blank lines count as one, and only between others."""
        if not lines:
            return lines
        gap, self._gap, self._started = self._gap and self._started, False, True
        return [Text(), *lines] if gap else lines


def render(markdown: str, width: int) -> list[Text]:
    stream = MarkdownStream(width)
    return stream.feed(markdown) + stream.close()


def _parts(line: str) -> re.Match[str]:
    parts = _LINE.match(line)
    assert parts
    return parts


def _clean(line: str) -> str:
    return printable(line).expandtabs(4)


def _leading_sentences(text: str) -> str:
    """Emphasis and links seldom cross the end of a sentence, so that is the place to cut."""
    for ending in (". ", "。", " "):
        if (position := text.rfind(ending, len(text) // 2)) >= 0:
            return text[: position + len(ending)]
    return text

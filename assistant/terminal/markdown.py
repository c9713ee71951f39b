"""Markdown as lines of Rich text, made while it streams. Where the text was cut makes no difference.

A parser of whole documents cannot say when a line is final, so blocks are told apart here, a line at a time, and
markdown-it reads what is inside each line.
"""

import re
from copy import copy
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from msgspec import Struct, structs
from rich.text import Text

from assistant.terminal.layout import Alignment, Columns, Row, beside, wrap
from assistant.terminal.output import printable

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_MARKUP = re.compile(r"[*_`\[\\&<]|~~")
_STYLES = {"em": "italic", "strong": "bold", "s": "strike", "a": "underline"}
_ENDS_IN_OPERAND = re.compile(r"[0-9A-Za-z)]")
# CommonMark will not close emphasis between punctuation and a letter, which is where Chinese usually does.
_CHINESE_BOLD = re.compile(r"\*\*([^*]*[\u2018-\u201d\u3001-\u303f\uff01-\uff5e][^*]*)\*\*")
_BATCH = 8
_MOST_HELD = 64
_LONGEST_HIGHLIGHTED_LINE = 2000
_MEASURED_ROWS = 30
_SPARE_CELLS = 4
_BAR = re.compile(r"(?<!\\)\|")
_COLUMN_RULE = re.compile(r":?-+:?")
_BREAK = re.compile(r"<br ?/?>")
_ALIGNMENTS: dict[str, Alignment] = {"-:": "right", "::": "centre"}
_LONGEST_PIECE = 1500
_LINE = re.compile(r"(?P<quote>(?: *> ?)*)(?P<indent> *)(?P<marker>(?:[-*+]|\d{1,9}[.)]) +)?(?P<body>.*)")
_FENCE = re.compile(r"(`{3,}(?!.*`)|~{3,}) *([^ ]*)")
_HEADING = re.compile(r"(#{1,6}) +(.*)")
_RULE = re.compile(r" *([-*_=])(?: *\1){2,} *")


@lru_cache(maxsize=1024)
def inline(source: str) -> Text:
    """The result is shared, so copy it before changing it."""
    if not _MARKUP.search(source):
        return Text(source)
    text = Text()
    opened: list[tuple[Token, int, bool]] = []
    for token in _parser().parseInline(source)[0].children or ():
        if token.nesting == 1:
            opened.append((token, len(text), literal := _is_literal(token, text.plain[-1:])))
            text.append(token.markup * literal)
        elif token.nesting == -1:
            _close(text, *opened.pop())
        elif token.type == "code_inline":
            text.append(token.content, "cyan")
        elif token.type == "image":
            text.append(token.content).append(f" ({token.attrs['src']})", "dim")
        else:
            # An entity can spell a control character.
            content = printable(token.content).replace("\n", " ") if "&" in source else token.content
            for position, piece in enumerate(_CHINESE_BOLD.split(content)):
                text.append(piece, "bold" if position % 2 else None)
    return text


def _is_literal(opening: Token, before: str) -> bool:
    """The marks in `2*3*4` and `__init__` are part of what is said."""
    return opening.markup == "__" or (opening.markup.startswith("*") and bool(_ENDS_IN_OPERAND.match(before)))


def _close(text: Text, opening: Token, start: int, literal: bool) -> None:
    if literal:
        text.append(opening.markup)
        return
    text.stylize(_STYLES[opening.tag], start)
    address = opening.attrs.get("href")
    if address and opening.markup != "autolink" and address != text.plain[start:]:
        text.append(f" ({address})", "dim")


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).enable("strikethrough")


class CodeBlock(Struct, frozen=True):
    """An open fence, with the lines that are not final yet."""

    fence: str
    language: str
    margin: str
    """What stood before the fence, in a list or a quotation."""
    held: tuple[str, ...] = ()

    def opening(self) -> list[Text]:
        return [Text(f"─── {self.language}".rstrip(), "dim")]

    def ends_at(self, line: str) -> bool:
        mark = self._without_margin(line).rstrip()
        return mark.lstrip().startswith(self.fence) and not mark.lstrip().strip(self.fence[0]) and mark[:4] != "    "

    def add(self, line: str, width: int) -> tuple[CodeBlock, list[Text]]:
        """A lexer cannot resume, so lines are let go in batches that end outside any string or comment."""
        held = (*self.held, self._without_margin(line))
        if len(held) % _BATCH == 0:
            lines, settled = _lex(held, self.language)
            if settled or len(held) >= _MOST_HELD:
                return structs.replace(self, held=()), lines
        return structs.replace(self, held=held), []

    def close(self, width: int) -> list[Text]:
        return [*(_lex(self.held, self.language)[0] if self.held else ()), Text("───", "dim")]

    def _without_margin(self, line: str) -> str:
        head = line[: len(self.margin)]
        return head.lstrip(" >" if ">" in self.margin else " ") + line[len(head) :]


def highlight(code: str, language: str) -> list[Text]:
    return _lex(tuple(code.split("\n")), language)[0]


def _lex(lines: tuple[str, ...], language: str) -> tuple[list[Text], bool]:
    """The styled lines, and whether the lexer could start afresh after them."""
    lexer = _lexer(language)
    if lexer is None or max(map(len, lines)) > _LONGEST_HIGHLIGHTED_LINE:
        return [Text(line) for line in lines], True
    from pygments.token import Comment, String
    from rich.syntax import Syntax

    theme = Syntax.get_theme("ansi_dark")
    styled, kind = [Text()], None
    for kind, value in lexer.get_tokens("\n".join(lines) + "\n"):
        for position, piece in enumerate(value.split("\n")):
            if position:
                styled.append(Text())
            styled[-1].append(piece, theme.get_style_for_token(kind) if piece.strip() else None)
    # A few lexers drop or rewrite what they do not expect, and the text matters more than its colours.
    if [line.plain for line in styled[:-1]] != list(lines):
        return [Text(line) for line in lines], True
    return styled[:-1], not (kind in String or kind in Comment.Multiline)


@cache
def _lexer(language: str) -> Any:
    if language in ("", "text"):
        return None
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        return get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return None


class TableBlock(Struct, frozen=True):
    """An open table. Its first rows are held to measure the columns; later ones are final as they come."""

    heading: Row
    alignments: tuple[Alignment, ...]
    held: tuple[Row, ...] = ()
    columns: Columns | None = None

    @classmethod
    def opened_by(cls, heading: str, line: str) -> TableBlock | None:
        rules = _cells(line)
        if (
            "|" not in line
            or not rules
            or len(rules) != len(_cells(heading))
            or not all(map(_COLUMN_RULE.fullmatch, rules))
        ):
            return None
        return cls(_row(heading, len(rules)), tuple(_ALIGNMENTS.get(rule[0] + rule[-1], "left") for rule in rules))

    def add(self, line: str, width: int) -> tuple[TableBlock, list[Text]]:
        row = _row(line, len(self.heading))
        if self.columns and self.columns.width <= width:
            return self, self.columns.lines(row)
        held = (*self.held, row)
        if len(held) < _MEASURED_ROWS:
            return structs.replace(self, held=held, columns=None), []
        columns = Columns(self.heading, held, width, self.alignments, _SPARE_CELLS)
        return structs.replace(self, held=(), columns=columns), columns.table(held)

    def close(self, width: int) -> list[Text]:
        return [] if self.columns else Columns(self.heading, self.held, width, self.alignments).table(self.held)


def _cells(line: str) -> list[str]:
    cells = [cell.strip() for cell in _BAR.split(line.strip().removeprefix("|"))]
    return cells if cells[-1] else cells[:-1]


def _row(line: str, columns: int) -> Row:
    """Surplus cells join the last one, so that nothing is lost."""
    cells = [_BREAK.sub(" ", cell).replace("\\|", "|") for cell in _cells(line)]
    cells += [""] * (columns - len(cells))
    return tuple(map(inline, [*cells[: columns - 1], " | ".join(cells[columns - 1 :])]))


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

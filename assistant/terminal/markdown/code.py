"""Highlighted code, in the terminal's own colours so that it suits light and dark themes alike."""

from functools import cache
from typing import Any

from msgspec import Struct, structs
from rich.text import Text

_BATCH = 8
_MOST_HELD = 64
_LONGEST_HIGHLIGHTED_LINE = 2000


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

    def add(self, line: str, width: int) -> tuple["CodeBlock", list[Text]]:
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

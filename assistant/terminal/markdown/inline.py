"""Emphasis, code spans and links within one line."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from rich.text import Text

from assistant.terminal.safety import printable

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_MARKUP = re.compile(r"[*_`\[\\&<]|~~")
_STYLES = {"em": "italic", "strong": "bold", "s": "strike", "a": "underline"}
_ENDS_IN_OPERAND = re.compile(r"[0-9A-Za-z)]")
# CommonMark will not close emphasis between punctuation and a letter, which is where Chinese usually does.
_CHINESE_BOLD = re.compile(r"\*\*([^*]*[\u2018-\u201d\u3001-\u303f\uff01-\uff5e][^*]*)\*\*")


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


def _is_literal(opening: "Token", before: str) -> bool:
    """The marks in `2*3*4` and `__init__` are part of what is said."""
    return opening.markup == "__" or (opening.markup.startswith("*") and bool(_ENDS_IN_OPERAND.match(before)))


def _close(text: Text, opening: "Token", start: int, literal: bool) -> None:
    if literal:
        text.append(opening.markup)
        return
    text.stylize(_STYLES[opening.tag], start)
    address = opening.attrs.get("href")
    if address and opening.markup != "autolink" and address != text.plain[start:]:
        text.append(f" ({address})", "dim")


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).enable("strikethrough")

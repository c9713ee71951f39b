"""Putting outside text into Markdown, where it must stay text."""

import re
from collections.abc import Collection, Sequence
from urllib.parse import quote

_MARKUP = re.compile(r"[\\`*\[\]<>&~|#]|(?<![^\W_])_|_(?![^\W_])")


def escaped(text: str) -> str:
    """Markdown that reads as exactly this text. An underscore inside a word is inert, so it is left alone."""
    return _MARKUP.sub(r"\\\g<0>", text)


def link(title: str, url: str) -> str:
    target = quote(url, safe="%/:?#@!$&'*+,;=~[]")
    return f"<{target}>" if title == url else f"[{escaped(title)}]({target})"


def fenced(text: str, syntax: str = "text") -> str:
    """A code block that nothing in the text can close."""
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`+|$", text)))
    return f"{fence}{syntax}\n{text}\n{fence}"


def table(rows: Sequence[Sequence[str]], right: Collection[int] = ()) -> str:
    """The cells are Markdown, and the first row is the header. `right` has the positions of right-aligned columns."""
    rule = ["--:" if at in right else "---" for at in range(len(rows[0]))]
    return "\n".join(f"| {' | '.join(' '.join(cell.split()) for cell in row)} |" for row in (rows[0], rule, *rows[1:]))

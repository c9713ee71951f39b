"""Printing what a command has to show. Rich is loaded only for a terminal."""

import sys
from collections.abc import Iterable, Sequence

import msgspec

from assistant.config.keys import redact
from assistant.terminal.safety import printable


def print_json(value: object) -> None:
    print(redact(msgspec.json.encode(value).decode()))


def print_text(text: str) -> None:
    print(printable(text))


def print_notice(text: str) -> None:
    print(printable(text), file=sys.stderr)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], *, empty: str) -> None:
    """A table for a terminal and tab-separated lines for a pipe; with no rows, the notice `empty`."""
    cells = [[" ".join(printable(str(cell)).split()) for cell in row] for row in rows]
    if not cells:
        return print_notice(empty)
    if not sys.stdout.isatty():
        return print("\n".join("\t".join(row) for row in cells))
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(*(Column(heading, overflow="fold") for heading in headings), box=None, pad_edge=False)
    for row in cells:
        table.add_row(*map(Text, row))
    return Console().print(table)

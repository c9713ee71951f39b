"""What every prompt shares."""

import os
import sys
from typing import Any

from prompt_toolkit import PromptSession
from prompt_toolkit.output import create_output
from prompt_toolkit.output.vt100 import Vt100_Output
from prompt_toolkit.styles import Style

_STYLE = {
    "prompt": "bold ansicyan",
    "quiet": "dim",
    "completion-menu": "bg:default fg:default",
    "completion-menu.completion.current": "bg:default fg:default reverse",
    "completion-menu.meta.completion": "bg:default fg:default dim",
    "completion-menu.meta.completion.current": "bg:default fg:default nodim",
    "scrollbar.background": "bg:default",
    "scrollbar.button": "bg:default",
}


def new_session(**options: Any) -> PromptSession[str]:
    """It draws on standard error, and never asks where the cursor is, which not every terminal answers."""
    output = create_output(sys.stderr)
    if isinstance(output, Vt100_Output):
        output.enable_cpr = False
    # On a dumb terminal, prompt_toolkit falls back to plain input only if it chooses the output itself.
    dumb = os.environ.get("TERM") in ("dumb", "unknown")
    return PromptSession(output=None if dumb else output, style=Style.from_dict(_STYLE), **options)


def as_text(line: str) -> str:
    """Bytes that are not valid text arrive as lone surrogates, which nothing can store or send."""
    return line.encode(errors="replace").decode().strip()

"""What a tool call, or a step of work, looks like in one line."""

import re

import msgspec

from assistant.core.events import ItemState
from assistant.core.messages import Result, Status, ToolCall
from assistant.terminal.safety import one_line

MARKS: dict[Status, str] = {"ok": "✓", "error": "✗", "denied": "✗", "cancelled": "–", "planned": "·"}
ITEM_MARKS: dict[ItemState, str] = {"waiting": "○", "running": "●", "done": "✓", "failed": "✗", "skipped": "–"}

_LONGEST = 400
_MARKDOWN = re.compile(r"^(?:```.*|#+ |[-|: ]{3,}$)|`([^`\n]+)`|\\([!-/:-@\[-`{-~])|\*\*", re.MULTILINE)


def arguments_of(call: ToolCall) -> str:
    given = (each for each in call.arguments.values() if each not in ("", None))
    values = (each if isinstance(each, str) else msgspec.json.encode(each).decode() for each in given)
    return one_line(", ".join(values), _LONGEST)


def outcome_of(result: Result) -> str:
    """The start of the tool's own words, so that its figures are on screen whatever the model makes of them."""
    shown = _MARKDOWN.sub(r"\1\2", result.display[: _LONGEST * 10]) if result.display else result.text
    return one_line(shown, _LONGEST)

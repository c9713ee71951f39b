"""Asking the model for the one call that carries out a step."""

from collections.abc import Sequence

from msgspec import structs

from assistant.core.events import ignore
from assistant.core.loop import run_loop
from assistant.core.messages import ToolCall, from_user
from assistant.core.model import Request
from assistant.core.tool import Tool
from assistant.core.turn import Turn
from assistant.prompts import prompt


def call_for(turn: Turn, task: str, tools: Sequence[Tool]) -> ToolCall | None:
    """None if the model makes no complete call to one of the tools. Nothing is run."""
    request = Request(prompt("plans.call"), [from_user(task)], tuple(tool.spec for tool in tools), purpose="plan")
    outcome = run_loop(structs.replace(turn, dry_run=True, emit=ignore), request)
    turn.cancel.check()
    names = [tool.spec.name for tool in tools]
    calls = (call for call, _ in outcome.calls if call.name in names and not (call.missing or call.malformed))
    return next(calls, None)

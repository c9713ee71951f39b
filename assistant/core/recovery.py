"""Running one tool call: whatever goes wrong becomes an ordinary result, after the recovery that fits its kind."""

import time
from typing import Literal

from msgspec import structs

from assistant.config.keys import redact
from assistant.core.messages import Result, ToolCall
from assistant.core.turn import Turn
from assistant.errors import BadArguments, Cancelled, Failure, Kind, Passing
from assistant.phrases import say

Recovery = Literal["retry", "repair", "ask", "give_up"]

_BACKOFF_SECONDS = (0.3, 1.0)


def recovery_for(kind: Kind, *, changes: bool) -> Recovery:
    """What to do about a failure. Chat and plans share this table."""
    match kind:
        case "passing":
            return "ask" if changes else "retry"
        case "bad_arguments":
            return "repair"
        case "missing_setup":
            return "ask"
        case "refused" | "permanent":
            return "give_up"


def suits_another_service(kind: Kind) -> bool:
    """Bad input would fail anywhere, and a refusal is not to be got round."""
    return kind not in ("bad_arguments", "refused")


def classify(error: Exception) -> Failure:
    if isinstance(error, Failure):
        return error
    kind = Passing if isinstance(error, TimeoutError | ConnectionError) else Failure
    return kind(f"{type(error).__name__}: {error}")


def execute(turn: Turn, call: ToolCall) -> Result:
    """Never raises, but for KeyboardInterrupt."""
    started, was_tainted = time.monotonic(), turn.sources.tainted
    try:
        result = _with_retries(turn, call)
    except Cancelled:
        result = cancelled()
    except Exception as error:
        failure = classify(error)
        result = Result(str(failure), status="denied" if failure.kind == "refused" else "error", failure=failure.kind)
    seconds = round(time.monotonic() - started, 3)
    # An error may quote outside text too, and a conversation that is resumed knows only what its messages say.
    outside = result.outside or (turn.sources.tainted and not was_tainted)
    text, display = redact(result.text), redact(result.display)
    return structs.replace(result, text=text, display=display, outside=outside, seconds=seconds)


def cancelled() -> Result:
    return Result(say("turn.cancelled"), status="cancelled")


def _with_retries(turn: Turn, call: ToolCall) -> Result:
    turn.cancel.check()
    tool = turn.tool(call.name)
    if tool is None:
        raise BadArguments(say("turn.unknown_tool", name=call.name))
    if call.malformed:
        raise BadArguments(say("turn.malformed_arguments"))
    if call.missing:
        wanted = tool.spec.wanted(call.missing)
        return Result(say("turn.missing", wanted=wanted), status="error", failure="bad_arguments", final=True)
    for pause in _BACKOFF_SECONDS:
        try:
            return tool.run(turn, call.arguments)
        except Exception as error:
            if recovery_for(classify(error).kind, changes=tool.changes) != "retry":
                raise
        turn.cancel.sleep(pause)
    return tool.run(turn, call.arguments)

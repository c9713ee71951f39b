"""One question from a program: `from assistant import ask`, and what `assistant ask --json` prints."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import msgspec
from msgspec import Struct

from assistant.coordinator import Answer, Coordinator, Options
from assistant.core.approval import Nobody
from assistant.core.events import ignore
from assistant.core.loop import Limit
from assistant.core.messages import Attachment, Result, Status, ToolCall
from assistant.core.model import Schema, Usage
from assistant.core.tool import FunctionTool
from assistant.errors import Misuse
from assistant.phrases import say


class Call(Struct, frozen=True, omit_defaults=True):
    name: str
    arguments: dict[str, Any]
    status: Status
    result: str
    corrected: bool = False
    """It failed, and a later call to the same tool worked."""
    exit_status: int = 0

    @classmethod
    def of(cls, call: ToolCall, result: Result, *, corrected: bool = False) -> Call:
        return cls(call.name, call.arguments, result.status, result.text, corrected, result.exit_status)


class Response(Struct, frozen=True, omit_defaults=True):
    answer: str
    conversation: str
    model: str
    memories_used: list[str]
    tool_calls: list[Call]
    usage: Usage
    limit: Limit | None = None
    """The limit at which the work stopped unfinished."""
    data: Any = None
    """The answer as a value, if a schema was given."""

    @classmethod
    def of(cls, answer: Answer, coordinator: Coordinator) -> Response:
        options = coordinator.options
        validated = options.schema is not None and answer.text and not options.dry_run
        return cls(
            answer.text,
            coordinator.conversation,
            coordinator.model.name,
            answer.memories,
            [Call.of(call, result, corrected=call.id in answer.corrected) for call, result in answer.calls],
            answer.usage,
            answer.limit,
            msgspec.json.decode(answer.text) if validated else None,
        )


def ask(
    prompt: str,
    *,
    material: str = "",
    files: Sequence[str | os.PathLike[str]] = (),
    conversation: str = "",
    tools: str | Sequence[str | Callable[..., object] | FunctionTool] = "*",
    schema: Schema | None = None,
    system: str = "",
    model: str = "",
    yes: bool = False,
    private: bool = False,
    dry_run: bool = False,
) -> Response:
    """Ask one question. It prints nothing, asks nothing, and raises `Failure` if there is no answer.

    The prompt counts as the user's own words, so text from anyone else belongs in `material`. `tools` holds all that
    is offered: globs for the assistant's tools, and your own functions.
    """
    paths = [files] if isinstance(files, str | os.PathLike) else files
    attached: list[str | Attachment] = [os.fspath(each) for each in paths]
    if material:
        attached.append(Attachment("material", material))
    if not (prompt.strip() or attached):
        raise Misuse(say("cli.empty_prompt"))
    offered = [tools] if isinstance(tools, str) else tools
    globs = ",".join(each for each in offered if isinstance(each, str)) or "none"
    # Nothing is known of a plain function, so it is taken to have side effects.
    functions = tuple(
        each if isinstance(each, FunctionTool) else FunctionTool(each, changes=True)
        for each in offered
        if not isinstance(each, str)
    )
    coordinator = Coordinator(Options(model, globs, system, yes, private, dry_run, schema, functions), Nobody(), ignore)
    if conversation:
        coordinator.resume(conversation)
    answer = coordinator.answer(prompt.strip(), attached)
    if answer.interrupted:
        raise KeyboardInterrupt
    coordinator.finish_jobs()
    return Response.of(answer, coordinator)

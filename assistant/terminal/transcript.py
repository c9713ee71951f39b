"""A conversation as a document."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from assistant.core.messages import Message
from assistant.phrases import say
from assistant.store.conversations import title_of
from assistant.terminal.output import inert_json, outcome_of, printable, write_new_file
from assistant.text.markdown import escaped

_FENCE = re.compile(r"^ {0,3}(`{3,}|~{3,})(.*)", re.MULTILINE)


def as_markdown(messages: Sequence[Message]) -> str:
    title = escaped(title_of(messages[0].text)) if messages else ""
    return printable("\n\n".join([f"# {title}", *_paragraphs(messages)]))


def as_json(conversation: str, messages: Sequence[Message]) -> dict[str, object]:
    return {
        "id": conversation,
        "title": title_of(messages[0].text) if messages else "",
        "messages": [_record(message) for message in messages],
    }


def save(file: Path, conversation: str, messages: Sequence[Message], *, json: bool = False) -> None:
    """As JSON if asked for or named so, and otherwise as Markdown. It never replaces a file."""
    if json or file.suffix.lower() == ".json":
        text = inert_json(msgspec.json.format(msgspec.json.encode(as_json(conversation, messages)).decode()))
    else:
        text = as_markdown(messages)
    write_new_file(file, f"{text}\n")


def _paragraphs(messages: Sequence[Message]) -> Iterator[str]:
    speaker = ""
    for message in messages:
        name = say("terminal.you") if message.role == "user" else say("terminal.assistant")
        if name != speaker or message.role == "user":
            yield f"## {(speaker := name)}"
        if message.result:
            yield f"> → {escaped(outcome_of(message.result))}"
            yield from [f"> {escaped(message.result.credit)}"] * bool(message.result.credit)
        elif message.text:
            yield _with_fences_closed(message.text)
        yield from (f"> {say('terminal.attached', name=escaped(each.name))}" for each in message.attachments)
        yield from (f"> {escaped(str(call))}" for call in message.calls)
        if message.interrupted:
            yield f"> {say('terminal.interrupted')}"


def _with_fences_closed(text: str) -> str:
    """An answer that stopped inside a code block would swallow the rest of the document."""
    opened = ""
    for fence, rest in _FENCE.findall(text):
        if not opened and "`" not in rest:
            opened = fence
        elif fence.startswith(opened) and not rest.strip():
            opened = ""
    return f"{text}\n{opened}".rstrip()


def _record(message: Message) -> dict[str, object]:
    return {
        "id": message.id,
        "role": message.role,
        "origin": message.origin,
        "text": message.text,
        "attachments": [{"name": each.name, "source": each.source, "text": each.text} for each in message.attachments],
        "tool_calls": [{"id": call.id, "name": call.name, "arguments": call.arguments} for call in message.calls],
        "tool_call_id": message.call_id or None,
        "status": message.result.status if message.result else None,
        "interrupted": message.interrupted,
    }

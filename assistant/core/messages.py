"""What a conversation is made of."""

import os
from typing import Any, Literal

from msgspec import Struct, field, json

from assistant.errors import Kind

Role = Literal["user", "assistant", "tool"]
Origin = Literal["user", "model", "tool", "outside"]
Status = Literal["ok", "error", "denied", "cancelled", "planned"]


def new_id(length: int = 8) -> str:
    return os.urandom(length // 2).hex()


class ToolCall(Struct, frozen=True, omit_defaults=True):
    name: str
    arguments: dict[str, Any]
    id: str = field(default_factory=lambda: f"call_{new_id(24)}")
    malformed: bool = False
    """The model's arguments were not a JSON object, and `arguments` is a placeholder."""
    missing: tuple[str, ...] = ()
    """Required arguments that nobody has stated. The user is asked for them."""
    reason: str = ""
    """How the call came about, for /why."""

    def repeats(self, other: ToolCall) -> bool:
        return (self.name, self.arguments) == (other.name, other.arguments)

    def __str__(self) -> str:
        arguments = ", ".join(f"{name}={json.encode(value).decode()}" for name, value in self.arguments.items())
        return f"{self.name}({arguments})"


class Attachment(Struct, frozen=True, omit_defaults=True):
    """Outside material that came with a message: a file, piped input, a command's output or a picture."""

    name: str
    text: str = ""
    image: bytes = b""
    media_type: str = ""
    source: str = ""
    """The full path or URL, so that a follow-up question can read it again."""
    kind: str = ""
    """What a tool can do more with than its text shows, such as "table", "calendar" or "folder"."""


class Result(Struct, frozen=True, omit_defaults=True):
    """What a tool gives back: one part for the model and one for the screen."""

    text: str
    display: str = ""
    """Markdown for the user, where it differs from `text`."""
    final: bool = False
    """It reads as a whole answer, so a small model need not rephrase (and garble) it."""
    outside: bool = False
    """It holds text from a page, a file or a server, which may not be trusted."""
    links: tuple[str, ...] = ()
    """Addresses that a search supplied."""
    credit: str = ""
    """The data's source, which must be shown beside it."""
    images: tuple[Attachment, ...] = ()
    """Pictures that go with the text, for a model that sees."""
    lasting: bool = False
    """It holds instructions for the rest of the work, so it is not shortened as it ages."""
    exit_status: int = 0
    """Of a command that ran. The call counts as "ok" whatever it is."""
    status: Status = "ok"
    failure: Kind | None = None
    seconds: float = 0

    @property
    def shown(self) -> str:
        return self.display or self.text

    @property
    def may_have_acted(self) -> bool:
        """The tool got as far as its work, even if that then failed or was stopped."""
        return self.status not in ("denied", "planned") and self.failure not in ("bad_arguments", "missing_setup")

    @property
    def invites_another_try(self) -> bool:
        """The call was at fault, and the model is told how to put it right."""
        return self.failure == "bad_arguments" and not self.final


class Replay(Struct, frozen=True):
    """Opaque parts of a reply, such as reasoning and signatures, that only their own endpoint gets back."""

    endpoint: str
    parts: dict[str, Any]


class Message(Struct, omit_defaults=True):
    role: Role
    text: str
    origin: Origin
    attachments: tuple[Attachment, ...] = ()
    calls: tuple[ToolCall, ...] = ()
    call_id: str = ""
    result: Result | None = None
    replay: Replay | None = None
    interrupted: bool = False
    briefing: str = ""
    """The time, memories and lessons. They ride with the newest message to keep prefixes stable, and are not stored."""
    id: int = 0
    """The row in the store; 0 while unsaved."""

    @property
    def untrusted(self) -> bool:
        return self.origin == "outside" or bool(self.attachments)

    @property
    def pictures(self) -> tuple[Attachment, ...]:
        """Those that the user attached, or that a tool gave."""
        return self.result.images if self.result else tuple(each for each in self.attachments if each.image)

    def for_model(self) -> str:
        """The text with its briefing and attachments. The user's own words come last."""
        quoted = (f'<attached name="{each.name}">\n{each.text}\n</attached>' for each in self.attachments if each.text)
        return "\n\n".join(part for part in (self.briefing, *quoted, self.text) if part)


def from_user(text: str, attachments: tuple[Attachment, ...] = ()) -> Message:
    return Message("user", text, "user", attachments)


def from_model(text: str, calls: tuple[ToolCall, ...] = ()) -> Message:
    return Message("assistant", text, "model", calls=calls)


def from_tool(call: ToolCall, result: Result) -> Message:
    return Message("tool", result.text, "outside" if result.outside else "tool", call_id=call.id, result=result)


def exchanges(messages: list[Message]) -> list[list[Message]]:
    """The messages grouped so that each group starts with the user and holds all that answered them."""
    groups: list[list[Message]] = []
    for message in messages:
        if message.role == "user" or not groups:
            groups.append([])
        groups[-1].append(message)
    return groups


def calls_in(messages: list[Message]) -> list[tuple[ToolCall, Result]]:
    whole = paired(messages)
    calls = [call for message in whole for call in message.calls]
    return list(zip(calls, (message.result for message in whole if message.result), strict=False))


def paired(messages: list[Message]) -> list[Message]:
    """The messages with exactly one result after each call, as providers demand even after a crash."""
    repaired = []
    for position, message in enumerate(messages):
        if message.role == "tool":
            continue
        repaired.append(message)
        results = {each.call_id: each for each in messages[position + 1 : position + 1 + len(message.calls)]}
        lost = Result("Interrupted; its effect is unknown.", status="cancelled")
        repaired += [results.get(call.id) or from_tool(call, lost) for call in message.calls]
    return repaired

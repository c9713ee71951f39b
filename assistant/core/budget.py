"""Keeping a request inside the model's window, with no model call."""

import msgspec
from msgspec import structs

from assistant.core.messages import Message, exchanges
from assistant.core.model import Request
from assistant.errors import BadArguments, Misuse
from assistant.phrases import say

_BYTES_PER_TOKEN = 3  # Cautious for English, and about right for Chinese and code.
_TOKENS_PER_MESSAGE = 5
_TOKENS_PER_IMAGE = 1200
_SHORTEST_RESULT = 40


def tokens(text: str) -> int:
    return -(-len(text.encode(errors="replace")) // _BYTES_PER_TOKEN)


def message_tokens(message: Message) -> int:
    calls = len(msgspec.json.encode([(call.name, call.arguments) for call in message.calls])) // _BYTES_PER_TOKEN
    images = sum(_TOKENS_PER_IMAGE for each in message.pictures)
    return _TOKENS_PER_MESSAGE + tokens(message.for_model()) + calls + images


def fixed_tokens(request: Request, *, guided: bool = False) -> int:
    """What the instructions and the tools' schemas take. A guided model is never sent the schemas."""
    return tokens(request.system) + (0 if guided else len(msgspec.json.encode(request.tools)) // _BYTES_PER_TOKEN)


def reply_room(window: int) -> int:
    return min(window // 5, 8192)


def clip(text: str, limit: int) -> str:
    """The text within `limit` tokens, with a visible mark where its middle was cut."""
    if tokens(text) <= limit:
        return text
    data = text.encode(errors="replace")
    kept = max(limit - 15, 0) * _BYTES_PER_TOKEN
    head, tail = data[: kept * 3 // 4], data[len(data) - kept // 4 :]
    return f"{head.decode(errors='ignore')}\n[... {len(data) - kept} bytes cut ...]\n{tail.decode(errors='ignore')}"


def fit(request: Request, window: int, *, guided: bool = False) -> Request:
    """The request without its oldest exchanges, then with its results and attachments cut, as far as need be."""
    room = window - reply_room(window) - fixed_tokens(request, guided=guided)
    if room <= 0:
        raise Misuse(say("turn.window_too_small", window=window))
    *older, newest = exchanges(request.messages)
    kept = _shrunk(newest, room)
    room -= sum(map(message_tokens, kept))
    for exchange in reversed(older):
        exchange = [_clipped(message, window // 4) for message in exchange]
        room -= sum(map(message_tokens, exchange))
        if room < 0:
            break
        kept = exchange + kept
    return structs.replace(request, messages=kept)


def _shrunk(exchange: list[Message], room: int) -> list[Message]:
    limit = room * 2 // 3
    while limit >= _SHORTEST_RESULT:
        clipped = [_clipped(message, limit) for message in exchange]
        if sum(map(message_tokens, clipped)) <= room:
            return clipped
        limit = limit * 2 // 3
    raise BadArguments(say("turn.too_long", room=room))


def _clipped(message: Message, limit: int) -> Message:
    if message.role == "tool":
        return structs.replace(message, text=clip(message.text, limit))
    if message.attachments:
        cut = tuple(structs.replace(each, text=clip(each.text, limit)) for each in message.attachments)
        return structs.replace(message, attachments=cut)
    return message

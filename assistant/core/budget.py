"""Keeping a request inside the model's window, with no model call."""

from bisect import bisect_left
from itertools import accumulate
from typing import Any

import msgspec
from msgspec import structs

from assistant.core.messages import Message, exchanges
from assistant.core.model import Profile, Request
from assistant.errors import BadArguments, Misuse
from assistant.phrases import say

_BYTES_PER_TOKEN = 3  # Cautious for English, and about right for Chinese and code.
_REPLAY_BYTES_PER_TOKEN = 5  # Much of it is encrypted, and so longer than what the model reads.
_TOKENS_PER_MESSAGE = 5
_TOKENS_PER_IMAGE = 1200
_SHORTEST_RESULT = 40
_OLD_RESULT = 70
_OLD_ARGUMENT = 40

Step = list[Message]
"""A message with the results of its calls. These stay or go together, as providers demand."""


def tokens(text: str) -> int:
    return -(-len(text.encode(errors="replace")) // _BYTES_PER_TOKEN)


def message_tokens(message: Message) -> int:
    calls = len(msgspec.json.encode([(call.name, call.arguments) for call in message.calls])) // _BYTES_PER_TOKEN
    images = sum(_TOKENS_PER_IMAGE for each in message.pictures)
    reasoning = (
        len(msgspec.json.encode(message.replay.parts)) // _REPLAY_BYTES_PER_TOKEN
        if message.replay and message.calls
        else 0
    )
    return _TOKENS_PER_MESSAGE + tokens(message.for_model()) + calls + images + reasoning


def fixed_tokens(request: Request, *, reads_schemas: bool = True) -> int:
    """What the instructions take, and the tools' schemas if the model is sent them."""
    schemas = len(msgspec.json.encode(request.tools)) if reads_schemas else 0
    return tokens(request.system) + schemas // _BYTES_PER_TOKEN


def request_tokens(request: Request) -> int:
    return fixed_tokens(request) + sum(map(message_tokens, request.messages))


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


def fit_to(profile: Profile, request: Request) -> Request:
    """A model that reads slowly keeps all earlier exchanges. Guided calling picks among them, to reread little."""
    start = len(request.messages) - len(exchanges(request.messages)[-1]) if profile.reads_slowly else 0
    rest = structs.replace(request, messages=request.messages[start:])
    fitted = fit(rest, profile.window, reads_schemas=profile.reads_schemas)
    return structs.replace(request, messages=[*request.messages[:start], *fitted.messages])


def fit(request: Request, window: int, *, reads_schemas: bool = True) -> Request:
    """The request within the window.

    The latest message from the user and the latest results always stay. Of the rest, old tool output is shortened
    first. Only then do the oldest exchanges and the oldest rounds of calls go.
    """
    room = window - reply_room(window) - fixed_tokens(request, reads_schemas=reads_schemas)
    if room <= 0:
        raise Misuse(say("turn.window_too_small", window=window))
    if sum(map(message_tokens, request.messages)) <= room * 2 // 3:
        return request
    steps = _steps(request.messages)
    asked = max((at for at, step in steps.items() if step[0].role == "user"), default=0)
    latest = _shrunk({at: steps[at] for at in (asked, max(steps))}, room)
    steps = {at: latest.get(at) or [_clipped(each, window // 4) for each in step] for at, step in steps.items()}
    if _size(steps) > room:
        rounds = {at: step for at, step in steps.items() if step[0].calls}
        steps |= {at: _aged(steps[at]) for at in _oldest(rounds, room // 2, room // 4) if at not in latest}
        steps = _thinned(steps, latest, room)
    return structs.replace(request, messages=[message for step in steps.values() for message in step])


def _steps(messages: list[Message]) -> dict[int, Step]:
    steps: list[Step] = []
    for message in messages:
        if message.role != "tool" or not steps:
            steps.append([])
        steps[-1].append(message)
    return dict(enumerate(steps))


def _size(steps: dict[int, Step]) -> int:
    return sum(map(_step_size, steps.values()))


def _step_size(step: Step) -> int:
    return sum(map(message_tokens, step))


def _shrunk(steps: dict[int, Step], room: int) -> dict[int, Step]:
    """With their results and attachments cut, if possible so as to leave some room for what went before."""
    for wanted, whole in ((room * 4 // 5, steps), (room, steps), (room, {at: _aged(steps[at]) for at in steps})):
        limit = room * 2 // 3
        while limit >= _SHORTEST_RESULT:
            clipped = {at: [_clipped(message, limit) for message in step] for at, step in whole.items()}
            if _size(clipped) <= wanted:
                return clipped
            limit = limit * 2 // 3
    raise BadArguments(say("turn.too_long", room=room))


def _oldest(steps: dict[int, Step], kept_tokens: int, stride: int) -> list[int]:
    """Those to give up so that the rest fit. The cut moves in strides, since each move costs the provider's cache."""
    totals = list(accumulate(map(_step_size, steps.values()), initial=0))
    excess, stride = totals[-1] - kept_tokens, max(stride, 1)
    return list(steps)[: bisect_left(totals, -(-excess // stride) * stride)]


def _thinned(steps: dict[int, Step], latest: dict[int, Step], room: int) -> dict[int, Step]:
    """Without the oldest exchanges and rounds. Where both press, they share the room equally."""
    spare = room - _size(latest)
    talk = {at: step for at, step in steps.items() if at not in latest and not step[0].calls}
    rounds = {at: step for at, step in steps.items() if at not in latest and step[0].calls}
    last_gone = max(_oldest(talk, max(spare - _size(rounds), spare // 2), room // 16), default=-1)
    first = next((at for at, step in steps.items() if at > last_gone and step[0].role == "user"), min(latest))
    talk, rounds = ({at: step for at, step in each.items() if at >= first} for each in (talk, rounds))
    gone = set(_oldest(rounds, spare - _size(talk), room // 8))
    return {at: step for at, step in steps.items() if at in latest or at in talk or (at in rounds and at not in gone)}


def _aged(step: Step) -> Step:
    """Enough of a round to tell what was done and how it went. The model can call again for the rest."""
    asking, *results = step
    calls = tuple(structs.replace(call, arguments=_abridged(call.arguments)) for call in asking.calls)
    return [
        structs.replace(asking, calls=calls),
        *(
            structs.replace(each, text=clip(each.text, _OLD_RESULT), result=structs.replace(each.result, images=()))
            if each.result and not each.result.lasting
            else each
            for each in results
        ),
    ]


def _abridged(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _abridged(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_abridged(each) for each in value]
    return clip(value, _OLD_ARGUMENT) if isinstance(value, str) else value


def _clipped(message: Message, limit: int) -> Message:
    if message.role == "tool":
        return structs.replace(message, text=clip(message.text, limit))
    if message.attachments:
        cut = tuple(structs.replace(each, text=clip(each.text, limit)) for each in message.attachments)
        return structs.replace(message, attachments=cut)
    return message

"""The answer in words, when no tool's result is the answer."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import chain, groupby

from msgspec import json, structs

from assistant.core.budget import clip, message_tokens, reply_room, tokens
from assistant.core.messages import Message, from_model, from_user
from assistant.core.model import Piece, Reply, Request
from assistant.models.guided.routes import routes
from assistant.models.guided.talk import Asker, Exchange, Talk, opening
from assistant.phrases import language_of, say
from assistant.prompts import prompt

_TOOL_ANSWER_TOKENS = 50
_TOOL_ANSWERS_IN_A_ROW = 4
_KEPT_WHEN_FULL = 2


def plain_request(request: Request, talk: Talk, asker: Asker) -> Request:
    """The conversation as plain turns, within the window."""
    system = request.system.replace(prompt("system"), prompt("guided.system", today=f"{date.today():%A %d %B %Y}"))
    if request.schema and request.purpose == "chat":  # The caller's own, of which there are no examples.
        system += f"\n\n{prompt('schema', schema=json.encode(request.schema).decode())}"
    question = _in_language(_question(talk.now, asker.profile.room), talk.now, talk.earlier[-3:])
    room = asker.profile.window - reply_room(asker.profile.window) - tokens(system) - message_tokens(question)
    messages = [*_history(talk.earlier, asker.profile.window // 2, room), question]
    return structs.replace(request, system=system, messages=messages, tools=())


def _history(earlier: Sequence[Exchange], usual_room: int, room: int) -> list[Message]:
    """Whatever follows a change is read again, so the start moves seldom and then far, whatever is asked now.

    Exchanges that tools answered have not been read at all, so only the last few of a run are shown.
    """
    kept: list[tuple[Message, Message]] = []
    for by_model, group in groupby(range(len(earlier)), lambda at: earlier[at].by_model):
        for at in list(group)[0 if by_model else -_TOOL_ANSWERS_IN_A_ROW :]:
            kept.append(_as_said(earlier[at], earlier[max(at - 3, 0) : at]))
            if _size(kept) > usual_room:
                del kept[:-_KEPT_WHEN_FULL]
    while kept and _size(kept) > room:
        del kept[0]
    return list(chain(*kept))


def _size(pairs: Sequence[tuple[Message, Message]]) -> int:
    return sum(map(message_tokens, chain(*pairs)))


def checked_reply(request: Request, asker: Asker) -> Iterator[Piece]:
    """For a message that a tool might have acted on. None did, so a reply that says otherwise is not shown."""
    answer = yield from asker.text(request)
    messages = [*request.messages, from_model(answer), from_user(prompt("guided.claim"))]
    verdict = yield from asker.text(
        structs.replace(request, messages=messages, grammar='start: "Yes" | "No"', max_tokens=2)
    )
    answer = say("guided.did_nothing") if verdict.startswith("Yes") else answer
    yield from (answer, Reply(from_model(answer), asker.usage))


def _question(exchange: Exchange, room: int) -> Message:
    message = _asked(exchange)
    done = [(call, result.text) for call, result in exchange.calls if result.status == "ok"]
    results = [text if call.name in routes() else f"{call} = {text}" for call, text in done]
    found = [clip(text, 2 * room // len(results)) for text in results]
    material = "\n\n".join([*(f"[{each.name}]\n{each.text}" for each in exchange.message.attachments), *found])
    if not material:
        return message
    name = "guided.from_material_zh" if language_of(exchange.text) == "zh" else "guided.from_material"
    return from_user(prompt(name, material=material, request=message.for_model()))


def _in_language(message: Message, exchange: Exchange, earlier: Sequence[Exchange]) -> Message:
    """Untold, the model drifts into English, or stays in the language of the turns before."""
    spoken = language_of(exchange.text)
    if spoken == "zh" or (spoken and any(language_of(each.text) == "zh" for each in earlier)):
        return structs.replace(message, text=f"{message.text}\n{prompt(f'guided.in_{spoken}')}")
    return message


def _asked(exchange: Exchange) -> Message:
    return structs.replace(exchange.message, briefing=exchange.briefing, attachments=())


def _as_said(exchange: Exchange, earlier: Sequence[Exchange]) -> tuple[Message, Message]:
    # Passages of a long document are looked up afresh for each question.
    kept = tuple(each for each in exchange.message.attachments if not each.source)
    asked = _in_language(structs.replace(_asked(exchange), attachments=kept), exchange, earlier)
    unlisted = exchange.answer.removeprefix("- ").replace("\n- ", "; ")  # Or it would answer in lists from then on.
    return asked, from_model(exchange.answer if exchange.by_model else opening(unlisted, _TOOL_ANSWER_TOKENS))

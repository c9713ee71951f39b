"""The answer in words, when no tool's result is the answer."""

from collections.abc import Iterator
from datetime import date

from msgspec import json, structs

from assistant.core.budget import clip, message_tokens, reply_room, tokens
from assistant.core.messages import Message, from_model, from_user
from assistant.core.model import Piece, Reply, Request
from assistant.models.guided.routes import routes
from assistant.models.guided.talk import Asker, Exchange, Talk, opening
from assistant.phrases import language_of, say
from assistant.prompts import prompt

_TOOL_ANSWER_TOKENS = 50
_DROPPED_AT_ONCE = 4


def plain_request(request: Request, talk: Talk, asker: Asker) -> Request:
    """The conversation as plain turns, within the window."""
    system = request.system.replace(prompt("system"), prompt("guided.system", today=f"{date.today():%A %d %B %Y}"))
    if request.schema and request.purpose == "chat":  # The caller's own, of which there are no examples.
        system += f"\n\n{prompt('schema', schema=json.encode(request.schema).decode())}"
    question = _question(talk.now, asker.profile.room)
    if (spoken := language_of(talk.now.text)) and any(language_of(each.text) != spoken for each in talk.earlier):
        question = structs.replace(question, text=f"{question.text}\n{prompt(f'guided.in_{spoken}')}")
    room = asker.profile.window - reply_room(asker.profile.window) - tokens(system) - message_tokens(question)
    earlier = [_as_said(each) for each in talk.earlier]
    while earlier and sum(message_tokens(each) for pair in earlier for each in pair) > room:
        del earlier[:_DROPPED_AT_ONCE]
    messages = [*(each for pair in earlier for each in pair), question]
    return structs.replace(request, system=system, messages=messages, tools=())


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


def _asked(exchange: Exchange) -> Message:
    return structs.replace(exchange.message, briefing=exchange.briefing, attachments=())


def _as_said(exchange: Exchange) -> tuple[Message, Message]:
    # Passages of a long document are looked up afresh for each question.
    kept = tuple(each for each in exchange.message.attachments if not each.source)
    asked = structs.replace(_asked(exchange), attachments=kept)
    by_model = exchange.last and exchange.last.origin == "model"
    unlisted = exchange.answer.removeprefix("- ").replace("\n- ", "; ")  # Or it would answer in lists from then on.
    return asked, from_model(exchange.answer if by_model else opening(unlisted, _TOOL_ANSWER_TOKENS))

"""Tools for a model that has none of its own: first it chooses calls, and only if there are none does it answer."""

import re
from collections.abc import Iterator

from msgspec import structs

from assistant.core.budget import clip
from assistant.core.cancellation import Cancellation
from assistant.core.messages import Message, ToolCall, exchanges, from_model
from assistant.core.model import Model, Reply, Request
from assistant.models.guided.asking import Asker
from assistant.models.guided.familiar import Familiar
from assistant.models.guided.routes import route_of, routes
from assistant.models.guided.unfamiliar import choose_unfamiliar
from assistant.phrases import say
from assistant.prompts import prompt

_FENCED = re.compile(r"```[^\n]*\n(.*?)(?:```|\Z)", re.DOTALL)
_YES_OR_NO = re.compile(r"(?i)\W*(?:is|are|am|was|were|do|does|did|has|have|can|may|must|will|should)\b(?! you\b)")
_APOLOGY = re.compile(r"I(?:'m| am) sorry(?:,| for)|I apologi[sz]e|As an? (?:AI|chatbot)")
_RESULT_TOKENS = 1200


class GuidedModel:
    def __init__(self, model: Model, *, lark: bool) -> None:
        self.profile = model.profile
        self._model = model
        self._lark = lark

    def respond(self, request: Request, cancel: Cancellation) -> Iterator[str | Reply]:
        results = [each.result for each in exchanges(request.messages)[-1] if each.result]
        if results and all(each.final or each.status in ("error", "denied") for each in results):
            text = "\n\n".join(each.shown for each in results)
            yield from (
                text,
                Reply(Message("assistant", text, "outside" if any(each.outside for each in results) else "tool")),
            )
            return
        asker = Asker(self._model, cancel, lark=self._lark)
        if request.tools and request.messages[-1].role == "user":
            familiar = Familiar(request, asker)
            calls = _unfamiliar_calls(request, familiar, asker)
            if calls and calls[0].missing:
                # With no examples to go by, the tool may not be what was meant, so this is a question and no call.
                spec = next(each for each in request.tools if each.name == calls[0].name)
                question = say("guided.needs", tool=spec.name, wanted=spec.wanted(calls[0].missing))
                yield from (question, Reply(Message("assistant", question, "tool"), asker.usage))
                return
            calls = calls or [self._written_out(call, request, asker) for call in familiar.choose()]
            if calls or request.calls_only:
                yield Reply(from_model("", tuple(calls)), asker.usage)
                return
        plain = structs.replace(request, messages=_without_calls(request.messages), tools=())
        for piece in self._model.respond(plain, cancel):
            yield structs.replace(piece, usage=piece.usage + asker.usage) if isinstance(piece, Reply) else piece

    def warm_up(self, request: Request, cancel: Cancellation) -> None:
        Familiar(request, Asker(self._model, cancel, lark=self._lark)).warm_up()

    def _written_out(self, call: ToolCall, request: Request, asker: Asker) -> ToolCall:
        """Code and prose come out far better on their own than as a string inside a call."""
        arguments = dict(call.arguments)
        for name, instructions in route_of(call.name).written.items() if not call.missing else ():
            recent = [message for exchange in exchanges(request.messages)[-2:] for message in exchange]
            text = asker.text(Request(prompt(instructions), _without_calls(recent), purpose="writing"))
            fenced = _FENCED.search(text)
            arguments[name] = (fenced[1] if fenced else text).strip()
        return structs.replace(call, arguments=arguments)


def _unfamiliar_calls(request: Request, familiar: Familiar, asker: Asker) -> list[ToolCall]:
    specs = [spec for spec in request.tools if spec.name not in routes()]
    if not specs:
        return []
    *earlier, (message, *_) = exchanges(request.messages)
    rival = max(familiar.scores(message.text).values()) if len(specs) < len(request.tools) else 0
    asked_for_more = earlier and [each.origin for each in earlier[-1]] == ["user", "tool"]
    if asked_for_more and (calls := choose_unfamiliar(f"{earlier[-1][0].text} {message.text}", specs, asker, 0)):
        return [call for call in calls if not call.missing]
    return choose_unfamiliar(message.text, specs, asker, rival)


def _asks_whether_it_says(messages: list[Message]) -> bool:
    exchange = exchanges(messages)[-1]
    return bool(_YES_OR_NO.match(exchange[0].text)) and any(message.untrusted for message in exchange)


def _without_calls(messages: list[Message]) -> list[Message]:
    """The conversation as plain turns. Results that still await an answer join the request that led to them."""
    plain = []
    grouped = exchanges(messages)
    for position, (first, *rest) in enumerate(grouped, 1 - len(grouped)):
        answers = [message for message in rest if message.role == "assistant" and not message.calls][-1:]
        results = [message.text for message in rest if message.role == "tool"]
        if position < -1 and answers and _is_refusal(answers[0], rest):
            continue  # A small model would go on refusing, in the same words.
        if results and not answers:
            found = clip("\n\n".join(results), _RESULT_TOKENS)
            first = structs.replace(first, text=prompt("with_results", results=found, request=first.text))
        elif position < -1 and answers and answers[0].origin != "model":
            # The model has never read what a tool answered, and every token of it would delay this reply.
            answers = [from_model(answers[0].text.partition("\n")[0])]
        if position < 0:  # Passages of a long document are looked up afresh for each question.
            first = structs.replace(first, attachments=tuple(each for each in first.attachments if not each.source))
        plain += [first, *answers]
    return plain


def _is_refusal(answer: Message, exchange: list[Message]) -> bool:
    if answer.origin == "model":
        return bool(_APOLOGY.match(answer.text))
    return {message.result.status for message in exchange if message.result} == {"error"}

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
from assistant.models.guided.routes import REPLY, route_of, routes
from assistant.models.guided.unfamiliar import choose_unfamiliar
from assistant.prompts import prompt

_FENCED = re.compile(r"```[^\n]*\n(.*?)(?:```|\Z)", re.DOTALL)
_RESULT_TOKENS = 1200


class GuidedModel:
    def __init__(self, model: Model, *, lark: bool) -> None:
        self.profile = model.profile
        self._model = model
        self._lark = lark

    def respond(self, request: Request, cancel: Cancellation) -> Iterator[str | Reply]:
        asker = Asker(self._model, cancel, lark=self._lark)
        if request.tools and request.messages[-1].role == "user":
            calls = [self._written_out(call, request, asker) for call in self._choose(request, asker)]
            if calls or request.calls_only:
                yield Reply(from_model("", tuple(calls)), asker.usage)
                return
        plain = structs.replace(request, messages=_without_calls(request.messages), tools=())
        for piece in self._model.respond(plain, cancel):
            yield structs.replace(piece, usage=piece.usage + asker.usage) if isinstance(piece, Reply) else piece

    def warm_up(self, request: Request, cancel: Cancellation) -> None:
        Familiar(request, Asker(self._model, cancel, lark=self._lark)).warm_up()

    def _choose(self, request: Request, asker: Asker) -> list[ToolCall]:
        familiar, text = Familiar(request, asker), request.messages[-1].text
        if others := [spec for spec in request.tools if spec.name not in routes()]:
            scores = familiar.scores(text) if len(others) < len(request.tools) else {}
            rival = max((score for name, score in scores.items() if name != REPLY), default=0)
            if calls := choose_unfamiliar(text, others, asker, rival):
                return calls
        return familiar.choose()

    def _written_out(self, call: ToolCall, request: Request, asker: Asker) -> ToolCall:
        """Code and prose come out far better on their own than as a string inside a call."""
        arguments = dict(call.arguments)
        for name, instructions in route_of(call.name).written.items() if not call.missing else ():
            recent = [message for exchange in exchanges(request.messages)[-2:] for message in exchange]
            text = asker.text(Request(prompt(instructions), _without_calls(recent), purpose="writing"))
            fenced = _FENCED.search(text)
            arguments[name] = (fenced[1] if fenced else text).strip()
        return structs.replace(call, arguments=arguments)


def _without_calls(messages: list[Message]) -> list[Message]:
    """The conversation as plain turns. Results that still await an answer join the request that led to them."""
    plain = []
    for first, *rest in exchanges(messages):
        answers = [message for message in rest if message.role == "assistant" and not message.calls]
        results = [message.text for message in rest if message.role == "tool"]
        if results and not answers:
            found = clip("\n\n".join(results), _RESULT_TOKENS)
            first = structs.replace(first, text=prompt("with_results", results=found, request=first.text))
        plain += [first, *answers[-1:]]
    return plain

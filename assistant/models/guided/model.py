"""Tools for a small model: it chooses calls, sees what came of them, and answers only when no result is the answer."""

from collections.abc import Iterator, Sequence

from msgspec import structs

from assistant.core.cancellation import Cancellation
from assistant.core.messages import Message, Origin, Replay, Result, ToolCall, from_model
from assistant.core.model import READING_AHEAD, Engine, Piece, Reading, Reply, Request
from assistant.models.guided.choosing import Choice, choose, lessons, routing_request
from assistant.models.guided.replying import checked_reply, plain_request
from assistant.models.guided.routes import CANNOT, route_of, routes
from assistant.models.guided.talk import Asker, Asking, Exchange, Talk
from assistant.models.guided.unseen import choose_unseen
from assistant.phrases import say

_MOST_ROUNDS = 4
_MOST_TRIES = 2


class GuidedModel:
    def __init__(self, model: Engine) -> None:
        self.profile = model.profile
        self._model = model

    def respond(self, request: Request, cancel: Cancellation) -> Iterator[Piece]:
        asker = Asker(self._model, cancel)
        if request.taught:
            yield from asker.stream(request)
            return
        talk, choice = Talk(request.messages), Choice()
        if request.purpose == READING_AHEAD:
            for ahead in (routing_request(talk), plain_request(structs.replace(request, purpose="chat"), talk, asker)):
                yield from asker.text(structs.replace(ahead, max_tokens=1))
            yield Reply(from_model(""), asker.usage)
            return
        if request.tools and _may_call(talk.now):
            choice = yield from _choose(request, talk, asker)
        calls = [call for call in choice.calls if call.name != CANNOT and _is_new(call, talk.now)]
        if calls or request.calls_only:
            replay = None if choice.then is None else Replay("guided", {"then": choice.then})
            message = structs.replace(from_model("", tuple(calls)), replay=replay)
            yield Reply(message, asker.usage)
        elif not request.schema and (said := _said_by_code(talk.now, choice)):
            yield from (said.text, Reply(said, asker.usage))
        elif choice.declined_to_act and not (talk.now.calls or request.schema):
            yield from checked_reply(plain_request(request, talk, asker), asker)
        else:
            yield from asker.stream(plain_request(request, talk, asker))

    def warm_up(self, cancel: Cancellation) -> Iterator[Reading]:
        """Have the examples read, or their saved state restored, before a turn needs them."""
        for lesson in lessons():
            yield from Asker(self._model, cancel).text(structs.replace(lesson, max_tokens=1))


def _may_call(exchange: Exchange) -> bool:
    """At first; after a call that can be mended; and when results were fetched to be worked on."""
    if not exchange.rounds:
        return True
    if len(exchange.rounds) >= _MOST_ROUNDS or sum(map(_can_be_mended, exchange.rounds)) >= _MOST_TRIES:
        return False
    latest = exchange.rounds[-1]
    fetched = any(result.status == "ok" and not result.final for _, result in latest)
    return _can_be_mended(latest) or fetched or exchange.then is not None


def _can_be_mended(calls: Sequence[tuple[ToolCall, Result]]) -> bool:
    return any(result.failure == "bad_arguments" and not call.missing for call, result in calls)


def _choose(request: Request, talk: Talk, asker: Asker) -> Asking[Choice]:
    unseen = [spec for spec in request.tools if spec.name not in routes()]
    rivalled = len(unseen) < len(request.tools)
    if unseen and (calls := (yield from choose_unseen(talk, unseen, asker, rivalled=rivalled))):
        return Choice(calls)
    return (yield from choose(talk, request.tools, request.examples, asker)) if rivalled else Choice()


def _is_new(call: ToolCall, exchange: Exchange) -> bool:
    return all((call.name, call.arguments) != (made.name, made.arguments) for made, _ in exchange.calls)


def _said_by_code(exchange: Exchange, choice: Choice) -> Message | None:
    """A small model would only garble finished results, and would gloss over a failure or pretend."""
    if not exchange.rounds:
        refused = [say("guided.cannot", what=call.arguments.get("what", "")) for call in choice.calls]
        return Message("assistant", refused[0], "tool") if refused else None
    *earlier, latest = exchange.rounds
    if any(result.status == "ok" and not result.final for _, result in latest):
        return None
    shown = [
        *((call, result) for calls in earlier for call, result in calls if result.status == "ok" and result.final),
        *latest,
    ]
    origin: Origin = "outside" if any(result.outside for _, result in shown) else "tool"
    return Message("assistant", "\n\n".join(_for_the_user(*each) for each in shown), origin)


def _for_the_user(call: ToolCall, result: Result) -> str:
    """What is wrong with a query or a sum that the model wrote is of no use to anyone else."""
    return (
        say("guided.gave_up")
        if result.failure == "bad_arguments" and route_of(call.name).written and not call.missing
        else result.shown
    )

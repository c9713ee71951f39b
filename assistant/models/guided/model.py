"""Tools for a small model: it chooses calls, sees what came of them, and answers only when no result is the answer."""

from collections.abc import Iterator, Sequence

from msgspec import structs, to_builtins

from assistant.core.budget import request_tokens
from assistant.core.cancellation import Cancellation
from assistant.core.hooks import every_hook
from assistant.core.messages import Message, Origin, Replay, Result, ToolCall, from_model
from assistant.core.model import READING_AHEAD, Engine, Piece, Reading, Reply, Request
from assistant.models.guided.choosing import Choice, choose, routing_request
from assistant.models.guided.replying import checked_reply, plain_request
from assistant.models.guided.routes import CANNOT, route_of, routes
from assistant.models.guided.talk import Asker, Asking, Exchange, Sequel, Talk
from assistant.models.guided.unseen import choose_unseen, unseen_lesson
from assistant.models.guided.writing import lessons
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
        if request.tools and _may_call(talk.now) and not _meant_the_reply(talk):
            choice = yield from _choose(request, talk, asker)
        calls = [call for call in choice.calls if call.name != CANNOT and _is_new(call, talk.now)]
        if calls or request.calls_only:
            replay = None if choice.sequel == Sequel() else Replay("guided", to_builtins(choice.sequel))
            yield Reply(structs.replace(from_model("", tuple(calls)), replay=replay), asker.usage)
        elif request.schema:
            yield from asker.stream(plain_request(request, talk, asker))
        elif _meant_the_reply(talk) or (choice.declined_to_act and not talk.now.calls):
            yield from checked_reply(plain_request(request, talk, asker), asker)
        elif said := _said_by_code(talk.now) if talk.now.rounds else _refusal(choice.calls):
            yield from (said.text, Reply(said, asker.usage))
        else:
            yield from asker.stream(plain_request(request, talk, asker))

    def warm_up(self, cancel: Cancellation) -> Iterator[Reading]:
        """Have the examples read, or their saved state restored, before a turn needs them."""
        of_features = (request for hooks in every_hook() for request in hooks.taught())
        taught = [routing_request(), unseen_lesson(), *of_features, *lessons()]
        sizes = list(map(request_tokens, taught))
        for at, lesson in enumerate(taught):
            for read in Asker(self._model, cancel).text(structs.replace(lesson, max_tokens=1)):
                yield Reading(sum(sizes[:at]) + sizes[at] * read.done // read.total, sum(sizes))
        yield Reading(sum(sizes), sum(sizes))


def _may_call(exchange: Exchange) -> bool:
    """At first; after a call that can be mended; and when results were fetched to be worked on."""
    if not exchange.rounds:
        return True
    if len(exchange.rounds) >= _MOST_ROUNDS or sum(map(_can_be_mended, exchange.rounds)) >= _MOST_TRIES:
        return False
    latest = exchange.rounds[-1]
    fetched = any(result.status == "ok" and not result.final for _, result in latest)
    return _can_be_mended(latest) or fetched or exchange.sequel != Sequel()


def _can_be_mended(calls: Sequence[tuple[ToolCall, Result]]) -> bool:
    return any(result.failure == "bad_arguments" and not call.missing for call, result in calls)


def _meant_the_reply(talk: Talk) -> bool:
    """It found no such reminder or the like to change, straight after a reply, which may be a draft to change."""
    found_nothing = [route_of(call.name).needs and result.failure == "bad_arguments" for call, result in talk.now.calls]
    return bool(found_nothing and all(found_nothing) and talk.earlier and not talk.earlier[-1].calls)


def _choose(request: Request, talk: Talk, asker: Asker) -> Asking[Choice]:
    unseen = [spec for spec in request.tools if spec.name not in routes()]
    rivalled = len(unseen) < len(request.tools)
    if unseen and (calls := (yield from choose_unseen(talk, unseen, asker, rivalled=rivalled))):
        return Choice(calls)
    return (yield from choose(talk, request.tools, request.examples, asker)) if rivalled else Choice()


def _is_new(call: ToolCall, exchange: Exchange) -> bool:
    return all((call.name, call.arguments) != (made.name, made.arguments) for made, _ in exchange.calls)


def _refusal(calls: Sequence[ToolCall]) -> Message | None:
    """In our words, since the model would pretend. A message that cannot be sent comes as a draft."""
    if not calls:
        return None
    said, draft = say(f"guided.cannot_{calls[0].arguments.get('do', 'other')}"), calls[0].arguments.get("draft")
    return from_model(f"{said}\n\n{draft}") if draft else Message("assistant", said, "tool")


def _said_by_code(exchange: Exchange) -> Message | None:
    """A small model would only garble finished results, and would gloss over a failure or pretend."""
    *earlier, latest = exchange.rounds
    if any(result.status == "ok" and not result.final for _, result in latest):
        return None
    shown = [
        *((call, result) for calls in earlier for call, result in calls if result.status == "ok" and result.final),
        *latest,
    ]
    origin: Origin = "outside" if any(result.outside for _, result in shown) else "tool"
    return Message("assistant", "\n\n".join(dict.fromkeys(_for_the_user(*each) for each in shown)), origin)


def _for_the_user(call: ToolCall, result: Result) -> str:
    """What is wrong with a query or a sum that the model wrote is of no use to anyone else."""
    route = route_of(call.name)
    is_its_own = result.failure == "bad_arguments" and route.written and route.written.grammar and not call.missing
    return say("guided.gave_up") if is_its_own else result.shown

"""Choosing among the built-in tools, which the model is taught by example."""

from collections.abc import Collection, Sequence
from functools import cache
from itertools import chain, zip_longest
from pkgutil import resolve_name
from typing import Any

from msgspec import Struct, structs

from assistant.core.budget import clip
from assistant.core.messages import Result, ToolCall
from assistant.core.model import Example, Request, ToolSpec
from assistant.models.guided import notation
from assistant.models.guided.routes import CANNOT, REPLY, Route, route_of, routes
from assistant.models.guided.shortlist import shortlist
from assistant.models.guided.talk import MESSAGE_TOKENS, Asker, Asking, Exchange, Sequel, Talk, by_example, opening
from assistant.models.guided.writing import write
from assistant.phrases import say
from assistant.prompts import prompt
from assistant.text.numerals import with_digits
from assistant.text.words import words

_NOTE_TOKENS = 24
_RESULT_TOKENS = 60
_WINDOW_STEP = 5
_EXCHANGES_AT_HAND = 20
_BEYOND_IT = ["send_new_message", "send_that", "phone", "buy_or_book", "play", "control_device", "other"]
_CANNOT = ToolSpec(CANNOT, "", {"properties": {"do": {"enum": _BEYOND_IT}}, "required": ["do"]})


class Choice(Struct, frozen=True):
    calls: Sequence[ToolCall] = ()
    sequel: Sequel = Sequel()
    declined_to_act: bool = False
    """A tool that changes something was a likely choice, and was not called."""


def choose(talk: Talk, tools: Sequence[ToolSpec], corrected: Sequence[Example], asker: Asker) -> Asking[Choice]:
    specs = {spec.name: spec for spec in (*tools, _CANNOT) if spec.name in routes()}
    chosen = Choice(left) if (left := _left_to_write(talk.now)) else (yield from _routed(talk, specs, corrected, asker))
    calls, deferred = [], []
    for call in chosen.calls:
        if call.missing or (call.name == CANNOT and call.arguments["do"] != "send_new_message"):
            calls.append(call)
        elif (first := route_of(call.name).after) and not left:
            calls.append(_completed(ToolCall(first, call.arguments), specs[first], talk, call.reason))
            deferred.append((call.name, call.arguments["path"]))
        else:
            calls += yield from write(call, talk, asker)
    return Choice(calls, Sequel(chosen.sequel.wanted, tuple(deferred)), chosen.declined_to_act)


def _left_to_write(exchange: Exchange) -> list[ToolCall]:
    """Calls whose tool is settled: those that waited for a file to be read, and those that were written wrongly."""
    latest = exchange.rounds[-1] if exchange.rounds else []
    read = {call.arguments.get("path"): call.reason for call, result in latest if result.status == "ok"}
    waited = [
        ToolCall(name, {"path": path}, reason=read[path]) for name, path in exchange.sequel.deferred if path in read
    ]
    wrong = (call for call, result in latest if result.failure == "bad_arguments" and not call.missing)
    return waited or [call for call in wrong if (written := route_of(call.name).written) and written.grammar]


def _routed(talk: Talk, specs: dict[str, ToolSpec], corrected: Sequence[Example], asker: Asker) -> Asking[Choice]:
    likely = shortlist(talk, [REPLY, *(name for name in specs if _is_usable(route_of(name), specs))], corrected)
    if lost := [call.name for call, result in talk.now.calls if route_of(call.name).needs and result.status != "ok"]:
        likely = [*dict.fromkeys(lost), REPLY]  # Or, failing to find a thing, it would make a new one.
    if not (offered := [_narrowed(specs[name], talk) for name in likely if name != REPLY]):
        return Choice()
    if len(likely) == 1 and not offered[0].parameters["properties"]:
        said = notation.written(offered[0].name, {})
    else:
        said = yield from asker.text(routing_request(talk, notation.grammar(offered, may_reply=REPLY in likely)))
    reason = say("guided.shortlisted", choices=", ".join(likely))
    calls = [_completed(call, specs[call.name], talk, reason) for call in notation.read(said, offered)]
    return Choice(calls, Sequel(said.endswith(notation.MORE)), not calls and any(route_of(n).acts for n in likely))


def _is_usable(route: Route, tools: Collection[str]) -> bool:
    return (not route.after or route.after in tools) and bool(not route.needs or resolve_name(route.needs)())


def routing_request(talk: Talk | None = None, grammar: str = "") -> Request:
    return by_example(*_lesson(), _turns(talk) if talk else [""], "routing", grammar)


@cache
def _lesson() -> tuple[str, list[str]]:
    """The same whatever is on offer, so that its saved state always fits. The grammar keeps the rest out."""
    tools = [f"{name}({', '.join(route.parameters)}): {route.use}" for name, route in routes().items() if route.use]
    # Mixed, so that the model does not favour whichever tool came last, and ending in talk that leads nowhere.
    examples = [routes()[name].examples for name in sorted(routes(), key=lambda name: name != REPLY)]
    mixed = chain(*zip_longest(*examples, fillvalue=()))
    return prompt("guided.route", tools="\n".join(tools)), list(chain(*reversed(list(mixed))))


def _narrowed(spec: ToolSpec, talk: Talk) -> ToolSpec:
    route = route_of(spec.name)
    shown = {*route.parameters} - ({"path"} if len(_attached(spec.name, talk)) == 1 else set())
    properties = {name: schema for name, schema in spec.parameters["properties"].items() if name in shown}
    for name in _copied(spec) & properties.keys():  # One wrong character turns "tomorrow night" into "every night".
        properties[name] = properties[name] | {notation.SOURCE: _at_hand(talk)}
    required = [name for name in spec.parameters.get("required", ()) if name in properties]
    return structs.replace(spec, parameters=spec.parameters | {"properties": properties, "required": required})


def _copied(spec: ToolSpec) -> set[str]:
    return {*spec.stated, *route_of(spec.name).copied}


def _at_hand(talk: Talk) -> str:
    """What a value may be copied from: this message, recent talk, earlier calls, and what tools have fetched."""
    said = [each.message.for_model() for each in talk.earlier[-2:] if not each.calls]
    calls = [pair for each in (*talk.earlier[-_EXCHANGES_AT_HAND:], talk.now) for pair in each.calls]
    fetched = [result.text for call, result in calls if route_of(call.name).fetches]
    return " ".join([talk.now.message.for_model(), *said, *(_calls([call]) for call, _ in calls), *fetched])


def _attached(tool: str, talk: Talk) -> list[str]:
    kind = route_of(tool).attached
    return [each.name for each in talk.attached(kind)] if kind else []


def _turns(talk: Talk) -> list[str]:
    """The last exchanges and this one. The window moves in steps, so that most turns only add to what was read."""
    start = max(len(talk.earlier) - 2, 0) // _WINDOW_STEP * _WINDOW_STEP
    turns, note = [], ""
    for exchange in talk.earlier[start:]:
        done = [call for call, result in exchange.calls if result.status == "ok" or call.missing]
        turns += [_asked(exchange, note), _calls(done or [call for call, _ in exchange.calls[:1]])]
        note = f"[answered: {opening(exchange.answer, _NOTE_TOKENS)}]"
    turns.append(_asked(talk.now, note))
    for calls in talk.now.rounds:
        turns += [_calls([call for call, _ in calls]), "\n".join(_outcome(result) for _, result in calls)]
    return turns


def _asked(exchange: Exchange, note: str) -> str:
    attached = (f"[attached {each.kind or 'text'}: {each.name}]" for each in exchange.message.attachments)
    return "\n".join(filter(None, (note, *attached, clip(exchange.text, MESSAGE_TOKENS))))


def _calls(calls: Sequence[ToolCall]) -> str:
    def shown(call: ToolCall) -> str:
        names = route_of(call.name).parameters
        return notation.written(call.name, {name: call.arguments[name] for name in names if name in call.arguments})

    return "\n".join(map(shown, calls)) or f"{REPLY}()"


def _outcome(result: Result) -> str:
    return f"[{'result' if result.status == 'ok' else 'error'}: {opening(result.text, _RESULT_TOKENS)}]"


def _stated(arguments: dict[str, Any], spec: ToolSpec, talk: Talk) -> dict[str, Any]:
    """Without empty values, or the places, times and paths that nobody has mentioned."""
    earlier = " ".join(f"{each.message.for_model()} {each.answer}" for each in talk.earlier)
    evidence = " ".join(words(f"{_at_hand(talk)} {with_digits(talk.now.text)} {earlier}"))

    def is_stated(name: str, value: object) -> bool:
        if not (isinstance(value, str) and name in _copied(spec)):
            return value != ""
        found = [word[:4] in evidence for word in words(value)]
        return 2 * sum(found) > len(found) or (value != "" and value in talk.now.text)

    return {name: value for name, value in arguments.items() if is_stated(name, value)}


def _completed(call: ToolCall, spec: ToolSpec, talk: Talk, reason: str) -> ToolCall:
    """The call with what code fills in. The user is asked for anything else that it needs and that is not written."""
    route = route_of(call.name)
    arguments = route.fixed | dict.fromkeys(route.whole, talk.now.text) | _stated(call.arguments, spec, talk)
    if "path" in spec.parameters["properties"] and (names := _attached(call.name, talk)):
        arguments.setdefault("path", names[0])
    required = spec.parameters.get("required", ())
    missing = tuple(name for name in required if name in route.parameters and name not in arguments)
    return ToolCall(call.name, arguments, missing=missing, reason=reason)

"""Choosing among the built-in tools, which the model is taught by example."""

from collections.abc import Sequence
from functools import cache
from itertools import chain, zip_longest
from typing import Any

from msgspec import Struct, structs

from assistant.core.budget import clip
from assistant.core.messages import Result, ToolCall
from assistant.core.model import Example, Request, ToolSpec
from assistant.models.guided import notation
from assistant.models.guided.routes import CANNOT, REPLY, Writing, route_of, routes
from assistant.models.guided.shortlist import shortlist
from assistant.models.guided.talk import Asker, Asking, Exchange, Talk, by_example, opening
from assistant.phrases import Language, language_of, say
from assistant.prompts import prompt
from assistant.text.numerals import with_digits
from assistant.text.words import words

_MESSAGE_TOKENS = 250
_NOTE_TOKENS = 24
_RESULT_TOKENS = 60
_WINDOW_STEP = 5
_CANNOT = ToolSpec(CANNOT, "", {"properties": {"what": {"type": "string"}}, "required": ["what"]})


class Choice(Struct, frozen=True):
    calls: Sequence[ToolCall] = ()
    then: str | None = None
    """If the results are needed for a further call: its tool, or "" for any."""
    declined_to_act: bool = False
    """A tool that changes something was a likely choice, and was not called."""


def choose(talk: Talk, tools: Sequence[ToolSpec], corrected: Sequence[Example], asker: Asker) -> Asking[Choice]:
    specs = {spec.name: spec for spec in (*tools, _CANNOT) if spec.name in routes()}
    likely = [str(talk.now.then)] if talk.now.then in specs else shortlist(talk, [REPLY, *specs], corrected)
    offered = [_narrowed(specs[name], talk) for name in likely if name != REPLY]
    if not offered:
        return Choice()
    if len(likely) == 1 and not offered[0].parameters["properties"]:
        said = notation.written(offered[0].name, {})
    else:
        said = yield from asker.text(routing_request(talk, notation.grammar(offered, may_reply=REPLY in likely)))
    reason = say("guided.shortlisted", choices=", ".join(likely))
    calls = []
    for call in notation.read(said, offered):
        if (first := route_of(call.name).after) in specs and not talk.now.calls and "path" in call.arguments:
            arguments = dict.fromkeys(route_of(first).whole, talk.now.text) | {"path": call.arguments["path"]}
            return Choice([ToolCall(first, arguments, reason=reason)], then=call.name)
        completed = yield from _completed(call, specs[call.name], talk, asker)
        calls.append(structs.replace(completed, reason=reason))
    then = "" if said.endswith(notation.MORE) else None
    return Choice(calls, then, not calls and any(route_of(name).acts for name in likely))


def lessons() -> list[Request]:
    """A request for each set of examples that a turn may need, so that they can be read ahead."""
    taught = [route.written for route in routes().values() if route.written and route.written.examples]
    return [*(_writing(each, "en", [""]) for each in taught), by_example(*_lesson(), [""], "routing")]


def routing_request(talk: Talk, grammar: str = "") -> Request:
    return by_example(*_lesson(), _turns(talk), "routing", grammar)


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
    calls = [pair for each in (*talk.earlier, talk.now) for pair in each.calls]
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
    return "\n".join(filter(None, (note, *attached, clip(exchange.text, _MESSAGE_TOKENS))))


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


def _completed(call: ToolCall, spec: ToolSpec, talk: Talk, asker: Asker) -> Asking[ToolCall]:
    """The call with what code fills in and what is written apart. The user is asked for anything else it needs."""
    route = route_of(call.name)
    arguments = route.defaults | dict.fromkeys(route.whole, talk.now.text) | _stated(call.arguments, spec, talk)
    if "path" in spec.parameters["properties"] and (names := _attached(call.name, talk)):
        arguments.setdefault("path", names[0])
    known = {*arguments, route.written and route.written.parameter}
    missing = tuple(name for name in spec.parameters.get("required", ()) if name not in known)
    if route.written and not missing:
        turns = [
            _material(talk, route.attached, _MESSAGE_TOKENS if route.written.grammar else asker.profile.window // 4)
        ]
        for tried, result in talk.now.calls:
            if tried.name == call.name and result.status == "error":
                turns += [tried.arguments[route.written.parameter], prompt("guided.retry", problem=result.text)]
        text = yield from asker.text(_writing(route.written, language_of(talk.now.text), turns))
        arguments[route.written.parameter] = _unfenced(text)
    return ToolCall(call.name, arguments, missing=missing)


def _writing(writing: Writing, language: Language | None, turns: Sequence[str]) -> Request:
    alike = [pair for pair in writing.examples if language_of(pair[0]) == language]
    english = [pair for pair in writing.examples if language_of(pair[0]) != "zh"]
    grammar = (writing.second_grammar if len(turns) > 1 else "") or writing.grammar
    return by_example(writing.instructions, list(chain(*(alike or english))), turns, "writing", grammar)


def _material(talk: Talk, kind: str, room: int) -> str:
    """The request, after all that it may take its figures and names from."""
    recent = [each for exchange in (*talk.earlier[-1:], talk.now) for each in exchange.message.attachments]
    lines = [*(each.text for each in (talk.attached(kind) if kind else recent)), talk.now.briefing]
    for exchange in talk.earlier[-2:]:
        lines += [f"Earlier: {clip(exchange.text, _MESSAGE_TOKENS)}", f"Answer: {clip(exchange.answer, room)}"]
    lines += [result.text for _, result in talk.now.calls if result.status == "ok"]
    return "\n".join([*filter(None, lines), f"Request: {talk.now.text}"]) if any(lines) else talk.now.text


def _unfenced(text: str) -> str:
    _, fence, rest = text.partition("```")
    return (rest.partition("\n")[2].partition("```")[0] if fence else text).strip()

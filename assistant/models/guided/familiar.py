"""Choosing among the built-in tools, which the model is taught by example."""

import re
from collections.abc import Sequence
from datetime import datetime
from itertools import zip_longest

from msgspec import Struct, structs

from assistant.core.budget import clip
from assistant.core.messages import Message, ToolCall, exchanges
from assistant.core.model import Example, Request, ToolSpec
from assistant.models.guided.asking import Asker, by_example
from assistant.models.guided.notation import Menu
from assistant.models.guided.routes import FOLLOW_UP, REPLY, examples_of, narrowed, route_of, routes
from assistant.models.guided.shortlist import best_route, likeness, route_scores
from assistant.models.guided.tracing import Evidence, traced
from assistant.phrases import say
from assistant.prompts import prompt
from assistant.text.dates.finding import find_when
from assistant.text.words import words

_MARGIN = 0.12
"""Tools that score within this of the best go on the shortlist."""
_FAINT = 0.3
"""Below this, a tool does not rival a plain reply: offered one, the model would call it."""
_SAME_KIND = 0.6
_REQUEST_TOKENS = 200
_ATTACHED_TOKENS = 400
_RESULT_TOKENS = 40
_MOST_CALLS = 3
_URL = re.compile(r"https?://\S")
_CLAUSE_BREAK = re.compile(
    r"(?:[?;？；]|,? (?:and also|and then|and|also|then)\b|，?(?:还有|另外|然后))\s*", re.IGNORECASE
)
_BARE_SUM = re.compile(
    r"(?:what(?: is|'s)|calculate|计算)?\s*([\d(][\d\s.+*/^×÷()-]*?)\s*(?:等于多少|是多少)?[\s=?？]*", re.I
)
_OPERATOR = re.compile(r"[\d)]\s*[+*^×÷]|[\d)]\s+[-/]\s")  # Without spaces, - and / may be a date or a phone number.


class _Last(Struct, frozen=True):
    """The exchange before this one, if it called a tool."""

    request: str
    call: ToolCall
    result: str


class Familiar:
    def __init__(self, request: Request, asker: Asker) -> None:
        self._asker = asker
        self._specs = {spec.name: narrowed(spec) for spec in request.tools if spec.name in routes()}
        self._notation = asker.notation(keywords=False)
        self._message = request.messages[-1]
        self._text = clip(self._message.text, _REQUEST_TOKENS)
        self._last = _last_call(request.messages, self._specs)
        self._has_material = any(message.attachments for message in request.messages)
        self._corrected = request.examples

    def choose(self) -> list[ToolCall]:
        if (bare := _BARE_SUM.fullmatch(self._text)) and _OPERATOR.search(bare[1]) and "calculate" in self._specs:
            return [ToolCall("calculate", {"expression": bare[1]}, reason=say("guided.bare_sum"))]
        clauses = self._clauses()
        return [call for clause in clauses for call in self._choose_for(clause, alone=len(clauses) == 1)]

    def warm_up(self) -> None:
        """Have the fixed examples read, and the shortlist fitted, before they are needed."""
        route_scores("")
        self._asker.text(structs.replace(self._request([], ""), max_tokens=0))

    def scores(self, text: str) -> dict[str, float]:
        """For each choice on offer. What speaks for a tool that is not on offer speaks for a plain reply."""
        scores = dict.fromkeys((REPLY, *self._specs), 0.0)
        for label, score in route_scores(text).items():
            name = self._last.call.name if label == FOLLOW_UP and self._last else label
            needless = route_of(name).reads and bool(self._message.attachments)
            if name in self._specs and not needless:
                scores[name] += max(score, 0)
            elif label != FOLLOW_UP:
                scores[REPLY] = max(scores[REPLY], score)
        if "read_url" in scores and not self._message.attachments and _URL.search(text):
            scores["read_url"] += (
                max(scores[REPLY], scores.get("web_search", 0)) + _MARGIN
            )  # Or it would guess the page.
        for example in self._corrected:
            # The user's word settles the same request, and counts for less the further this one is from it.
            meant = next((call.name for call in example.calls if call.name in self._specs), REPLY)
            scores[meant] += 2 * max(likeness(text, example.request) - _SAME_KIND, 0) / (1 - _SAME_KIND)
        return scores

    def _clauses(self) -> list[str]:
        """Two requests in one message, such as the time in Lima and the weather in Oslo, are taken apart."""
        clauses = [each for each in _CLAUSE_BREAK.split(self._text) if each.strip()]
        if not 1 < len(clauses) <= _MOST_CALLS or self._message.attachments:
            return [self._text]
        names = [best_route(clause) for clause in clauses]
        whole = all(len(words(clause)) > 2 for clause in clauses)
        everyday = all(name in self._specs and route_of(name).always for name in names)
        # What follows "and" may belong to a reminder's text, or carry on a sum.
        joined = any(route_of(name).copied for name in names[:-1]) or sum(bool(route_of(n).figures) for n in names) > 1
        return clauses if whole and everyday and not joined else [self._text]

    def _choose_for(self, text: str, *, alone: bool) -> list[ToolCall]:
        scores = self.scores(text)
        best = max(scores.values())
        least = max(best - _MARGIN, min(best, _FAINT)) if scores[REPLY] == best else best - _MARGIN
        shortlist = [name for name in scores if scores[name] >= least]
        specs = [self._specs[name] for name in shortlist if name != REPLY]
        if not specs:
            return []
        last = self._last if alone and self._last and self._last.call.name in shortlist else None
        material = clip(" ".join(each.text for each in self._message.attachments), _ATTACHED_TOKENS)
        material = material or (last.result if last and route_of(last.call.name).figures else "")
        passing = [each for spec in specs if not route_of(spec.name).always for each in examples_of(spec)]
        passing += [Example(last.request, (last.call,))] if last else []
        evidence = Evidence(
            [text, material, last.request if last else "", *(map(str, last.call.arguments.values()) if last else ())]
        )
        menu = Menu(specs, may_decline=REPLY in shortlist, most_calls=1, evidence=evidence)
        if len(shortlist) == 1 and not specs[0].parameters["properties"]:
            calls = [ToolCall(specs[0].name, {})]
        else:
            request = self._request(passing, f"[{material}]\n{text}" if material else text)
            calls = list(self._asker.choose(request, self._notation, menu))
        reason = say("guided.shortlisted", choices=", ".join(f"{name} ({scores[name]:.2f})" for name in shortlist))
        calls = [self._completed(traced(call, self._specs[call.name], evidence), text, reason) for call in calls]
        # Next to a document, a request that lacks the makings of a call is a question about the document.
        return [call for call in calls if not (call.missing and self._has_material)]

    def _completed(self, call: ToolCall, text: str, reason: str) -> ToolCall:
        """The call with what code fills in."""
        route, arguments = route_of(call.name), dict(call.arguments)
        if route.dated and route.dated not in arguments and (mention := find_when(text, datetime.now().astimezone())):
            arguments[route.dated] = text[mention.start : mention.end]
        if self._last and self._last.call.name == call.name:
            earlier = {name: value for name, value in self._last.call.arguments.items() if value}
            kept = earlier if best_route(text) == FOLLOW_UP else route.carried
            arguments = {name: earlier[name] for name in kept if name in earlier} | arguments
        arguments |= dict.fromkeys(route.whole, self._message.text)
        missing = tuple(name for name in call.missing if name not in arguments)
        return structs.replace(call, arguments=arguments, missing=missing, reason=reason)

    def _request(self, passing: Sequence[Example], text: str) -> Request:
        fixed = [spec for spec in self._specs.values() if route_of(spec.name).always]
        signatures = [f"{spec.name}({', '.join(spec.parameters['properties'])}): {spec.description}" for spec in fixed]
        system = prompt("route", signatures="\n".join([*signatures, f"{REPLY}(): Anything else."]))
        # Mixed, so that the model does not favour whichever tool came last.
        mixed = [each for row in zip_longest(*map(examples_of, [None, *fixed])) for each in row if each]
        return by_example(system, self._notation, mixed[::-1], passing, text)


def _last_call(messages: list[Message], specs: dict[str, ToolSpec]) -> _Last | None:
    exchange = next(reversed(exchanges(messages)[:-1]), [])
    calls = [call for message in exchange for call in message.calls if call.name in specs]
    if not calls:
        return None
    properties = specs[calls[-1].name].parameters["properties"]
    arguments = {name: calls[-1].arguments.get(name, "") for name in properties}
    while arguments and not next(reversed(arguments.values())):
        arguments.popitem()
    results = [message.text for message in exchange if message.result and message.result.status == "ok"]
    request = clip(exchange[0].text, _REQUEST_TOKENS // 2)
    return _Last(request, ToolCall(calls[-1].name, arguments), clip("".join(results[-1:]), _RESULT_TOKENS))

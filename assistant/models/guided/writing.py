"""Arguments that a request of their own writes: working, a query, code or an edit comes out badly inside a call."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from msgspec import structs

from assistant.core.budget import clip
from assistant.core.messages import ToolCall
from assistant.core.model import Request, Schema, ToolSpec
from assistant.models.guided import notation
from assistant.models.guided.routes import Route, Writing, route_of, routes
from assistant.models.guided.talk import MESSAGE_TOKENS, Asker, Asking, Talk, by_example
from assistant.phrases import Language, language_of
from assistant.prompts import prompt


def lessons() -> Iterator[Request]:
    for route in routes().values():
        if route.written and route.written.examples:
            yield from (_request(route.written, language, [""]) for language in ("zh", "en"))


def write(call: ToolCall, talk: Talk, asker: Asker) -> Asking[list[ToolCall]]:
    """The call with its written argument. The model is shown its failed tries, and what was wrong with them."""
    route = route_of(call.name)
    if not (writing := route.written):
        return [call]
    if route.after:
        return (yield from _edits(call, writing, talk, asker))
    turns = [_material(talk, route, MESSAGE_TOKENS if writing.grammar else asker.profile.window // 4)]
    for tried, result in talk.now.calls:
        if tried.name == call.name and result.status == "error":
            turns += [tried.arguments[writing.parameter], prompt("guided.retry", problem=result.text)]
    text = yield from asker.text(_request(writing, language_of(talk.now.text), turns))
    if writing.idle and re.fullmatch(writing.idle, text):
        return []
    return [ToolCall(call.name, call.arguments | {writing.parameter: _unfenced(text)}, reason=call.reason)]


def _edits(call: ToolCall, writing: Writing, talk: Talk, asker: Asker) -> Asking[list[ToolCall]]:
    """A call for each line that changes. The model can name only lines that the file has."""
    path = call.arguments["path"]
    text = next(result.text for read, result in talk.now.calls if read.arguments.get("path") == path)
    line, new = {"enum": [each for each in dict.fromkeys(text.split("\n")) if each.strip()]}, {"type": "string"}
    kinds: dict[str, Schema] = {"append": {"new": new}, "change": {"line": line, "new": new}, "remove": {"line": line}}
    specs = [ToolSpec(name, "", {"properties": each, "required": list(each)}) for name, each in kinds.items()]
    asked = "\n".join([*_earlier(talk, MESSAGE_TOKENS), f"{path}:\n{text.rstrip()}", f"Request: {talk.now.text}"])
    request = structs.replace(_request(writing, None, [asked]), grammar=notation.grammar(specs, may_reply=False))
    steps = notation.read((yield from asker.text(request)), specs)
    edits = (_replacement(text, **step.arguments) for step in steps)
    return [ToolCall(call.name, {"path": path, "old": old, "new": new}, reason=call.reason) for old, new in edits]


def _replacement(text: str, line: str = "", new: str = "") -> tuple[str, str]:
    """With the line breaks around it, so that it is not also found within a longer line."""
    before = "\n" * bool(line and text.count(line) > 1 and f"\n{line}" in text)
    after = "\n" * bool(line and f"{before}{line}\n" in text)
    return f"{before}{line}{after}", f"{before}{new}{after}" if new else before * bool(after)


def _request(writing: Writing, language: Language | None, turns: Sequence[str]) -> Request:
    alike = [pair for pair in writing.examples if language_of(pair[0]) == language]
    english = [pair for pair in writing.examples if language_of(pair[0]) != "zh"]
    examples = (alike if language == "zh" else ()) or english
    is_stricter = writing.second_grammar and len(turns) > 1
    grammar = writing.second_grammar if is_stricter else writing.grammar
    if "$names" in grammar:
        names = dict.fromkeys(re.findall(writing.names, turns[-1 if is_stricter else 0]))
        grammar = grammar.replace("$names", " | ".join(f'"{name}"' for name in names) or r"/\w{1,40}/")
    return by_example(writing.instructions, list(chain(*examples)), turns, "writing", grammar)


def _material(talk: Talk, route: Route, room: int) -> str:
    """The request, after all that it may take its figures and names from."""
    recent = [each for exchange in (*talk.earlier[-1:], talk.now) for each in exchange.message.attachments]
    attached = talk.attached(route.attached) if route.attached else recent
    fetched = (result.text for _, result in talk.now.calls if result.status == "ok")
    lines = [*(each.text for each in attached), talk.now.briefing, *_earlier(talk, room), *fetched]
    return "\n".join([*filter(None, lines), f"Request: {talk.now.text}"]) if any(lines) else talk.now.text


def _earlier(talk: Talk, room: int) -> list[str]:
    recent = talk.earlier[-2:]
    return [f"Earlier: {clip(each.text, MESSAGE_TOKENS)}\nAnswer: {clip(each.answer, room)}" for each in recent]


def _unfenced(text: str) -> str:
    _, fence, rest = text.partition("```")
    return (rest.partition("\n")[2].partition("```")[0] if fence else text).strip()

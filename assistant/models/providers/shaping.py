"""What both formats share: a request as any provider will take it, and the mending of what comes back."""

import json
import re
from base64 import b64encode
from typing import Any

import msgspec
from msgspec import structs

from assistant.core.messages import Attachment, Message, ToolCall
from assistant.core.model import Request, Schema, ToolSpec
from assistant.models.endpoint import Endpoint, Quirk
from assistant.prompts import prompt

_PICTURE_BYTES = 3_000_000
_LONGEST_NAME = 64
_ALTERNATIVES = ("anyOf", "oneOf", "allOf")
_REFUSED_AT_THE_TOP = (*_ALTERNATIVES, "not", "enum")
_LEFT_OUT = "[picture left out]"


def shaped(request: Request, endpoint: Endpoint) -> Request:
    system, limit = request.system, request.max_tokens or endpoint.max_output_tokens
    if Quirk.HELD_BY_GRAMMAR not in endpoint.quirks:
        limit = endpoint.max_output_tokens  # Reasoning counts against a limit, and would use a short one up.
        if request.schema:  # Several servers accept a schema and ignore it.
            system += "\n\n" + prompt("schema", schema=msgspec.json.encode(request.schema).decode())
    tools = tuple(ToolSpec(sent_name(tool.name), *_flattened(tool)) for tool in request.tools)
    messages = [
        structs.replace(each, calls=tuple(structs.replace(call, name=sent_name(call.name)) for call in each.calls))
        for each in request.messages
    ]
    request = structs.replace(request, system=system, messages=messages, tools=tools, max_tokens=limit)
    return without_pictures(request, keep=_PICTURE_BYTES if endpoint.profile.sees else 0)


def sent_name(name: str) -> str:
    """Gemini refuses every request in which a tool's name starts with a digit or a hyphen."""
    return f"_{name}"[:_LONGEST_NAME] if re.match(r"[\d-]", name) else name


def is_plain_object(schema: Schema) -> bool:
    return schema.get("type") == "object" and not schema.keys() & _REFUSED_AT_THE_TOP


def without_pictures(request: Request, *, keep: int) -> Request:
    """The request with a placeholder for each picture beyond the newest `keep` bytes of them."""
    messages = []
    for message in reversed(request.messages):
        keep -= sum(len(each.image) for each in message.pictures)
        messages.append(_blinded(message) if message.pictures and keep < 0 else message)
    return structs.replace(request, messages=messages[::-1])


def data_url(picture: Attachment) -> str:
    return f"data:{picture.media_type};base64,{b64encode(picture.image).decode()}"


def own_parts(message: Message, endpoint: Endpoint) -> dict[str, Any]:
    """The opaque parts of the message, if this is the endpoint that they came from."""
    return message.replay.parts if message.replay and message.replay.endpoint == endpoint.origin else {}


def mended(value: Any) -> Any:
    """A JSON value with its surrogates paired up, and any that is alone replaced: nothing can store or send one."""
    text = json.dumps(value, ensure_ascii=False)
    return json.loads(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def parsed_call(name: str, arguments: str, call_id: str = "") -> ToolCall:
    values = parsed_arguments(arguments)
    call = ToolCall(name or "unnamed", values or {}, malformed=values is None)
    return structs.replace(call, id=call_id) if call_id else call


def parsed_arguments(arguments: str) -> dict[str, Any] | None:
    """None unless they are a whole JSON object."""
    try:
        return msgspec.convert(mended(json.loads(arguments.strip() or "{}")), dict[str, Any] | None) or {}
    except ValueError, RecursionError:
        return None


def _blinded(message: Message) -> Message:
    if message.result:
        result = structs.replace(message.result, images=())
        return structs.replace(message, text=f"{message.text}\n{_LEFT_OUT}", result=result)
    attachments = (
        structs.replace(each, image=b"", text=each.text or _LEFT_OUT) if each.image else each
        for each in message.attachments
    )
    return structs.replace(message, attachments=tuple(attachments))


def _flattened(tool: ToolSpec) -> tuple[str, Schema]:
    """Anthropic and OpenAI refuse alternatives at the top. Their parameters join, and the rule is told in words."""
    schema = tool.parameters
    if not (rules := {name: schema[name] for name in _REFUSED_AT_THE_TOP if name in schema}):
        return tool.description, schema
    forms: dict[str, list[Schema]] = {}
    for branch in (each for name in _ALTERNATIVES for each in rules.get(name, ()) if isinstance(each, dict)):
        for name, form in _referred(branch, schema).get("properties", {}).items():
            if form not in forms.setdefault(name, []):
                forms[name].append(form)
    joined = {name: each[0] if len(each) == 1 else {"anyOf": each} for name, each in forms.items()}
    flat = {name: value for name, value in schema.items() if name not in rules}
    flat |= {"type": "object", "properties": joined | schema.get("properties", {})}
    return f"{tool.description}\nThe arguments must also satisfy: {msgspec.json.encode(rules).decode()}", flat


def _referred(branch: Schema, root: Schema) -> Schema:
    definitions = root.get("$defs") or root.get("definitions") or {}
    found = definitions.get(str(branch.get("$ref")).rpartition("/")[2])
    return found if isinstance(found, dict) else branch

"""A short check that a model loads, routes a few requests and answers."""

from assistant.core.cancellation import Cancellation
from assistant.core.events import Emit, Progress
from assistant.core.messages import from_user
from assistant.core.model import Reply, Request, ToolSpec
from assistant.errors import Failure
from assistant.models.choice import respond
from assistant.models.endpoint import Endpoint
from assistant.phrases import say

_TOOLS = tuple(
    ToolSpec(name, description, {"properties": {parameter: {"type": "string"}}}, (parameter,))
    for name, description, parameter in [
        ("clock", "The time and date.", "place"),
        ("calculate", "Arithmetic.", "expression"),
    ]
)
_CASES = {"What time is it in Lima?": ["clock"], "What is 12 times 7?": ["calculate"], "Good morning!": []}


def self_test(endpoint: Endpoint, emit: Emit) -> None:
    emit(Progress(say("embedded.testing")))
    try:
        for text, expected in _CASES.items():
            request = Request("Answer briefly.", [from_user(text)], _TOOLS, max_tokens=12)
            (reply,) = (piece for piece in respond(endpoint, request, Cancellation()) if isinstance(piece, Reply))
            if [call.name for call in reply.message.calls] != expected or not (expected or reply.message.text):
                raise Failure(say("embedded.failed_test", request=text))
    finally:
        emit(Progress(""))

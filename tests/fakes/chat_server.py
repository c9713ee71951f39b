"""A scripted Chat Completions server."""

import json

from assistant.core.messages import ToolCall
from tests.fakes.server import Response, Server


def events(*chunks, done=True):
    lines = [f"data: {json.dumps(chunk)}\n\n" for chunk in chunks] + ["data: [DONE]\n\n"] * done
    return Response("".join(lines), headers={"Content-Type": "text/event-stream"})


def delta(finish=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


def streamed(reply):
    """A Response for text, a ToolCall, a tuple of them, or a dict to send as JSON text."""
    if isinstance(reply, Response):
        return reply
    usage = {"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 5}}
    if isinstance(reply, ToolCall | tuple):
        calls = [
            {"index": index, "id": call.id, "function": {"name": call.name, "arguments": json.dumps(call.arguments)}}
            for index, call in enumerate(reply if isinstance(reply, tuple) else [reply])
        ]
        return events(delta(tool_calls=calls), delta("tool_calls"), usage)
    text = reply if isinstance(reply, str) else json.dumps(reply)
    return events(*(delta(content=text[start : start + 8]) for start in range(0, len(text), 8)), delta("stop"), usage)


def _is_reading(body):
    system = body.get("instructions") or body.get("messages", [{}])[0].get("content", "")
    return system.startswith("You keep an assistant's notes")


class ChatServer(Server):
    """Gives `replies` in order, then `otherwise`. Either may be a function of the request's body.

    Requests for JSON (facts, lessons, plans) go to `structured` instead when that is set. The background reading of
    each message gets `reading`, and is kept out of `bodies`. Questions about the model are answered from `pages`, by
    path, and are not recorded.
    """

    def __init__(self):
        super().__init__(self._handle)
        self.replies = []
        self.otherwise = "OK."
        self.structured = None
        self.reading = {}
        self.pages = {}

    @property
    def bodies(self):
        return [each.json for each in self.received if not _is_reading(each.json)]

    @property
    def readings(self):
        return [each.json for each in self.received if _is_reading(each.json)]

    def _handle(self, received):
        if received.method == "GET" or received.path.startswith("/api/"):
            self.received.remove(received)
            page = self.pages.get(received.path, Response(status=404))
            return page(received) if callable(page) else page
        if _is_reading(received.json):
            reply = self.reading
        elif self.structured is not None and "response_format" in received.json:
            reply = self.structured
        else:
            reply = self.replies.pop(0) if self.replies else self.otherwise
        return streamed(reply(received.json) if callable(reply) else reply)

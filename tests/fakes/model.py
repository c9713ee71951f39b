"""A model and a user that follow a script."""

import msgspec

from assistant.core.messages import Message, ToolCall, from_model
from assistant.core.model import Profile, Reply, Usage


class ScriptedModel:
    """Each reply is text, a ToolCall, a tuple of them, an object to send as JSON, an exception, or a function of the
    request that gives one of those."""

    def __init__(self, *replies, small=False, window=32_000, sees=False):
        self.profile = Profile("scripted", window, small=small, local=True, sees=sees)
        self.replies = list(replies)
        self.requests = []

    def respond(self, request, cancel):
        cancel.check()
        self.requests.append(msgspec.structs.replace(request, messages=list(request.messages)))
        assert self.replies, "the model was asked more often than its script allows"
        reply = self.replies.pop(0)
        message = _message(reply(request) if callable(reply) else reply)
        if message.text:
            yield message.text
        yield Reply(message, Usage(10, 5))


def _message(reply) -> Message:
    if isinstance(reply, BaseException):
        raise reply
    if isinstance(reply, ToolCall | tuple):
        return from_model("", reply if isinstance(reply, tuple) else (reply,))
    return from_model(reply if isinstance(reply, str) else msgspec.json.encode(reply).decode())


class ScriptedUser:
    """Gives its answers in order: Verdicts to approvals, and text to questions and edits."""

    present = True

    def __init__(self, *answers):
        self.answers = list(answers)
        self.asked = []

    def _next(self, question, *_):
        self.asked.append(question)
        assert self.answers, f"the user was asked unexpectedly: {question}"
        answer = self.answers.pop(0)
        if isinstance(answer, BaseException):
            raise answer
        return answer

    approve = ask = edit = _next

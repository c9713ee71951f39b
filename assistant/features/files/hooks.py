"""Attachments come with a message, and an answer names what it drew on."""

from collections.abc import Sequence

from msgspec import structs

from assistant.core.hooks import Hooks
from assistant.core.messages import Attachment, Message
from assistant.core.turn import Turn


class _Files(Hooks):
    def prepare(self, turn: Turn, message: Message, attached: Sequence[str | Attachment]) -> Message:
        if not (attached or turn.sources.attached):
            return message
        from assistant.features.files.attachments import attach

        text, attachments = attach(turn, message.text, attached)
        return structs.replace(message, text=text, attachments=attachments)

    def footnote(self, answer: str, exchange: Sequence[Message]) -> str:
        if not any(each.untrusted for each in exchange):
            return ""
        from assistant.features.files.citations import citation

        return citation(answer, list(exchange))


HOOKS = _Files()

"""A model that turns out not to see gets pictures in words."""

from msgspec import structs

from assistant.core.hooks import Hooks
from assistant.core.model import Request
from assistant.core.turn import Turn
from assistant.errors import Failure, ImagesRefused


class _Pictures(Hooks):
    def recover(self, turn: Turn, request: Request, failure: Failure) -> Request | None:
        if not isinstance(failure, ImagesRefused):
            return None
        from assistant.features.pictures.attaching import in_words

        messages = [
            structs.replace(
                message, attachments=tuple(in_words(turn, each, message.text) for each in message.attachments)
            )
            for message in request.messages
        ]
        return structs.replace(request, messages=messages)


HOOKS = _Pictures()

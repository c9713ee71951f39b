"""A model that turns out not to see gets pictures in words."""

from assistant.core.hooks import Hooks
from assistant.core.model import Request
from assistant.core.turn import Turn
from assistant.errors import Failure, ImagesRefused


class _Pictures(Hooks):
    def recover(self, turn: Turn, request: Request, failure: Failure) -> Request | None:
        if not isinstance(failure, ImagesRefused):
            return None
        from assistant.features.pictures.attaching import put_in_words
        from assistant.store import conversations

        # These are the conversation's own messages, so later turns have the words too.
        for message in (each for each in request.messages if each.pictures):
            put_in_words(turn, message)
            if message.id and not turn.private:
                conversations.rewrite(message)
        return request


HOOKS = _Pictures()

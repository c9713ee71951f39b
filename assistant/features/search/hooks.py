"""An attached folder answers from its contents."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import structs

from assistant.core.hooks import Hooks
from assistant.core.messages import Attachment, Message
from assistant.core.turn import Turn


class _Search(Hooks):
    def prepare(self, turn: Turn, message: Message, attached: Sequence[str | Attachment]) -> Message:
        """The files feature has run, and has attached each new folder's listing."""
        folders = [each for each in sorted(turn.sources.attached) if "://" not in each and Path(each).is_dir()]
        if not folders:
            return message
        from assistant.features.search.searching import with_passages

        return structs.replace(message, attachments=with_passages(turn, message, folders))


HOOKS = _Search()

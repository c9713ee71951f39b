"""A turn is reminded of what bears on it, and afterwards its message is read for facts and lessons."""

from collections.abc import Sequence
from types import MappingProxyType

from msgspec import structs

from assistant.config.settings import Settings
from assistant.core.events import Emit
from assistant.core.hooks import Context, Hooks
from assistant.core.loop import Outcome
from assistant.core.messages import Message
from assistant.core.model import Request
from assistant.core.turn import Turn
from assistant.features.memory.facts import unsay
from assistant.features.memory.recall import briefing, budget_for, note_use, recall
from assistant.features.memory.store import home_city


class _Memory(Hooks):
    jobs = MappingProxyType(
        {
            "index": "assistant.features.memory.search:index_new",
            "read": "assistant.features.memory.reading:read_message",
        }
    )

    def settings(self, settings: Settings) -> Settings:
        """A remembered home city stands in where none is set."""
        return settings if settings.home_city else structs.replace(settings, home_city=home_city())

    def taught(self) -> Sequence[Request]:
        from assistant.features.memory.reading import taught

        return taught()

    def context(self, turn: Turn, messages: Sequence[Message]) -> Context:
        in_context_from = (turn.conversation, next((message.id for message in messages if message.id), 0))
        budget = budget_for(turn.model.profile)
        found = recall(messages[-1].text, turn.settings, budget_tokens=budget, in_context_from=in_context_from)
        note_use(turn.message_id, found)
        return Context(briefing(found), memories=[each.label for each in found])

    def after(self, turn: Turn, outcome: Outcome) -> None:
        if any(call.name == "forget" and result.status == "ok" for call, result in outcome.calls):
            from assistant.features.memory.forgetting import clear_confirmation

            clear_confirmation(turn.conversation, turn.message_id)

    def taken_back(self, message_id: int, emit: Emit) -> None:
        unsay(message_id)


HOOKS = _Memory()

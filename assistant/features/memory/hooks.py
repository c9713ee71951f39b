"""A turn is reminded of what bears on it, and afterwards adds to what is known."""

from collections.abc import Sequence
from types import MappingProxyType

from msgspec import structs

from assistant.config.settings import Settings
from assistant.core.hooks import Context, Hooks
from assistant.core.loop import Outcome
from assistant.core.messages import Message
from assistant.core.turn import Turn
from assistant.features.memory.extraction import save_plain_facts
from assistant.features.memory.facts import home_city
from assistant.features.memory.recall import briefing, note_use, recall

_MOST_TOKENS = 600


class _Memory(Hooks):
    jobs = MappingProxyType(
        {
            "facts": "assistant.features.memory.extraction:learn_facts",
            "index": "assistant.features.memory.indexing:index_new",
        }
    )

    def settings(self, settings: Settings) -> Settings:
        """A remembered home city stands in where none is set."""
        return settings if settings.home_city else structs.replace(settings, home_city=home_city())

    def context(self, turn: Turn, messages: Sequence[Message]) -> Context:
        in_context_from = (turn.conversation, next((message.id for message in messages if message.id), 0))
        budget = min(turn.model.profile.room // 4, _MOST_TOKENS)
        found = recall(messages[-1].text, turn.settings, budget_tokens=budget, in_context_from=in_context_from)
        note_use(turn.message_id, found)
        return Context(briefing(found), memories=[each.label for each in found])

    def after(self, turn: Turn, outcome: Outcome) -> None:
        if any(call.name == "forget" for call, _ in outcome.calls):
            from assistant.features.memory.forgetting import close_exchange

            close_exchange(turn.message_id, outcome.calls)
        save_plain_facts(turn)


HOOKS = _Memory()

"""Lessons guide a turn, and how it went is recorded."""

from collections.abc import Sequence

from assistant.config.settings import Settings
from assistant.core.events import Emit
from assistant.core.hooks import Context, Hooks
from assistant.core.loop import Outcome
from assistant.core.messages import Message
from assistant.core.turn import Turn
from assistant.features.lessons.guidance import BUDGET_TOKENS, carried_settings, guidance_for
from assistant.features.lessons.learning import begin_turn, record_setback, record_turn, unsay


class _Lessons(Hooks):
    def settings(self, settings: Settings) -> Settings:
        return carried_settings(settings)

    def context(self, turn: Turn, messages: Sequence[Message]) -> Context:
        guidance = guidance_for(messages[-1].text, budget_tokens=min(turn.model.profile.room // 4, BUDGET_TOKENS))
        begin_turn(turn, guidance.lessons)
        return Context(guidance.briefing, lessons=guidance.labels, examples=guidance.examples)

    def after(self, turn: Turn, outcome: Outcome) -> None:
        record_turn(turn, outcome)

    def retried(self, message_id: int, emit: Emit) -> None:
        record_setback(message_id, "retried", emit)

    def taken_back(self, message_id: int, emit: Emit) -> None:
        unsay(message_id)


HOOKS = _Lessons()

"""Lessons guide a turn, and how it went is recorded."""

from collections.abc import Sequence
from types import MappingProxyType

from assistant.config.settings import Settings
from assistant.core.events import Emit
from assistant.core.hooks import Context, Hooks
from assistant.core.loop import Outcome
from assistant.core.messages import Message
from assistant.core.turn import Turn
from assistant.features.lessons.experience import record_setback, record_turn
from assistant.features.lessons.feedback import listen
from assistant.features.lessons.guidance import Guidance, carried_settings, guidance_for


class _Lessons(Hooks):
    jobs = MappingProxyType({"lesson": "assistant.features.lessons.interpreting:study_message"})

    def __init__(self) -> None:
        self._guidance: dict[int, Guidance] = {}

    def settings(self, settings: Settings) -> Settings:
        return carried_settings(settings)

    def context(self, turn: Turn, messages: Sequence[Message]) -> Context:
        listen(turn)
        guidance = self._guidance[turn.message_id] = guidance_for(messages[-1].text, turn.settings)
        return Context(guidance.briefing, lessons=guidance.labels, examples=guidance.examples)

    def after(self, turn: Turn, outcome: Outcome) -> None:
        record_turn(turn, outcome, self._guidance.pop(turn.message_id), outcome.seconds)

    def taken_back(self, message_id: int, emit: Emit) -> None:
        record_setback(message_id, "retried", emit)


HOOKS = _Lessons()

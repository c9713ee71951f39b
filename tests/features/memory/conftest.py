from datetime import UTC, datetime

import pytest

from assistant.config.file import load_settings
from assistant.core.messages import from_model, from_user
from assistant.features.memory import store as memories
from assistant.features.memory.extraction import learn_facts
from assistant.features.memory.recall import note_use, recall
from assistant.store import conversations


@pytest.fixture
def now():
    """A Wednesday."""
    return datetime(2025, 3, 12, 9, 30, tzinfo=UTC)


@pytest.fixture
def talk(make_turn):
    """Stores one exchange as a turn would, with its recall and its facts job, and gives the user's message."""

    def take(text, *answers, conversation="one", model=None, attachments=()):
        found = recall(text, load_settings(), budget_tokens=600, in_context_from=(conversation, 0))
        message = from_user(text, attachments)
        conversations.append(conversation, message)
        note_use(message.id, found)
        for answer in answers or ["OK."]:
            conversations.append(conversation, from_model(answer) if isinstance(answer, str) else answer)
        learn_facts(make_turn(model, conversation=conversation, message_id=message.id))
        return message

    return take


@pytest.fixture
def facts():
    return lambda: sorted(each.text for each in memories.newest("fact", 100))


@pytest.fixture
def recalled():
    return lambda query, budget=600, **options: [
        each.text for each in recall(query, load_settings(), budget_tokens=budget, **options)
    ]

from datetime import UTC, datetime

import pytest

from assistant.config.file import load_settings
from assistant.core.messages import from_model, from_user
from assistant.features.memory import store as memories
from assistant.features.memory.reading import read_message
from assistant.features.memory.recall import note_use, recall
from assistant.store import conversations
from tests.fakes.model import ScriptedModel
from tests.fakes.readings import plainly


@pytest.fixture
def now():
    """A Wednesday."""
    return datetime(2025, 3, 12, 9, 30, tzinfo=UTC)


@pytest.fixture
def talk(make_turn):
    """Stores one exchange as a turn would, with its recall and its reading, and gives the user's message."""

    def take(text, *answers, conversation="one", reading=None, attachments=(), recalls=True):
        found = recall(text, load_settings(), budget_tokens=600, in_context_from=(conversation, 0))
        message = from_user(text, attachments)
        conversations.append(conversation, message)
        note_use(message.id, found if recalls else [])
        for answer in answers or ["OK."]:
            conversations.append(conversation, from_model(answer) if isinstance(answer, str) else answer)
        model = ScriptedModel(*[reading or plainly(text)] * 6)
        read_message(make_turn(model, conversation=conversation, message_id=message.id))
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


@pytest.fixture
def on_disk(home):
    """The files in the home that hold the word, in any case."""
    return lambda word: [
        each.name for each in home.rglob("*") if each.is_file() and word.lower().encode() in each.read_bytes().lower()
    ]

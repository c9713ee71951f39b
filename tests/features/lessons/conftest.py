import pytest

from assistant.coordinator import Coordinator, Options
from assistant.core.approval import Nobody
from assistant.core.events import Notice


@pytest.fixture
def talk(chat_server, events):
    """Says each text in one new conversation, and gives its coordinator."""

    def say(*texts, attached=(), **options):
        coordinator = Coordinator(Options(**options), Nobody(), events.append)
        for text in texts:
            coordinator.answer(text, attached)
        return coordinator

    return say


@pytest.fixture
def prompt_for(talk, chat_server):
    """All that the model is sent for a request in a new conversation."""

    def sent(text):
        talk(text)
        body = next(each for each in reversed(chat_server.bodies) if "response_format" not in each)
        return "\n".join(message["content"] for message in body["messages"])

    return sent


@pytest.fixture
def notices(events):
    return lambda: [each.text for each in events if isinstance(each, Notice)]

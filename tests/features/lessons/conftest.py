import pytest

from assistant import background
from assistant.coordinator import Coordinator, Options
from assistant.core.approval import Nobody
from assistant.core.events import Notice


@pytest.fixture
def talk(chat_server, events):
    """Says each text in one new conversation, and gives its coordinator. The model finds `reading` in the last."""

    def say(*texts, attached=(), reading=None, **options):
        coordinator = Coordinator(Options(**options), Nobody(), events.append)
        for text in texts:
            chat_server.reading = reading if reading and text is texts[-1] else {}
            coordinator.answer(text, attached)
            background.wait(10)
        events.extend(map(Notice, coordinator.news()))
        return coordinator

    return say


@pytest.fixture
def prompt_for(talk, chat_server):
    """All that the model is sent for a request in a new conversation."""

    def sent(text):
        talk(text)
        return "\n".join(message["content"] for message in chat_server.bodies[-1]["messages"])

    return sent


@pytest.fixture
def notices(events):
    return lambda: [each.text for each in events if isinstance(each, Notice)]

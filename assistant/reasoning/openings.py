"""The first words of a small model's reply. Left to choose them, it echoes a fact, apologises or invents details."""

from collections.abc import Sequence

from msgspec import structs

from assistant.core.messages import Message
from assistant.core.model import Request
from assistant.memory.recall import Recollection, answering_facts
from assistant.memory.statements import is_question, statements
from assistant.memory.terms import sentences
from assistant.memory.topics import is_certain, topic_of
from assistant.phrases import say
from assistant.reasoning.learning.form import SENTENCE


def opened(request: Request, message: Message, memories: Sequence[Recollection], *, learns: bool) -> Request:
    """The request with an opening, if the user only states a fact that is kept, or only asks what they have told."""
    if message.attachments:
        return request
    if not any(is_question(each.strip()) for each in sentences(message.text)):
        kept = learns and any(is_certain(topic_of(each)) for each in statements(message.text))
        return structs.replace(request, opening=say("guided.thanks")) if kept else request
    if memories and answering_facts(message.text):
        return structs.replace(request, opening=say("guided.you_told_me"), grammar=f"start: / ?{SENTENCE}/")
    return request

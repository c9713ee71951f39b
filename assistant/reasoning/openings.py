"""The first words of a small model's reply. Left to choose them, it echoes a fact, apologises or invents details."""

from collections.abc import Sequence

from msgspec import structs

from assistant.core.messages import Message
from assistant.core.model import Request
from assistant.memory.recall import Recollection, answering_facts
from assistant.memory.statements import is_question, statements
from assistant.memory.terms import sentences
from assistant.phrases import say
from assistant.reasoning.learning.form import SENTENCE


def opened(request: Request, message: Message, memories: Sequence[Recollection]) -> Request:
    """The request with an opening, if the user only tells of themselves or only asks what they have told."""
    if message.attachments:
        return request
    if not any(is_question(each.strip()) for each in sentences(message.text)):
        return structs.replace(request, opening=say("guided.thanks")) if statements(message.text) else request
    if memories and answering_facts(message.text):
        return structs.replace(request, opening=say("guided.you_told_me"), grammar=f"start: / ?{SENTENCE}/")
    return request

"""What both request formats need to know about a message."""

from base64 import b64encode
from typing import Any

from assistant.core.messages import Attachment, Message
from assistant.models.endpoint import Endpoint


def data_url(attachment: Attachment) -> str:
    return f"data:{attachment.media_type};base64,{b64encode(attachment.image).decode()}"


def origin_of(endpoint: Endpoint) -> str:
    return f"{endpoint.model} at {endpoint.base_url}"


def own_parts(message: Message, endpoint: Endpoint) -> dict[str, Any]:
    """The opaque parts of the message, if this is the endpoint that they came from."""
    return message.replay.parts if message.replay and message.replay.endpoint == origin_of(endpoint) else {}

"""The transcription and image APIs."""

from base64 import b64decode
from typing import Any

from assistant.errors import Failure
from assistant.models.endpoint import Endpoint
from assistant.models.host.resident import resident
from assistant.phrases import say

_DRAWING_SECONDS = 600


@resident
def transcribe(endpoint: Endpoint, wav: bytes, language: str) -> str:
    from assistant.models.providers.connection import client_for, translated_errors

    options: dict[str, Any] = {}
    if language:
        several = endpoint.model.startswith("gpt-transcribe")
        options = {"languages": [language]} if several else {"language": language}
    with translated_errors(endpoint):
        reply = client_for(endpoint).audio.transcriptions.create(
            model=endpoint.model, file=("speech.wav", wav, "audio/wav"), response_format="json", **options
        )
    text = getattr(reply, "text", None)
    if not isinstance(text, str):
        raise Failure(say("hosted.not_the_api", url=endpoint.base_url))
    return text.strip()


@resident
def generate_image(endpoint: Endpoint, description: str) -> bytes:
    import httpx2

    from assistant.models.providers.connection import client_for, translated_errors

    # Each attempt may be paid for, so there is only one.
    client = client_for(endpoint).with_options(max_retries=0, timeout=httpx2.Timeout(_DRAWING_SECONDS, connect=10))
    with translated_errors(endpoint):
        for image in getattr(client.images.generate(model=endpoint.model, prompt=description), "data", None) or ():
            if image.b64_json:
                return b64decode(image.b64_json)
            # Some compatible servers give a link instead. It is fetched without the key.
            if image.url and image.url.startswith(("https://", endpoint.base_url.removesuffix("/v1") + "/")):
                return httpx2.get(image.url, proxy=endpoint.proxy or None, trust_env=False, timeout=60).content
    raise Failure(say("pictures.none_drawn", url=endpoint.base_url))

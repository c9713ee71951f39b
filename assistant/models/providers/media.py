"""The transcription and image APIs, through OpenAI's SDK."""

from base64 import b64decode
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from assistant.errors import Failure
from assistant.models.endpoint import Endpoint
from assistant.models.host.resident import resident
from assistant.phrases import say

if TYPE_CHECKING:
    import openai

_SECONDS = 600


@resident
def transcribe(endpoint: Endpoint, wav: bytes, language: str) -> str:
    options: dict[str, Any] = {}
    if language:
        several = endpoint.model.startswith("gpt-transcribe")
        options = {"languages": [language]} if several else {"language": language}
    with _sdk(endpoint, retries=2) as client:
        reply = client.audio.transcriptions.create(
            model=endpoint.model, file=("speech.wav", wav, "audio/wav"), response_format="json", **options
        )
    text = getattr(reply, "text", None)
    if not isinstance(text, str):
        raise Failure(say("hosted.not_the_api", url=endpoint.base_url))
    return text.strip()


@resident
def generate_image(endpoint: Endpoint, description: str) -> bytes:
    import httpx2

    with _sdk(endpoint, retries=0) as client:  # Each attempt may be paid for.
        for image in getattr(client.images.generate(model=endpoint.model, prompt=description), "data", None) or ():
            if image.b64_json:
                return b64decode(image.b64_json)
            # Some compatible servers give a link instead. It is fetched without the key.
            if image.url and image.url.startswith(("https://", endpoint.base_url.removesuffix("/v1") + "/")):
                return httpx2.get(image.url, proxy=endpoint.proxy or None, trust_env=False, timeout=60).content
    raise Failure(say("hosted.none_drawn", url=endpoint.base_url))


@contextmanager
def _sdk(endpoint: Endpoint, *, retries: int) -> Iterator[openai.OpenAI]:
    import openai

    from assistant.models.providers.connection import client_for, failure_for, translated_errors

    with translated_errors(endpoint):
        try:
            http = client_for(endpoint)
            yield openai.OpenAI(
                base_url=endpoint.base_url, api_key="unused", http_client=http, max_retries=retries, timeout=_SECONDS
            )
        except openai.APIStatusError as error:
            raise failure_for(endpoint, error.response) from None
        except openai.APIConnectionError as error:
            raise error.__cause__ or error from None

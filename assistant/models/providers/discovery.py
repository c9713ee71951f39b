"""Asking a server about its model: the window that it really serves, whether it sees, and where it runs."""

import threading
import time
from functools import lru_cache
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, structs

from assistant.config.settings import Settings
from assistant.core.events import Emit, Progress
from assistant.models.endpoint import OLLAMA_CLOUD, Catalogue, Endpoint, Quirk, endpoint_at, provider_of
from assistant.models.host.resident import resident
from assistant.phrases import say

_SECONDS_UNANNOUNCED = 2
_SECONDS_TO_ANSWER = 5
_SECONDS_TO_LOAD = 300
_SECONDS_TRUSTED = {True: 30, False: 3600}  # By whether it is on this machine, where people restart servers.
# As vLLM, Groq, Mistral, and OpenRouter with most others call it.
_WINDOW_FIELDS = ("max_model_len", "context_window", "max_context_length", "context_length")


class Description(Struct, frozen=True):
    window: Annotated[int, Meta(gt=0)] | None = None
    sees: bool = True
    elsewhere: bool = False
    """The server passes requests on to another machine."""
    thinks: bool = False


def chat_endpoint(name: str, settings: Settings, emit: Emit) -> Endpoint:
    """The endpoint, with what its server tells. A server that tells nothing, or is down, changes nothing."""
    provider, model = provider_of(name, settings)
    endpoint = endpoint_at(provider, model, name, settings)
    if not provider.catalogue:
        return endpoint
    slow = threading.Timer(_SECONDS_UNANNOUNCED, emit, [Progress(say("hosted.loading", name=name))])
    slow.start()
    try:
        told, profile = describe(endpoint, provider.catalogue), endpoint.profile
    finally:
        slow.cancel()
        emit(Progress(""))
    profile = structs.replace(
        profile,
        window=settings.context_window or told.window or profile.window,
        sees=profile.sees and told.sees,
        local=profile.local and not told.elsewhere,
    )
    quirks = endpoint.quirks | {Quirk.THINKS_UNLESS_TOLD} if told.thinks else endpoint.quirks
    return structs.replace(endpoint, profile=profile, quirks=quirks)


@resident
def describe(endpoint: Endpoint, catalogue: Catalogue) -> Description:
    import httpx2

    try:
        return _described(endpoint, catalogue, time.monotonic() // _SECONDS_TRUSTED[endpoint.profile.local])
    except httpx2.HTTPError:  # The request itself will say what is wrong.
        return Description()


@lru_cache(maxsize=16)
def _described(endpoint: Endpoint, catalogue: Catalogue, period: float) -> Description:
    try:
        fields = {"models": _listed, "ollama": _of_ollama, "lmstudio": _of_lm_studio}[catalogue](endpoint)
        return msgspec.convert(fields, Description, strict=False)
    except LookupError, TypeError, AttributeError, ValueError:  # It is some other server than it seemed.
        return Description()


def _listed(endpoint: Endpoint) -> dict[str, Any]:
    listing = _fetch(endpoint, f"{endpoint.base_url}/models")
    models = listing if isinstance(listing, list) else listing["data"]
    # llama.cpp serves its one model under any name.
    only: dict[str, Any] = models[0] if len(models) == 1 else {}
    model = next((each for each in models if each["id"] in _names(endpoint)), only)
    if model.get("owned_by") == "llamacpp":
        props = _fetch(endpoint, _beside(endpoint, "/props"), params={"model": endpoint.model})
        return {"window": props["default_generation_settings"]["n_ctx"], "sees": props["modalities"]["vision"]}
    if model.get("id") not in _names(endpoint):
        return {}
    if own_catalogue := {"library": _of_ollama, "organization_owner": _of_lm_studio}.get(model.get("owned_by", "")):
        return own_catalogue(endpoint)
    return {
        "window": next((model[name] for name in _WINDOW_FIELDS if model.get(name)), None),
        "sees": "image" in (model.get("architecture") or {}).get("input_modalities", ["image"]),
    }


def _of_ollama(endpoint: Endpoint) -> dict[str, Any]:
    """Ollama chooses the window when it loads a model, by its settings and the memory at hand."""

    def served() -> int | None:
        loaded = _fetch(endpoint, _beside(endpoint, "/api/ps"))["models"]
        return next((each.get("context_length") for each in loaded if each["name"].lower() in _names(endpoint)), None)

    named = {"model": endpoint.model}
    shown = _fetch(endpoint, _beside(endpoint, "/api/show"), json=named)
    abilities = shown["capabilities"]
    elsewhere = bool(shown.get("remote_host")) or endpoint.model.endswith(OLLAMA_CLOUD)
    if elsewhere or endpoint.base_url.startswith("https://ollama.com/"):
        sizes = (shown.get("model_info") or {}).items()
        window = next((size for name, size in sizes if name.endswith(".context_length")), None)
    elif not (window := served()):
        _fetch(endpoint, _beside(endpoint, "/api/generate"), json=named, timeout=_SECONDS_TO_LOAD)  # No prompt: load.
        window = served()
    return {"window": window, "sees": "vision" in abilities, "elsewhere": elsewhere, "thinks": "thinking" in abilities}


def _of_lm_studio(endpoint: Endpoint) -> dict[str, Any]:
    models = _fetch(endpoint, _beside(endpoint, "/api/v0/models"))["data"]
    model = {each["id"]: each for each in models}[endpoint.model]
    return {"window": model.get("loaded_context_length"), "sees": model["type"] == "vlm"}


def _names(endpoint: Endpoint) -> tuple[str, ...]:
    return endpoint.model, endpoint.model.lower(), f"{endpoint.model.lower()}:latest"


def _beside(endpoint: Endpoint, path: str) -> str:
    return endpoint.base_url.removesuffix("/v1") + path


def _fetch(endpoint: Endpoint, url: str, *, timeout: float = _SECONDS_TO_ANSWER, **options: Any) -> Any:
    from assistant.models.providers.connection import client_for

    response = client_for(endpoint).request("POST" if "json" in options else "GET", url, timeout=timeout, **options)
    if response.status_code == 503:  # It is still loading, which is not worth remembering.
        response.raise_for_status()
    return response.json()

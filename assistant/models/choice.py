"""Choosing the model for a command, and counting what it is asked."""

import threading
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, cast

from assistant import __version__
from assistant.config.file import save_settings
from assistant.config.keys import find_key
from assistant.config.settings import Settings
from assistant.core.cancellation import Cancellation
from assistant.core.events import Emit, Notice, Progress
from assistant.core.model import Engine, Model, Piece, Profile, Reading, Reply, Request, Usage
from assistant.errors import Misuse
from assistant.models.endpoint import PROVIDERS, Endpoint, is_embedded, provider_of
from assistant.models.host.resident import resident
from assistant.models.providers.discovery import chat_endpoint
from assistant.phrases import say
from assistant.store import usage as usage_store

if TYPE_CHECKING:
    from assistant.models.guided.model import GuidedModel


class ChosenModel:
    """A `Model` that is found, and downloaded if need be, at its first use: commands that need none work without."""

    def __init__(self, choice: str | Endpoint, settings: Settings, emit: Emit, *, counted: bool = True) -> None:
        self._choice = choice
        self._settings = settings
        self._emit = emit
        self.counted = counted
        self._finding = threading.Lock()
        self.usage = Usage()

    @property
    def name(self) -> str:
        """What it is called so far, without finding it."""
        return self._choice.profile.name if isinstance(self._choice, Endpoint) else self._choice

    @property
    def found(self) -> bool:
        return isinstance(self._choice, Endpoint)

    @property
    def endpoint(self) -> Endpoint:
        with self._finding:
            if isinstance(self._choice, str):
                name = self._choice or first_choice(self._settings, self._emit)
                self._choice = find_endpoint(name, self._settings, self._emit)
            return self._choice

    @property
    def profile(self) -> Profile:
        return self.endpoint.profile

    def warm_up(self) -> None:
        """Load what the first question will need."""
        list(_warm_up(self.endpoint, Cancellation()))

    def respond(self, request: Request, cancel: Cancellation) -> Iterator[str | Reply]:
        for piece in respond(self.endpoint, request, cancel):
            if isinstance(piece, Reading):
                self._emit(_progress(piece))
                continue
            if isinstance(piece, Reply):
                self.usage += piece.usage
                if self.counted:
                    usage_store.add(self.name, request.purpose, piece.usage)
            yield piece


def default_model(settings: Settings) -> str:
    """For someone who has named none."""
    if settings.base_url:
        raise Misuse(say("models.name_needed_at", url=settings.base_url))
    return f"openai:{PROVIDERS['openai'].default_model}" if find_key("OPENAI_API_KEY", settings) else "local"


def first_choice(settings: Settings, emit: Emit) -> str:
    """Take the default model, say so, and record it: a key set later changes nothing."""
    if is_embedded(name := default_model(settings)):
        emit(Notice(say("models.first_local")))
    else:
        emit(Notice(say("models.first_hosted", name=name, url=provider_of(name, settings)[0].base_url)))
    save_settings({"model": name})
    return name


def find_endpoint(name: str, settings: Settings, emit: Emit) -> Endpoint:
    if is_embedded(name):
        from assistant.models.embedded.catalogue import embedded_endpoint

        endpoint = embedded_endpoint(name, settings, emit)
        if not (taught := Path(endpoint.model, f"taught-{__version__}")).exists():
            emit(Notice(say("embedded.teaching")))
            for reading in _warm_up(endpoint, Cancellation()):
                emit(_progress(reading))
            taught.touch()
        return endpoint
    return chat_endpoint(name, settings, emit)


def _progress(reading: Reading) -> Progress:
    return Progress(say("embedded.reading") if reading.done < reading.total else "", reading.done, reading.total)


@resident
def respond(endpoint: Endpoint, request: Request, cancel: Cancellation) -> Iterator[Piece]:
    yield from _model_at(endpoint).respond(request, cancel)


@resident
def _warm_up(endpoint: Endpoint, cancel: Cancellation) -> Iterator[Reading]:
    model = _model_at(endpoint)
    if endpoint.api == "embedded":
        yield from cast("GuidedModel", model).warm_up(cancel)


def _model_at(endpoint: Endpoint) -> Engine:
    model: Engine
    if endpoint.api == "embedded":
        from assistant.models.embedded.model import EmbeddedModel

        model = EmbeddedModel(endpoint)
    else:
        from assistant.models.providers.model import HostedModel

        model = HostedModel(endpoint)
    if endpoint.profile.small:
        from assistant.models.guided.model import GuidedModel

        return GuidedModel(model)
    return model


def profile_in_use(model: Model) -> Profile | None:
    """None for a tool that is run by hand, where asking for the profile could set off a download."""
    return None if isinstance(model, ChosenModel) and not model.found else model.profile

"""Which embedded model to use, and getting it ready the first time."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from assistant.config.settings import Settings
from assistant.core.events import Emit, Notice
from assistant.core.model import Profile
from assistant.errors import Failure, MissingSetup, Misuse, Passing
from assistant.models.embedded import weights
from assistant.models.embedder import prepare_embedder
from assistant.models.endpoint import Endpoint
from assistant.models.hub import NotServed, download, prepared, prepared_folder
from assistant.phrases import say

# In order of preference, each with what it is good for.
CATALOGUE = {
    "ggml-org/Qwen3-1.7B-GGUF": "embedded.multilingual",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": "embedded.english",
}

_WINDOW = 4096
_FILES = ("*[qQ]4_[kK]_[mM].gguf", "model*.safetensors*", "*config.json", "tokenizer.json", "chat_template.jinja")
_PASSED = "passed-self-test"


def embedded_endpoint(name: str, settings: Settings, emit: Emit) -> Endpoint:
    """For `local`, `local:HUB_ID` or `local:PATH`."""
    if source := name.partition(":")[2]:
        return _endpoint(source, settings, emit)
    return _endpoint(next(ready_models(), "") or _first_that_works(settings, emit), settings, emit)


def ready_models() -> Iterator[str]:
    return (repository for repository in CATALOGUE if (prepared_folder(repository) / _PASSED).exists())


def _first_that_works(settings: Settings, emit: Emit) -> str:
    """A network error or an unfit machine ends the search, so that neither can record a lesser model."""
    from assistant.models.embedded.self_test import self_test

    for repository in CATALOGUE:
        try:
            endpoint = _endpoint(repository, settings, emit)
            if settings.memory.embeddings:
                with suppress(NotServed):
                    prepare_embedder(emit)  # It shortlists the tools.
            self_test(endpoint, emit)
        except (Passing, MissingSetup):
            raise
        except Failure as failure:
            emit(Notice(say("embedded.passed_over", repository=repository, reason=str(failure).partition(". ")[0])))
            continue
        Path(endpoint.model, _PASSED).touch()
        emit(Notice(say("embedded.chosen", repository=repository)))
        return repository
    raise MissingSetup(say("embedded.none_works"))


def _endpoint(source: str, settings: Settings, emit: Emit) -> Endpoint:
    path = Path(source).expanduser().absolute()
    if path.exists():
        source = str(path)
        name = f"{path.name}-{zlib.crc32(f'{path}{path.stat().st_mtime_ns}'.encode()):08x}"
    elif source.startswith((".", "~", "/")) or source.endswith(".gguf"):
        raise Misuse(say("embedded.no_such_path", path=source))
    else:
        name = source

    def build(target: Path) -> None:
        from assistant.models.embedded.processor import require_supported

        require_supported()
        found = path if path.exists() else download(source, _FILES, emit)
        found = min(found.glob("*.gguf"), default=found)
        if found.is_dir():
            emit(Notice(say("embedded.quantising")))
        weights.prepare(found, target, emit)

    return Endpoint(
        Profile(f"local:{source}", settings.context_window or _WINDOW, small=True, local=True),
        "embedded",
        str(prepared(name, build, emit)),
        temperature=settings.temperature,
        max_output_tokens=settings.max_output_tokens,
    )

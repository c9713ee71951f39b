"""Which embedded model to use, and getting it ready the first time."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct

from assistant.config.settings import Settings
from assistant.core.events import Emit, Notice
from assistant.core.model import Profile
from assistant.errors import Failure, Misuse
from assistant.models.embedder import prepare_embedder
from assistant.models.endpoint import Endpoint
from assistant.models.hub import NotServed, download, keep, prepared, prepared_folder
from assistant.phrases import say

DEFAULT = "HuggingFaceTB/SmolLM3-3B"
SMALLER = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
CATALOGUE = {DEFAULT: "embedded.usual", SMALLER: "embedded.smaller"}

_ALREADY_QUANTISED = {DEFAULT: "ggml-org/SmolLM3-3B-GGUF"}
_EARLIER_DEFAULT = "ggml-org/Qwen3-1.7B-GGUF"
_LEAST_MEMORY = 7e9
_WINDOW = 4096
_FILES = ("*[qQ]4_[kK]_[mM].gguf", "model*.safetensors*", "*config.json", "tokenizer.json", "chat_template.jinja")
_MANIFEST = "manifest.json"
_WEIGHTS = "model.gguf"
_TOLD = "told-of-default"


class Manifest(Struct, frozen=True):
    template: str
    end_token: str
    gguf: str = ""
    """The weights' path, from the manifest's folder. Empty where 0.1.0 quantised them for its own engine."""


def read_manifest(folder: Path) -> Manifest:
    return msgspec.json.decode((folder / _MANIFEST).read_bytes(), type=Manifest)


def embedded_endpoint(name: str, settings: Settings, emit: Emit) -> Endpoint:
    """For `local`, `local:HUB_ID` or `local:PATH`."""
    source = name.partition(":")[2] or _usual_choice(settings, emit)
    path = Path(source).expanduser().absolute()
    if path.exists():
        source = str(path)
        name = f"{path.name}-{zlib.crc32(f'{path}{path.stat().st_mtime_ns}'.encode()):08x}"
    elif source.startswith((".", "~", "/")) or source.endswith(".gguf"):
        raise Misuse(say("embedded.no_such_path", path=source))
    else:
        name = source
    build = partial(_prepare, source, settings, emit)
    folder = prepared(name, build, emit)
    if not (folder / read_manifest(folder).gguf).is_file():  # Made by 0.1.0, or the hub's cache has been cleared.
        build(folder)
    return Endpoint(
        Profile(f"local:{source}", settings.context_window or _WINDOW, small=True, local=True),
        "embedded",
        str(folder),
        temperature=settings.temperature,
        max_output_tokens=settings.max_output_tokens,
    )


def ready_models() -> Iterator[str]:
    return (each for each in (DEFAULT, _EARLIER_DEFAULT, SMALLER) if prepared_folder(each).exists())


def _usual_choice(settings: Settings, emit: Emit) -> str:
    """Whoever has a model keeps it."""
    if not (chosen := next(ready_models(), "")):
        import psutil

        chosen = DEFAULT if psutil.virtual_memory().total >= _LEAST_MEMORY else SMALLER
        emit(Notice(say("embedded.chosen", repository=chosen)))
    elif chosen != DEFAULT and not (told := prepared_folder(chosen) / _TOLD).exists():
        emit(Notice(say("embedded.better_one", repository=chosen, better=DEFAULT)))
        told.touch()
    return chosen


def _prepare(source: str, settings: Settings, emit: Emit, folder: Path) -> None:
    is_own = Path(source).is_absolute()
    found = Path(source) if is_own else _downloaded(source, emit)
    found = min(found.glob("*.gguf"), default=found)
    if found.is_dir():
        from assistant.models.embedded.conversion import convert

        emit(Notice(say("embedded.quantising")))
        convert(found, folder / _WEIGHTS, emit)
    elif not is_own:
        keep(found, folder / _WEIGHTS)
    weights = found if is_own and found.is_file() else Path(_WEIGHTS)
    (folder / _MANIFEST).write_bytes(msgspec.json.encode(_manifest_of(folder, weights)))
    for superseded in folder.glob("*.uqff"):
        superseded.unlink()
    if settings.memory.embeddings:
        with suppress(Failure):  # Until it is there, tools are shortlisted by words.
            prepare_embedder(emit)


def _downloaded(repository: str, emit: Emit) -> Path:
    from huggingface_hub import try_to_load_from_cache

    # What 0.1.0 prepared is made again from the files that it downloaded, with no connection.
    kept = prepared_folder(repository).exists() and try_to_load_from_cache(repository, "model.safetensors")
    if isinstance(kept, str):
        return Path(kept).parent
    if repository in _ALREADY_QUANTISED:
        with suppress(NotServed):
            return download(_ALREADY_QUANTISED[repository], _FILES[:1], emit)
    return download(repository, _FILES, emit)


def _manifest_of(folder: Path, weights: Path) -> Manifest:
    from gguf import GGUFReader

    try:
        fields = GGUFReader(folder / weights).fields
        end = fields["tokenizer.ggml.tokens"].contents(fields["tokenizer.ggml.eos_token_id"].contents())
        return Manifest(fields["tokenizer.chat_template"].contents(), end, str(weights))
    except (ValueError, LookupError) as error:
        raise Failure(say("embedded.unloadable", source=weights, reason=error)) from None

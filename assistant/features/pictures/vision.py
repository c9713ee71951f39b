"""The embedded vision model, which puts pictures into words for a chat model that cannot see."""

import re
import secrets
import shutil
from base64 import b64encode
from functools import partial
from pathlib import Path
from typing import Any

from assistant.core.cancellation import Cancellation
from assistant.core.events import Emit, Notice, Progress
from assistant.errors import Failure
from assistant.models import hub
from assistant.models.host.control import Unloading
from assistant.models.host.resident import resident
from assistant.phrases import say
from assistant.text.sentences import sentences

REPOSITORY = "HuggingFaceTB/SmolVLM-500M-Instruct"

SIDE = 512
"""Pictures are shrunk to this, since time grows with their area."""

_FOLDER, _EARLIER_FOLDER = "vision-gguf", "vision"
_MODEL, _PROJECTOR, _NAME_FILE = "model.gguf", "projector.gguf", "name.txt"
_WINDOW = 1024


def prepare(emit: Emit) -> Path:
    return hub.prepared(_FOLDER, partial(_build, emit), emit)


def prepared_name() -> str:
    """The model, or "" before the first picture."""
    record = hub.prepared_folder(_FOLDER) / _NAME_FILE
    return record.read_text() if record.exists() else ""


@resident
def look(folder: str, image: bytes, question: str, max_tokens: int, cancel: Cancellation) -> str:
    """The model's answer, without a last sentence that the limit cut short."""
    content = [
        {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{b64encode(image).decode()}"}},
        {"type": "text", "text": re.sub("[<>]", " ", question)},  # Special tokens are written in angle brackets.
    ]
    request = {"messages": [{"role": "user", "content": content}], "max_tokens": max_tokens, "temperature": 0}
    cancel.check()
    with _server(folder) as server:
        reply = server.handle_chat_completions(request)
    if "choices" not in reply:
        raise Failure(say("embedded.failed", reason=reply.get("message", reply)))
    [choice] = reply["choices"]
    said = sentences(" ".join(choice["message"]["content"].split()))
    return "".join(said[:-1] if choice["finish_reason"] == "length" and len(said) > 1 else said).strip()


@Unloading
def _server(folder: str) -> Any:
    import psutil
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path, params.mmproj.path = (str(Path(folder, name)) for name in (_MODEL, _PROJECTOR))
    params.n_ctx, params.n_parallel, params.cache_ram_mib = _WINDOW, 1, 0
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = psutil.cpu_count(logical=False) or 1
    params.api_keys = [secrets.token_hex(16)]  # It opens a loopback port, which nobody is to use.
    params.ui = params.warmup = params.fit_params = False
    params.verbosity = -1
    try:
        return xllamacpp.Server(params)
    except RuntimeError as error:
        raise Failure(say("embedded.unloadable", source=folder, reason=error)) from None


def _build(emit: Emit, folder: Path) -> None:
    """Whoever has the SmolVLM that 0.1.0 prepared keeps it, with no download."""
    from assistant.features.pictures.vision_weights import convert

    earlier = hub.prepared_folder(_EARLIER_FOLDER)
    if (earlier / "model.safetensors").exists():
        source, name = earlier, (earlier / _NAME_FILE).read_text()
    else:
        source, name = hub.download(REPOSITORY, ("*.json", "model.safetensors"), emit), REPOSITORY
    emit(Progress(say("embedded.preparing")))
    convert(source, folder / _MODEL, folder / _PROJECTOR)
    (folder / _NAME_FILE).write_text(name)
    shutil.rmtree(earlier, ignore_errors=True)
    emit(Notice(say("pictures.vision_chosen", name=name)))

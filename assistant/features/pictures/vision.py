"""The embedded vision model, which puts pictures into words for a chat model that cannot see."""

import re
from base64 import b64encode
from functools import partial
from pathlib import Path
from typing import Any

from assistant.core.cancellation import Cancellation
from assistant.core.events import Emit, Notice
from assistant.errors import Failure, Passing
from assistant.models import hub
from assistant.models.embedded import weights
from assistant.models.embedded.memory import release_unused
from assistant.models.embedded.processor import require_supported
from assistant.models.host.resident import resident
from assistant.models.unloading import Lapsing
from assistant.phrases import say

CATALOGUE = ("Qwen/Qwen3-VL-2B-Instruct", "HuggingFaceTB/SmolVLM-256M-Instruct")
"""In order of preference."""

SIDE = 512
"""Pictures are shrunk to this, since time grows with their area."""

_FOLDER = "vision"
_NAME_FILE = "name.txt"
_FILES = ("*.json", "*.jinja", "model*.safetensors")
_WHOLE_SENTENCES = re.compile(r".*[.!?。](?=\s|$)", re.DOTALL)


def prepare(emit: Emit) -> Path:
    """The folder of the first model in the catalogue that the hub serves and that passes a self-test."""
    return hub.prepared(_FOLDER, partial(_choose, emit), emit)


def prepared_name() -> str:
    """The model that was chosen, or "" before the first picture."""
    record = hub.prepared_folder(_FOLDER) / _NAME_FILE
    return record.read_text() if record.exists() else ""


@resident
def look(folder: str, image: bytes, question: str, max_tokens: int, cancel: Cancellation) -> str:
    """The model's answer, without a last sentence that the limit cut short."""
    content = [
        {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{b64encode(image).decode()}"}},
        {"type": "text", "text": re.sub("[<>]", " ", question)},  # Special tokens are written in angle brackets.
    ]
    said = ""
    with _runner(folder) as runner:
        request = weights.import_quietly().ChatCompletionRequest(
            [{"role": "user", "content": content}], "default", max_tokens=max_tokens, temperature=0, stream=True
        )
        for chunk in runner.send_chat_completion_request(request):
            cancel.check()
            said += chunk.choices[0].delta.content or ""
    whole = _WHOLE_SENTENCES.match(said)
    return " ".join((whole[0] if whole else said).split())


@Lapsing
def _runner(folder: str) -> Any:
    rs = weights.import_quietly()
    shards = sorted(map(str, Path(folder).glob("*.uqff")))
    which = rs.Which.MultimodalPlain(folder, from_uqff=shards or None, dtype=rs.ModelDType.F32)
    runner = rs.Runner(which, max_seqs=1, prefix_cache_n=0, token_source="none")
    release_unused()
    return runner


def _choose(emit: Emit, folder: Path) -> None:
    """Network trouble ends the search, so that it cannot record a lesser model."""
    require_supported()
    for repository in CATALOGUE:
        try:
            weights.prepare(
                hub.download(repository, _FILES, emit), folder, emit, "assistant.features.pictures.vision_weights"
            )
        except Passing:
            raise
        except Failure as failure:
            reason = str(failure).partition(". ")[0]
            emit(Notice(say("embedded.passed_over", repository=repository, reason=reason)))
            continue
        (folder / _NAME_FILE).write_text(repository)
        return emit(Notice(say("pictures.vision_chosen", name=repository)))
    raise Failure(say("pictures.no_vision_model"))

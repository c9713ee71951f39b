"""The embedded vision model, which puts pictures into words for a chat model that cannot see."""

import json
import re
import shutil
from base64 import b64encode
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

from msgspec import Struct

from assistant.core.cancellation import Cancellation
from assistant.core.events import Emit, Notice
from assistant.errors import Failure, Passing
from assistant.models import hub
from assistant.models.host.resident import resident
from assistant.models.lapsing import Lapsing
from assistant.phrases import say
from assistant.prompts import prompt

SIDE = 512
"""Pictures are shrunk to this, since time grows with their area."""

_FOLDER = "vision"
_NAME_FILE = "name.txt"
_WHOLE_SENTENCES = re.compile(r".*[.!?。](?=\s|$)", re.DOTALL)


class Entry(Struct, frozen=True):
    repository: str
    preprocessing: dict[str, Any] = {}


CATALOGUE = (
    # As published, it enlarges every picture and cuts it into up to 17 tiles.
    Entry("HuggingFaceTB/SmolVLM-256M-Instruct", {"do_image_splitting": False, "size": {"longest_edge": SIDE}}),
)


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
        from mistralrs import ChatCompletionRequest

        messages: Any = [{"role": "user", "content": content}]
        request = ChatCompletionRequest(messages, "default", max_tokens=max_tokens, temperature=0, stream=True)
        for chunk in runner.send_chat_completion_request(request):
            cancel.check()
            said += chunk.choices[0].delta.content or ""
    whole = _WHOLE_SENTENCES.match(said)
    return " ".join((whole[0] if whole else said).split())


@Lapsing
def _runner(folder: str) -> Any:
    import mistralrs

    which = mistralrs.Which.MultimodalPlain(model_id=folder, dtype=mistralrs.ModelDType.F32)
    return mistralrs.Runner(which, max_seqs=1, prefix_cache_n=0, token_source="none")


def _choose(emit: Emit, folder: Path) -> None:
    for entry in CATALOGUE:
        try:
            _set_up(entry, folder, emit)
        except Passing:
            raise
        except Failure:
            continue
        (folder / _NAME_FILE).write_text(entry.repository)
        return emit(Notice(say("pictures.vision_chosen", name=entry.repository)))
    raise Failure(say("pictures.no_vision_model"))


def _set_up(entry: Entry, folder: Path, emit: Emit) -> None:
    source = hub.download(entry.repository, ["*.json", "model*.safetensors"], emit)
    shutil.copytree(source, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    preprocessing = folder / "preprocessor_config.json"
    preprocessing.write_text(json.dumps(json.loads(preprocessing.read_bytes()) | entry.preprocessing))

"""How well each passage answers a question, judged by reading the two together. Slower than vectors; English only."""

import threading
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from assistant.config.file import load_settings
from assistant.core.events import Emit
from assistant.models.hub import download, prepared, prepared_folder

if TYPE_CHECKING:
    from assistant.models.bert import Encoder, Floats

_REPOSITORY = "cross-encoder/ms-marco-MiniLM-L6-v2"
_MOST_TOKENS = 128
_MOST_CHARACTERS = _MOST_TOKENS * 16

_loading = threading.Lock()


def reranker_ready() -> bool:
    return load_settings().memory.embeddings and prepared_folder(_REPOSITORY).exists()


def prepare_reranker(emit: Emit) -> None:
    """Download and convert it, unless that is done. Raises `NotServed`, or `Passing` for network trouble."""
    prepared(_REPOSITORY, partial(_build, emit), emit)


def relevance(question: str, passages: Sequence[str]) -> list[float]:
    """A score for each passage, from about -11 to 11. It loads the model, so call it in the host."""
    if not passages:
        return []
    with _loading:
        encoder, splitter, weight, bias = _load(prepared_folder(_REPOSITORY))

    def tokens(text: str) -> list[str]:
        return [*splitter.encode(text[:_MOST_CHARACTERS], add_special_tokens=False).tokens[:_MOST_TOKENS], "[SEP]"]

    pooled = encoder.pooled_pairs(["[CLS]", *tokens(question)], [tokens(passage) for passage in passages])
    return [float(score) for score in pooled @ weight + bias]


@cache
def _load(folder: Path) -> "tuple[Encoder, Any, Floats, Floats]":
    import numpy as np
    from tokenizers import Tokenizer

    from assistant.models.bert import Encoder

    with np.load(folder / "classifier.npz") as classifier:
        weight, bias = classifier["weight"][0], classifier["bias"]
    return Encoder(folder), Tokenizer.from_file(str(folder / "tokenizer.json")), weight, bias


def _build(emit: Emit, folder: Path) -> None:
    import json

    import numpy as np
    from safetensors import safe_open

    from assistant.models.bert import convert

    source = download(_REPOSITORY, ["config.json", "model.safetensors", "tokenizer.json"], emit)
    tokenizer = (source / "tokenizer.json").read_bytes()
    numbers = json.loads(tokenizer)["model"]["vocab"]
    convert(source, folder, sorted(numbers, key=numbers.get), unknown="[UNK]", prefix="bert.")
    (folder / "tokenizer.json").write_bytes(tokenizer)
    with safe_open(source / "model.safetensors", "np") as file:
        weight, bias = file.get_tensor("classifier.weight"), file.get_tensor("classifier.bias")
    np.savez(folder / "classifier.npz", weight=weight, bias=bias)

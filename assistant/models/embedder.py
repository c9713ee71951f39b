"""Texts as vectors, close where their meanings are, in English, Chinese and some fifty other languages."""

import threading
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from assistant.config.file import load_settings
from assistant.core.events import Emit, ignore
from assistant.models.hub import download, keep, prepared, prepared_folder

if TYPE_CHECKING:
    from assistant.models.bert import Encoder, Floats
    from assistant.models.tokeniser import Tokeniser

DIMENSIONS = 384

_REPOSITORY = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_PIECES = "sentencepiece.bpe.model"
_MOST_TOKENS = 126  # It was trained on 128, with its two markers.
_MOST_CHARACTERS = _MOST_TOKENS * 16

_loading = threading.Lock()


def embedder_ready() -> bool:
    """Whether `embed` may be used: it is downloaded, and not switched off."""
    return load_settings().memory.embeddings and prepared_folder(_REPOSITORY).exists()


def prepare_embedder(emit: Emit) -> None:
    """Download and convert it, unless that is done. Raises `NotServed`, or `Passing` for network trouble."""
    prepared(_REPOSITORY, partial(_build, emit), emit)


def load_embedder() -> "tuple[Encoder, Tokeniser]":
    with _loading:
        return _load(prepared_folder(_REPOSITORY))


def embed(texts: Sequence[str]) -> "Floats":
    """A row of unit length for each text, from about its first 90 words. It loads the model, so call it in the host."""
    import numpy as np

    if not texts:
        return np.empty((0, DIMENSIONS), np.float32)
    encoder, tokeniser = load_embedder()
    rows = encoder.pooled_by_mean([tokeniser.ids(text[:_MOST_CHARACTERS], _MOST_TOKENS) for text in texts])
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return rows


@cache
def _load(converted: Path) -> "tuple[Encoder, Tokeniser]":
    from assistant.models.bert import Encoder
    from assistant.models.tokeniser import Tokeniser

    folder = prepared(f"{_REPOSITORY}-arranged", partial(_arrange, converted), ignore)
    return Encoder(folder), Tokeniser(folder)


def _arrange(converted: Path, folder: Path) -> None:
    """A first question waits for the load, most of which would go on indexing 250,000 pieces, twice."""
    import json

    from assistant.models.tokeniser import convert

    vocabulary = json.loads((converted / "vocabulary.json").read_bytes())
    convert(converted / _PIECES, vocabulary, folder)
    for name in ("model.bin", "config.json"):
        keep(converted / name, folder / name)
    # Given ids, the encoder looks up nothing but its markers.
    (folder / "vocabulary.json").write_text(json.dumps(vocabulary[: vocabulary.index("<unk>") + 1]))


def _build(emit: Emit, folder: Path) -> None:
    import json

    from assistant.models.bert import convert

    source = download(_REPOSITORY, ["config.json", "model.safetensors", "tokenizer.json", _PIECES], emit)
    vocabulary = [piece for piece, _ in json.loads((source / "tokenizer.json").read_bytes())["model"]["vocab"]]
    convert(source, folder, vocabulary, unknown="<unk>")
    (folder / _PIECES).write_bytes((source / _PIECES).read_bytes())

"""Texts as vectors, close where their meanings are, in English, Chinese and some fifty other languages."""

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


def load_embedder() -> "tuple[Encoder, Any]":
    with _loading:
        return _load(prepared_folder(_REPOSITORY))


def embed(texts: Sequence[str]) -> "Floats":
    """A row of unit length for each text, from about its first 90 words. It loads the model, so call it in the host."""
    import numpy as np

    if not texts:
        return np.empty((0, DIMENSIONS), np.float32)
    encoder, splitter = load_embedder()
    pieces = (splitter.encode(text[:_MOST_CHARACTERS], out_type=str) for text in texts)
    rows = encoder.pooled_by_mean([["<s>", *each[:_MOST_TOKENS], "</s>"] for each in pieces])
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return rows


@cache
def _load(folder: Path) -> "tuple[Encoder, Any]":
    from concurrent.futures import ThreadPoolExecutor

    # The `tokenizers` library would take a quarter of a gigabyte for this vocabulary.
    from sentencepiece import SentencePieceProcessor

    with ThreadPoolExecutor() as pool:  # Each takes a quarter of a second, without the interpreter's lock.
        splitter = pool.submit(SentencePieceProcessor, model_file=str(folder / _PIECES))
        from assistant.models.bert import Encoder

        return Encoder(folder), splitter.result()


def _build(emit: Emit, folder: Path) -> None:
    import json

    from assistant.models.bert import convert

    source = download(_REPOSITORY, ["config.json", "model.safetensors", "tokenizer.json", _PIECES], emit)
    vocabulary = [piece for piece, _ in json.loads((source / "tokenizer.json").read_bytes())["model"]["vocab"]]
    convert(source, folder, vocabulary, unknown="<unk>")
    (folder / _PIECES).write_bytes((source / _PIECES).read_bytes())

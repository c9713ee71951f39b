"""Texts as vectors, close where their meanings are, in English, Chinese and some fifty other languages.

The model is a small BERT, converted from safetensors with NumPy alone and run at 8 bits on CTranslate2. Every turn
imports this module, so the libraries are imported where they are used.
"""

import json
import os
import re
import threading
from array import array
from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from assistant.config.file import load_settings
from assistant.core.events import Emit, ignore
from assistant.models.hub import download, keep, prepared, prepared_folder

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Floats = NDArray[np.float32]

DIMENSIONS = 384

_REPOSITORY = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_PIECES, _ARRANGED_PIECES = "sentencepiece.bpe.model", "pieces.msgpack"
_MOST_TOKENS = 126  # It was trained on 128, with its two markers.
_WORD = re.compile("▁[^▁]*")
_LONGEST_PIECE = 16
_UNKNOWN_PENALTY = 10  # SentencePiece's own.
_BATCH = 16
_WORKERS = min(os.cpu_count() or 1, 4)
_ROWS_AT_ONCE = 8192  # Quantising a vocabulary of 250,000 whole would take over a gigabyte.

_loading = threading.Lock()


def embedder_ready() -> bool:
    """Whether `embed` may be used: it is downloaded, and not switched off."""
    return load_settings().memory.embeddings and prepared_folder(_REPOSITORY).exists()


def prepare_embedder(emit: Emit) -> None:
    """Download and convert it, unless that is done. Raises `NotServed`, or `Passing` for network trouble."""
    prepared(_REPOSITORY, partial(_convert, emit), emit)


def load_embedder() -> tuple[Any, _Tokeniser]:
    with _loading:
        return _load(prepared_folder(_REPOSITORY))


def embed(texts: Sequence[str]) -> Floats:
    """A row of unit length for each text, from about its first 90 words. It loads the model, so call it in the host."""
    from concurrent.futures import ThreadPoolExecutor

    import numpy as np

    if not texts:
        return np.empty((0, DIMENSIONS), np.float32)
    encoder, tokeniser = load_embedder()

    def means(batch: list[list[int]]) -> Floats:
        states = np.asarray(encoder.forward_batch(batch).last_hidden_state)
        return np.stack([state[: len(ids)].mean(axis=0) for ids, state in zip(batch, states, strict=True)])

    # Texts of like length go together, so that little is spent on padding.
    split = list(map(tokeniser.ids, texts))
    order = sorted(range(len(texts)), key=lambda each: len(split[each]))
    batches = [[split[each] for each in order[start : start + _BATCH]] for start in range(0, len(order), _BATCH)]
    with ThreadPoolExecutor(_WORKERS) as pool:
        rows: Floats = np.concatenate(list(pool.map(means, batches)))[np.argsort(order)]
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return rows


class _Tokeniser:
    """SentencePiece's unigram splitting, from plain lists: the library takes a third of a second to build its trie."""

    def __init__(self, stored: bytes) -> None:
        from sentencepiece import SentencePieceNormalizer

        pieces, scores, rules = msgspec.msgpack.decode(stored, type=tuple[list[str], bytes, bytes])
        self._ids = dict(zip(pieces, range(len(pieces)), strict=True))
        self._scores = array("f", scores)
        self._unknown = self._ids["<unk>"]
        self._normaliser = SentencePieceNormalizer(normalizer_spec=rules)
        self._cached_split = lru_cache(maxsize=20_000)(self._split)

    def ids(self, text: str) -> list[int]:
        """Of as many pieces as the model takes, between its two markers."""
        found: list[int] = []
        for word in _WORD.findall(self._normaliser.normalize(text[: _MOST_TOKENS * _LONGEST_PIECE])):
            found += self._cached_split(word)
            if len(found) >= _MOST_TOKENS:
                break
        return [self._ids["<s>"], *found[:_MOST_TOKENS], self._ids["</s>"]]

    def _split(self, word: str) -> list[int]:
        """The likeliest pieces, by Viterbi's algorithm. A run of unknown characters is one piece."""
        best = [(0.0, 0, 0)]  # For each prefix: its score, and where its last piece starts, with that piece's id.
        for end in range(1, len(word) + 1):
            starts = range(max(end - _LONGEST_PIECE, 0), end)
            known = [(start, piece) for start in starts if (piece := self._ids.get(word[start:end], 0)) > self._unknown]
            ways = known if word[end - 1] in self._ids else [*known, (end - 1, self._unknown)]
            scored = ((best[start][0] + self._scores[piece], start, piece) for start, piece in ways)
            best.append(max(scored, key=lambda way: way[0]))
        pieces: list[int] = []
        end = len(word)
        while end:
            _, end, piece = best[end]
            if piece != self._unknown or pieces[-1:] != [piece]:
                pieces.append(piece)
        return pieces[::-1]


@cache
def _load(converted: Path) -> tuple[Any, _Tokeniser]:
    """Each batch takes one core, so a single text never competes with itself for the chat model's."""
    from ctranslate2 import Encoder

    folder = prepared(f"{_REPOSITORY}-arranged", partial(_arrange, converted), ignore)
    encoder = Encoder(str(folder), compute_type="int8", inter_threads=_WORKERS, intra_threads=1)
    return encoder, _Tokeniser((folder / _ARRANGED_PIECES).read_bytes())


def _arrange(converted: Path, folder: Path) -> None:
    """A first question waits for the load, most of which would go on indexing 250,000 pieces, twice."""
    from sentencepiece import SentencePieceNormalizer, SentencePieceProcessor

    vocabulary, model = json.loads((converted / "vocabulary.json").read_bytes()), str(converted / _PIECES)
    library = SentencePieceProcessor(model_file=model)
    own_ids, unknown = library.piece_to_id(vocabulary), vocabulary.index("<unk>")  # It is the last of the markers.
    scores = array("f", map(library.get_score, own_ids))
    scores[unknown] = min(scores) - _UNKNOWN_PENALTY
    # The encoder has spare places, whose names no text is to match.
    pieces = [each if at <= unknown or own_ids[at] != library.unk_id() else "" for at, each in enumerate(vocabulary)]
    rules = SentencePieceNormalizer(model_file=model).serialized_normalizer_spec()
    (folder / _ARRANGED_PIECES).write_bytes(msgspec.msgpack.encode((pieces, scores.tobytes(), rules)))
    for name in ("model.bin", "config.json"):
        keep(converted / name, folder / name)
    # Given ids, the encoder looks up nothing but its markers.
    (folder / "vocabulary.json").write_text(json.dumps(vocabulary[: unknown + 1]))


def _convert(emit: Emit, folder: Path) -> None:
    from ctranslate2 import specs
    from ctranslate2.specs.common_spec import Activation, EmbeddingsMerge
    from safetensors import safe_open

    source = download(_REPOSITORY, ["config.json", "model.safetensors", "tokenizer.json", _PIECES], emit)
    config = json.loads((source / "config.json").read_bytes())
    encoder = specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=Activation.GELU,
        layernorm_embedding=True,
        num_source_embeddings=2,
        embeddings_merge=EmbeddingsMerge.ADD,
    )
    encoder.scale_embeddings = False
    model = specs.TransformerEncoderModelSpec(encoder)
    with safe_open(source / "model.safetensors", "np") as file:
        _fill(encoder, file.get_slice)
    vocabulary = [piece for piece, _ in json.loads((source / "tokenizer.json").read_bytes())["model"]["vocab"]]
    model.register_vocabulary(vocabulary + [f"<spare{n}>" for n in range(config["vocab_size"] - len(vocabulary))])
    model.config.unk_token, model.config.layer_norm_epsilon = "<unk>", config["layer_norm_eps"]
    model.validate()
    model.save(str(folder))
    keep(source / _PIECES, folder / _PIECES)


def _fill(encoder: Any, weights: Callable[[str], Any]) -> None:
    import numpy as np

    def quantise(spec: Any, *names: str) -> None:
        """The matrices stacked, with each row scaled to fill a signed byte."""
        blocks, scales = [], []
        for matrix in (weights(f"{name}.weight") for name in names):
            height = matrix.get_shape()[0]
            for start in range(0, height, _ROWS_AT_ONCE):
                rows = matrix[start : min(start + _ROWS_AT_ONCE, height)]
                largest = np.abs(rows).max(axis=1)
                scales.append(127 / np.where(largest > 0, largest, 127))
                blocks.append(np.rint(rows * scales[-1][:, None]).astype(np.int8))
        spec.weight, spec.weight_scale = np.concatenate(blocks), np.concatenate(scales)

    def linear(spec: Any, *names: str) -> None:
        quantise(spec, *names)
        spec.bias = np.concatenate([weights(f"{name}.bias")[:] for name in names])

    def norm(spec: Any, name: str) -> None:
        spec.gamma, spec.beta = weights(f"{name}.LayerNorm.weight")[:], weights(f"{name}.LayerNorm.bias")[:]

    for spec, name in zip(encoder.embeddings, ("word", "token_type"), strict=True):
        quantise(spec, f"embeddings.{name}_embeddings")
    encoder.position_encodings.encodings = weights("embeddings.position_embeddings.weight")[:]
    norm(encoder.layernorm_embedding, "embeddings")
    for number, layer in enumerate(encoder.layer):
        name, attention = f"encoder.layer.{number}", layer.self_attention
        linear(attention.linear[0], *(f"{name}.attention.self.{part}" for part in ("query", "key", "value")))
        linear(attention.linear[1], f"{name}.attention.output.dense")
        norm(attention.layer_norm, f"{name}.attention.output")
        linear(layer.ffn.linear_0, f"{name}.intermediate.dense")
        linear(layer.ffn.linear_1, f"{name}.output.dense")
        norm(layer.ffn.layer_norm, f"{name}.output")

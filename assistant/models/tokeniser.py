"""SentencePiece's unigram splitting, from plain lists: the library takes a third of a second to build its trie."""

import re
from array import array
from functools import lru_cache
from pathlib import Path

import msgspec
import sentencepiece

_FILE = "pieces.msgpack"
_WORD = re.compile("▁[^▁]*")
_LONGEST_PIECE = 16
_UNKNOWN_PENALTY = 10  # SentencePiece's own.


class Tokeniser:
    def __init__(self, folder: Path) -> None:
        stored = (folder / _FILE).read_bytes()
        pieces, scores, rules = msgspec.msgpack.decode(stored, type=tuple[list[str], bytes, bytes])
        self._ids = dict(zip(pieces, range(len(pieces)), strict=True))
        self._scores = array("f", scores)
        self._unknown = self._ids["<unk>"]
        self._normaliser = sentencepiece.SentencePieceNormalizer(normalizer_spec=rules)
        self._cached_split = lru_cache(maxsize=20_000)(self._split)

    def ids(self, text: str, most: int) -> list[int]:
        """Of at most that many pieces, between the two markers."""
        found: list[int] = []
        for word in _WORD.findall(self._normaliser.normalize(text)):
            found += self._cached_split(word)
            if len(found) >= most:
                break
        return [self._ids["<s>"], *found[:most], self._ids["</s>"]]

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


def convert(model: Path, vocabulary: list[str], target: Path) -> None:
    """Write what `Tokeniser` reads. `vocabulary` is in the encoder's order, with `<unk>` the last of its markers."""
    library = sentencepiece.SentencePieceProcessor(model_file=str(model))
    own_ids, unknown = library.piece_to_id(vocabulary), vocabulary.index("<unk>")
    scores = array("f", map(library.get_score, own_ids))
    scores[unknown] = min(scores) - _UNKNOWN_PENALTY
    # The encoder has spare places, whose names no text is to match.
    pieces = [each if at <= unknown or own_ids[at] != library.unk_id() else "" for at, each in enumerate(vocabulary)]
    rules = sentencepiece.SentencePieceNormalizer(model_file=str(model)).serialized_normalizer_spec()
    (target / _FILE).write_bytes(msgspec.msgpack.encode((pieces, scores.tobytes(), rules)))

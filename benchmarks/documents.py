"""Finding the answer in a document and in a folder, with no language model.

Run: python -m benchmarks.documents --data FOLDER [--half first|second] [--notes COUNT]
"""

import argparse
import json
import random
import statistics
import tempfile
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any

from assistant.config.file import load_settings, save_settings
from assistant.core.approval import Gate, Nobody
from assistant.core.budget import clip, tokens
from assistant.core.events import ignore
from assistant.core.turn import Turn
from assistant.features.files.passages import fitted
from assistant.features.search.index import embed_some
from assistant.features.search.searching import search_result
from assistant.models.embedder import prepare_embedder
from assistant.text.documents.document import Document, Part
from benchmarks.scratch import ASSISTANT, ratio, row, run, scratch_home, seconds, spread
from tests.fakes.chat_server import ChatServer
from tests.fakes.model import ScriptedModel

Case = dict[str, Any]

_SMALL = ScriptedModel(small=True)


def _text(case: Case) -> str:
    return str(case["files"][case["attach"][0]])


def _passages(kind: str, cases: list[Case]) -> None:
    room = _SMALL.profile.room
    chosen = [fitted(Document("a", (Part(_text(case)),)), case["turns"][0], room) for case in cases]
    right = sum(case["expect"]["span"] in text for case, text in zip(cases, chosen, strict=True))
    cut = sum(case["expect"]["span"] in clip(_text(case), room) for case in cases)
    result = f"{right} of {len(cases)}, in a median of {statistics.median(map(tokens, chosen)):.0f} tokens"
    row(f"`{kind}`: the answer is in the passages", result, f"{cut} with the middle cut out, in {room}")


def _folder(kind: str, cases: list[Case], every_case: list[Case], folder: Path) -> None:
    """Each paragraph of every document is a note. A right one is of the case's document, and holds the answer."""
    folder.mkdir()
    notes = list(dict.fromkeys(each for case in every_case for each in _text(case).split("\n\n")))
    for number, note in enumerate(notes):
        (folder / f"{number}.md").write_text(note, encoding="utf-8")

    settings, user = load_settings(), Nobody()
    turn = Turn(settings=settings, model=_SMALL, tools=(), user=user, gate=Gate(user), emit=ignore, folder=folder)

    def found(case: Case) -> bool:
        text = search_result(turn, case["turns"][0], ".").text
        right = (at for at, note in enumerate(notes) if note in _text(case) and case["expect"]["span"] in note)
        return any(f"[{at}.md ›" in text for at in right)

    save_settings({"memory.embeddings": False})
    by_words = sum(map(found, cases))
    save_settings({"memory.embeddings": True})
    while embed_some():
        pass
    result = f"{sum(map(found, cases))} of {len(cases)}"
    row(f"`{kind}`: the right note of {len(notes)} is among the first five", result, f"{by_words} by words alone")


def _speed(cases: list[Case], count: int) -> None:
    words, chance, server = " ".join(map(_text, cases)).split(), random.Random(1), ChatServer()
    server.structured = {}
    settings = {"model": "scripted", "base_url": f"{server.url}/v1"}
    with scratch_home(settings), tempfile.TemporaryDirectory() as notes, chdir(notes):
        for number in range(count):
            (folder := Path(str(number % 50))).mkdir(exist_ok=True)
            (folder / f"{number}.md").write_text(" ".join(chance.choices(words, k=60)), encoding="utf-8")
        search, ask = partial(run, ASSISTANT, "tools", "run", "search_files"), partial(run, ASSISTANT, "ask", "Hello")
        first = seconds(partial(search, "query=river"))
        ask()
        pairs = [(seconds(partial(search, f"query={case['turns'][0]}")), seconds(ask)) for case in cases[:9]]
    server.close()
    ours, asks = zip(*pairs, strict=True)
    row(f"The first search of {count:,} notes", f"{first:.1f} s")
    row("A later search of them", f"{spread(ours)}, {ratio(ours, asks):.1f} times", f"a warm `ask`: {spread(asks)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--half", choices=("first", "second"), default="second", help="the first was used in tuning")
    parser.add_argument("--notes", type=int, default=10_000)
    options = parser.parse_known_args()[0]
    cases = list(map(json.loads, (options.data / "everyday.jsonl").read_text(encoding="utf-8").splitlines()))
    with scratch_home({"host": False}), tempfile.TemporaryDirectory() as folder:
        prepare_embedder(ignore)
        for kind in ("documents_zh", "documents"):
            of_kind = [case for case in cases if case["kind"] == kind]
            middle = len(of_kind) // 2
            half = of_kind[:middle] if options.half == "first" else of_kind[middle:]
            _passages(kind, half)
            _folder(kind, half, of_kind, Path(folder, kind))
    _speed(half, options.notes)


if __name__ == "__main__":
    main()

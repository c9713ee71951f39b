"""How often the extracts of a long PDF hold a page that answers the question, at the embedded model's room.

Each LoCoMo conversation is printed as a PDF, ten turns to a page, and its labelled evidence gives the right pages.

Run: python -m benchmarks.documents --data FOLDER [--limit QUESTIONS]
"""

import argparse
import json
import statistics
import time
from pathlib import Path
from typing import Any

from assistant.config.file import save_settings
from assistant.core.budget import clip, tokens
from assistant.core.events import ignore
from assistant.features.files.passages import fitted
from assistant.models.embedder import prepare_embedder
from assistant.text.documents.document import Document
from assistant.text.documents.reading import read_document
from benchmarks.scratch import row, scratch_home
from tests.fakes.documents import pdf

_TURNS_A_PAGE = 10
SMALL_MODEL_ROOM = 600

Case = tuple[Document, str, set[int]]


def _cases(conversation: dict[str, Any], path: Path, limit: int) -> list[Case]:
    turns = conversation["turns"]
    lines = [f"{turn['speaker']}: {turn['text']}".encode("latin-1", "ignore").decode("latin-1") for turn in turns]
    pages = ["\n".join(lines[start : start + _TURNS_A_PAGE]) for start in range(0, len(lines), _TURNS_A_PAGE)]
    document = read_document(pdf(path, pages))
    assert len(document.parts) == len(pages), "a page ran over"
    page_of = {turn["id"]: at // _TURNS_A_PAGE + 1 for at, turn in enumerate(turns)}
    questions = conversation["questions"][:: max(1, len(conversation["questions"]) // limit)][:limit]
    return [(document, each["question"], {page_of[turn] for turn in each["evidence"]}) for each in questions]


def _holds(text: str, pages: set[int]) -> bool:
    return any(f"[page {page}]" in text for page in pages)


def _measured(cases: list[Case]) -> str:
    right, seconds, sizes = 0, [], []
    for document, question, pages in cases:
        started = time.perf_counter()
        text = fitted(document, question, SMALL_MODEL_ROOM)
        seconds.append(time.perf_counter() - started)
        right += _holds(text, pages)
        sizes.append(tokens(text))
    timing = f"median {statistics.median(seconds):.2f} s, longest {max(seconds):.1f} s"
    return f"{right} of {len(cases)} ({timing}, median {statistics.median(sizes):.0f} tokens)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--limit", type=int, default=20, help="questions for each document")
    options = parser.parse_known_args()[0]
    with scratch_home({"host": False}) as home:
        lines = (options.data / "conversations.jsonl").read_text(encoding="utf-8").splitlines()
        cases = [case for line in lines for case in _cases(json.loads(line), home / "a.pdf", options.limit)]
        cut = sum(_holds(clip(document.text, SMALL_MODEL_ROOM), pages) for document, _, pages in cases)
        prepare_embedder(ignore)
        for meaning, way in ((False, "words"), (True, "words and meaning")):
            save_settings({"memory.embeddings": meaning})
            row(f"Right page in the extracts, by {way}", _measured(cases), f"{cut} with the middle cut out")


if __name__ == "__main__":
    main()

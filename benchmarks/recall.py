"""Recall@10 through `memory import` and `memory search`, and the time of recall among 100,000 messages.

The data is LoCoMo (snap-research/locomo): lines of `turns`, and `questions` with the ids of their `evidence`.
"""

import argparse
import json
import statistics
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
from typer.testing import CliRunner

from assistant.cli import build_app
from assistant.config.file import load_settings
from assistant.core.messages import from_model, from_user
from assistant.features.memory import vectors
from assistant.features.memory.nearest import packed
from assistant.features.memory.recall import recall
from assistant.store import conversations
from assistant.store.database import transaction
from benchmarks.scratch import ASSISTANT, row, run, scratch_home, seconds

APP = build_app(["memory"])
MESSAGES = 100_000
MESSAGES_IN_A_CONVERSATION = 40
TIMED_QUESTIONS = 150

Sample = dict[str, Any]


def memory(*arguments: str, stdin: str = "") -> str:
    """The command's output. It runs in this process, since starting Python 1,500 times would take minutes."""
    return CliRunner().invoke(APP, ["memory", *arguments], stdin, catch_exceptions=False).stdout


def evidence_found(sample: Sample, *, embeddings: bool) -> Iterator[float]:
    with scratch_home({"memory.embeddings": embeddings}):
        memory("import", "-", stdin="\n".join(map(json.dumps, sample["turns"])))
        for each in sample["questions"]:
            found = {hit["id"] for hit in json.loads(memory("search", "-n", "10", "--json", each["question"]))}
            yield statistics.mean(turn in found for turn in each["evidence"])


def fill_with_messages(texts: list[str]) -> None:
    """The texts over and over. Each copy's vector is moved a little, as it would be if no two were the same."""
    random = np.random.default_rng(0)
    vector_of = {text: np.frombuffer(blob, np.int8) for text, blob in zip(texts, packed(texts), strict=True)}
    with transaction():
        for number, text in enumerate(islice(cycle(texts), MESSAGES)):
            message = from_model(text) if number % 2 else from_user(text)
            conversations.append(f"c{number // MESSAGES_IN_A_CONVERSATION}", message)
        while batch := vectors.awaiting(5000):
            rows = np.stack([vector_of[each.text] for each in batch])
            moved = np.clip(rows + random.integers(-10, 11, rows.shape), -127, 127).astype(np.int8)
            vectors.save(batch, [row.tobytes() for row in moved])


def p95(work: Callable[[str], object], questions: list[str]) -> str:
    work(questions[0])
    times = [seconds(partial(work, question)) for question in questions]
    return f"{statistics.quantiles(times, n=20)[-1] * 1000:.0f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds conversations.jsonl")
    parser.add_argument("--limit", type=int, help="use only this many conversations")
    options = parser.parse_known_args()[0]
    lines = (options.data / "conversations.jsonl").read_text(encoding="utf-8").splitlines()
    samples = [json.loads(line) for line in lines[: options.limit]]

    for embeddings, method, baseline in ((False, "words", "BM25: 0.56"), (True, "words and vectors", "MiniLM: 0.68")):
        shares = [share for sample in samples for share in evidence_found(sample, embeddings=embeddings)]
        row(f"Recall@10 by {method}, {len(shares)} questions", f"{statistics.mean(shares):.3f}", baseline)

    questions = [each["question"] for sample in samples for each in sample["questions"]]
    questions = questions[:: max(len(questions) // TIMED_QUESTIONS, 1)]
    with scratch_home():
        fill_with_messages([turn["text"] for sample in samples for turn in sample["turns"]])
        in_turn = partial(recall, settings=load_settings(), budget_tokens=600)
        row(f"Recall within a turn, {MESSAGES:,} messages, warm, p95", p95(in_turn, questions))
        command = partial(run, ASSISTANT, "memory", "search", "--json")
        row("`memory search` likewise, the whole command", p95(command, questions[::5]))


if __name__ == "__main__":
    main()

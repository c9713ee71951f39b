"""How much of the evidence for a question reaches the model in a turn, and how long recall takes.

The data is LoCoMo (snap-research/locomo): lines of `turns`, and `questions` with the ids of their `evidence`.
"""

import argparse
import io
import json
import statistics
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np

from assistant.config.file import load_settings
from assistant.core.budget import tokens
from assistant.core.events import ignore
from assistant.core.messages import from_model, from_user
from assistant.core.model import Profile
from assistant.features.memory import store as memories
from assistant.features.memory.facts import import_file
from assistant.features.memory.nearest import packed
from assistant.features.memory.recall import Recollection, briefing, budget_for, recall
from assistant.features.memory.search import best_matches, index_all
from assistant.models.embedder import embed
from assistant.store import conversations
from assistant.store.database import transaction
from assistant.text.words import word_matches
from benchmarks.scratch import row, scratch_home, seconds

PROFILES = {"the embedded model": Profile("", 8192, small=True), "a hosted model": Profile("", 128_000)}
UNRELATED_REQUESTS = 60
MESSAGES = 100_000
MESSAGES_IN_A_CONVERSATION = 40
TIMED_QUESTIONS = 100

Sample = dict[str, Any]


def given(request: str, profile: Profile) -> list[Recollection]:
    return recall(request, load_settings(), budget_tokens=budget_for(profile))


def found_by(sample: Sample) -> Iterator[dict[str, list[object]]]:
    """For each question, the ids of the turns that each method gives."""
    ids = {each.record: each.name for each in memories.everything()}
    texts = [f"{turn['speaker']}: {turn['text']}" for turn in sample["turns"]]
    names, embedded = list(ids.values()), embed(texts)
    for question in (each["question"] for each in sample["questions"]):
        by_words = word_matches(question, texts)
        yield {
            **{name: [ids[each.record] for each in given(question, PROFILES[name])] for name in PROFILES},
            "search": [each.name for each in best_matches(question, load_settings().now(), 10)],
            "BM25": [names[at] for at in sorted(by_words, key=lambda at: -by_words[at].score)[:10]],
            "MiniLM": [names[at] for at in (embedded @ embed([question])[0]).argsort()[-10:]],
        }


def measure_evidence(samples: list[Sample], unrelated: list[str]) -> None:
    shares, wasted = defaultdict(list), []
    for sample in samples:
        with scratch_home({"host": False}):
            import_file(io.BytesIO("\n".join(map(json.dumps, sample["turns"])).encode()), load_settings().now())
            index_all(ignore)
            for question, methods in zip(sample["questions"], found_by(sample), strict=True):
                for name, found in methods.items():
                    shares[name].append(statistics.mean(turn in found for turn in question["evidence"]))
            wasted += [tokens(briefing(given(each, PROFILES["the embedded model"]))) for each in unrelated]
    mean = {name: f"{statistics.mean(each):.2f}" for name, each in shares.items()}
    baselines = f"first 10 by BM25: {mean['BM25']}; by MiniLM: {mean['MiniLM']}"
    for name in PROFILES:
        row(f"Evidence given to a turn on {name}, {len(shares[name])} questions", mean[name], baselines)
    row("Evidence in the first 10 of `memory search`", mean["search"], baselines)
    row(f"Unrelated requests that are given anything, of {len(wasted)}", f"{statistics.mean(map(bool, wasted)):.0%}")


def fill_with_messages(texts: list[str]) -> None:
    """The texts over and over. Each copy's vector is moved a little, as it would be if no two were the same."""
    random = np.random.default_rng(0)
    vector_of = {text: np.frombuffer(blob, np.int8) for text, blob in zip(texts, packed(texts), strict=True)}
    with transaction():
        for number, text in enumerate(islice(cycle(texts), MESSAGES)):
            message = from_model(text) if number % 2 else from_user(text)
            conversations.append(f"c{number // MESSAGES_IN_A_CONVERSATION}", message)
        while batch := memories.awaiting_vectors(5000):
            rows = np.stack([vector_of[each.text] for each in batch])
            moved = np.clip(rows + random.integers(-10, 11, rows.shape), -127, 127).astype(np.int8)
            memories.save_vectors(batch, [row.tobytes() for row in moved])


def measure_time(sample: Sample) -> None:
    with scratch_home():
        fill_with_messages([turn["text"] for turn in sample["turns"]])
        questions = [each["question"] for each in sample["questions"][:TIMED_QUESTIONS]]
        _, *warm = (seconds(partial(given, each, PROFILES["a hosted model"])) for each in questions)
    slow = statistics.quantiles(warm, n=20)[-1]
    row(f"Recall within a turn, {MESSAGES:,} messages, warm, p95", f"{slow * 1000:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds conversations.jsonl and requests.jsonl")
    parser.add_argument("--skip", type=int, default=2, help="conversations to leave out: the first two were tuned on")
    parser.add_argument("--limit", type=int, default=3, help="use only this many conversations")
    options = parser.parse_known_args()[0]

    def lines(name: str) -> list[Sample]:
        return [json.loads(line) for line in (options.data / name).read_text(encoding="utf-8").splitlines()]

    samples, requests = lines("conversations.jsonl")[options.skip :][: options.limit], lines("requests.jsonl")
    measure_evidence(samples, [each["text"] for each in requests[:: len(requests) // UNRELATED_REQUESTS]])
    measure_time(samples[0])


if __name__ == "__main__":
    main()

"""Each command with 100,000 messages, 10,000 memories and 1,000 plans stored, beside the same with next to nothing."""

import io
import json
import random
import statistics
from functools import partial
from itertools import accumulate

from assistant import background
from assistant.config.file import load_settings
from assistant.features.memory.facts import import_file
from assistant.store.database import transaction
from benchmarks.recall import fill_with_messages
from benchmarks.scratch import ASSISTANT, row, run, scratch_home, seconds
from tests.fakes import plans
from tests.fakes.chat_server import ChatServer

ROUNDS = 5
COMMANDS = [
    ("ask", "What did I say about the garden?"),
    ("ask", "-c", "And then?"),
    ("history", "list"),
    ("history", "search", "garden"),
    ("memory", "list"),
    ("memory", "search", "garden"),
    ("plans", "list"),
    ("plans", "show", "1"),
    ("reminders", "list"),
    ("lessons", "list"),
]


def sentences(count: int) -> list[str]:
    """Words as common and as rare as in speech."""
    chance = random.Random(0)
    words = ["the", "I", "about", *(f"word{number}" for number in range(200)), "garden"]
    words += [f"term{number}" for number in range(5000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    return [" ".join(chance.choices(words, cum_weights=weights, k=12)) for _ in range(count)]


def fill(*, large: bool) -> None:
    with transaction():
        for number in range(1000 if large else 1):
            plans.stored(*({"id": step, "description": f"Step {step}"} for step in range(1, 7)), goal=f"Goal {number}")
    texts = sentences(500) if large else ["I like the garden"]
    lines = (json.dumps({"text": text, "id": at}) for at, text in enumerate(texts * (20 if large else 1)))
    import_file(io.BytesIO("\n".join(lines).encode()), load_settings().now())
    if large:
        fill_with_messages(texts)


def medians(url: str, *, large: bool) -> list[float]:
    def timed(command: tuple[str, ...]) -> float:
        background.wait(60)
        return seconds(partial(run, ASSISTANT, *command))

    with scratch_home({"model": "m", "base_url": url}):
        fill(large=large)
        return [statistics.median(timed(command) for _ in range(ROUNDS)) for command in COMMANDS]


def main() -> None:
    server = ChatServer()
    server.structured = {}
    small, large = (medians(f"{server.url}/v1", large=each) for each in (False, True))
    for command, before, after in zip(COMMANDS, small, large, strict=True):
        name = " ".join(word for word in command[:2] if " " not in word)
        row(f"Large store: `{name}`", f"{after:.2f} s, {after / before:.1f} times", f"small store {before:.2f} s")


if __name__ == "__main__":
    main()

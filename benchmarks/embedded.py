"""The embedded model over time: the first answer of a new host, and the slowest turns and memory of a long chat."""

import argparse
import statistics
import time
from functools import partial
from itertools import count, islice

from assistant.coordinator import Coordinator, Options
from assistant.core.approval import Nobody
from assistant.core.events import Event, Text
from assistant.models.host import control
from benchmarks.scratch import ASSISTANT, EMBEDDED, row, run, scratch_home, seconds, spread

TOPICS = ("owls", "tides", "bread", "chess", "glass", "bees", "maps", "rust", "silk", "comets", "salt")
TURNS = (
    "Tell me one short fact about {topic}.",
    "What is {number}% of 240?",
    "and half of that?",
    "Remind me to read about {topic} in {number} days",
    "Will it rain in Paris tomorrow?",
    "用一句话说说{topic}是什么",
    "How many yen is {number} euros?",
)
READING_SECONDS = 2


def first_words(turns: int) -> list[float]:
    """For each turn of one conversation."""
    arrivals: list[float] = []

    def watch(event: Event) -> None:
        arrivals.extend([time.perf_counter()] * isinstance(event, Text))

    coordinator, times = Coordinator(Options(), Nobody(), watch), []
    said = (turn.format(topic=TOPICS[n % len(TOPICS)], number=n) for n in count(2) for turn in TURNS)
    for text in islice(said, turns):
        arrivals.clear()
        started = time.perf_counter()
        coordinator.answer(text)
        times.append(arrivals[0] - started)
        time.sleep(READING_SECONDS)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=100)
    turns = parser.parse_known_args()[0].turns
    with scratch_home({"model": EMBEDDED}):
        ask = partial(run, ASSISTANT, "ask", "--private")
        ask("What time is it in Quito?")
        control.stop()
        first, *warm = (
            seconds(partial(ask, f"What time is it in {city}?")) for city in ("Lima", "Oslo", "Rome", "Seoul")
        )
        row("First answer of a new host", f"{first:.1f} s", f"warm: {statistics.median(warm):.1f} s")
        times = first_words(turns)
        slowest = ", ".join(f"{each:.1f}" for each in sorted(times)[-3:])
        row(f"First word, over {turns} mixed turns of one chat", f"{spread(times)}; the slowest {slowest} s")
        row("The host's memory after that", f"{control.status().memory_mb / 1000:.1f} GB")


if __name__ == "__main__":
    main()

"""The embedded model's speed: a tool answer beside the card prompt on llama.cpp, and a long chat."""

import argparse
import json
import time
from functools import partial
from pathlib import Path

from assistant.coordinator import Coordinator, Options
from assistant.core.approval import Nobody
from assistant.core.events import Event, Text, ignore
from assistant.core.recovery import execute
from assistant.models.host import control
from benchmarks import peers
from benchmarks.card import MODEL, CardPrompt
from benchmarks.scratch import ASSISTANT, ratio, row, run, scratch_home, seconds, spread

TOOL_QUESTIONS = [
    "What time is it in Nairobi?",
    "What is 37 times 12?",
    "Will it rain in Paris tomorrow?",
    "How many yen is 80 euros?",
    "How many litres are in 3 gallons?",
    "What's the time in Lima right now?",
    "What is 18% of 240?",
    "What's the weather in London?",
    "Convert 25 pounds to dollars",
    "What is on my to-do list?",
    "How many miles is 42 km?",
    "Remind me to buy stamps tomorrow at 10",
]
SIX_TOOLS = "clock,calculate,currency,weather,add_reminder,list_reminders"
TOPICS = "owls tides bread chess glass bees maps rust silk comets salt drums moss ice tea bridges kites wool".split()  # noqa: SIM905
TURNS = 33
READING_SECONDS = 2


def tool_answers() -> list[float]:
    def ask(question: str) -> None:
        assert json.loads(run(ASSISTANT, "ask", "--json", question))["tool_calls"], question

    ask("What day is it?")
    return [seconds(partial(ask, question)) for question in TOOL_QUESTIONS]


def card_answers(gguf: Path) -> list[float]:
    """Questions for which the card prompt makes no call are left out, since they get no tool answer at all."""
    with peers.llama_server(gguf) as url, Coordinator(Options(tools=SIX_TOOLS), Nobody(), ignore).turn() as turn:
        card, times = CardPrompt(url), []
        for question in ["What day is it?", *TOOL_QUESTIONS]:
            started = time.perf_counter()
            if calls := card.choose(question, [tool.spec for tool in turn.tools]):
                card.phrase(execute(turn, calls[0]).text)
                times += [time.perf_counter() - started] * (question in TOOL_QUESTIONS)
        return times


def first_words() -> list[float]:
    """For each turn of one conversation."""
    arrivals: list[float] = []

    def watch(event: Event) -> None:
        arrivals.extend([time.perf_counter()] * isinstance(event, Text))

    coordinator, times = Coordinator(Options(), Nobody(), watch), []
    for turn in range(TURNS):
        arrivals.clear()
        topic, started = TOPICS[turn // 2], time.perf_counter()
        coordinator.answer(f"Why do people find {topic} interesting?" if turn % 2 else f"Tell me a fact about {topic}.")
        times.append(arrivals[0] - started)
        time.sleep(READING_SECONDS)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gguf", type=Path, help="The same weights at Q4_K_M, for llama.cpp.")
    gguf = parser.parse_known_args()[0].gguf
    with scratch_home({"model": f"local:{MODEL}"}):
        ours = tool_answers()
        theirs = card_answers(gguf) if gguf else []
        faster = f", {ratio(theirs, ours):.1f} times as fast" if theirs else ""
        row("Embedded: question to finished tool answer", spread(ours) + faster, spread(theirs) if theirs else "")
        times = first_words()
        early, late = times[1:6], times[-10:]
        row(
            "Embedded: first word at turns 24 to 33",
            f"{spread(late)}, {ratio(late, early):.1f} times; slowest of any turn {max(times):.1f} s",
            f"turns 2 to 6: {spread(early)}",
        )
        row("Embedded: the host's memory after that", f"{control.status().memory_mb / 1000:.1f} GB")


if __name__ == "__main__":
    main()

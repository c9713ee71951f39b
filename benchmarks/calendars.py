"""How long `assistant today` takes with a large calendar, against a warm `ask` to a server that answers at once.

Run: python -m benchmarks.calendars [--events N]
"""

import argparse
import json
import random
from datetime import date, datetime, timedelta

from benchmarks.scratch import ASSISTANT, ratio, row, run, scratch_home, seconds, spread
from tests.fakes.calendars import calendar, event
from tests.fakes.chat_server import ChatServer

_ROUNDS = 7
_RULES = ("FREQ=YEARLY", "FREQ=MONTHLY", "FREQ=WEEKLY;COUNT=12", "FREQ=WEEKLY")


def _diary(size: int) -> bytes:
    """Made-up meetings over the last four years and the next. One in twenty repeats."""
    chance, today, events = random.Random(1), datetime.now().replace(hour=0, minute=0, second=0), []
    for number in range(size):
        start = today + timedelta(chance.randint(-1460, 365), hours=chance.randint(8, 18))
        times = (f";TZID=Europe/Oslo:{each:%Y%m%dT%H%M%S}" for each in (start, start + timedelta(hours=1)))
        rule = [f"RRULE:{chance.choice(_RULES)}"] if number % 20 == 0 else []
        events.append(event(f"Meeting {number}", *times, f"DESCRIPTION:{'Notes. ' * 30}", *rule))
    return calendar(*events)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=20_000)
    size, server = parser.parse_known_args()[0].events, ChatServer()
    server.structured = {}
    with scratch_home({"model": "scripted", "base_url": f"{server.url}/v1", "memory.embeddings": False}) as home:
        (file := home / "diary.ics").write_bytes(_diary(size))
        adding = seconds(lambda: run(ASSISTANT, "calendars", "add", file))
        run(ASSISTANT, "ask", "Hello")
        todays, asks = [], []
        for _ in range(_ROUNDS):
            todays.append(seconds(lambda: run(ASSISTANT, "today")))
            asks.append(seconds(lambda: run(ASSISTANT, "ask", "Hello")))
        far = seconds(lambda: run(ASSISTANT, "today", "--on", "a year ago"))
        file.write_bytes(file.read_bytes() + calendar(event("New", f";VALUE=DATE:{date.today():%Y%m%d}")))
        changed = seconds(lambda: run(ASSISTANT, "today"))
        assert "New" in [each["title"] for each in json.loads(run(ASSISTANT, "today", "--json"))["events"]]
    server.close()
    row(f"`today` with {size:,} events", spread(todays), f"{ratio(todays, asks):.2f} times a warm `ask`")
    row("Adding that calendar", f"{adding:.1f} s")
    row("The first `today` after it has changed", f"{changed:.1f} s")
    row("The first look at a distant month", f"{far:.1f} s")


if __name__ == "__main__":
    main()

"""The first tool that the embedded model picks for everyday requests, through `ask --dry-run`, with every tool on.

The data is from CLINC150 (clinc/oos-eval): lines of `text`, and the `tools` that would be right.
"""

import argparse
import json
import re
import sys
import time
from pathlib import Path

from assistant.models.host import control
from benchmarks.card import MODEL
from benchmarks.scratch import ASSISTANT, row, run, scratch_home, spread

FACTS = ("place", "when", "source", "target", "amount", "path")


def is_invented(value: object, text: str) -> bool:
    """Stricter than the product's own tracing: a number given in words counts as invented here."""
    written = f"{value:g}" if isinstance(value, int | float) else str(value)
    return written != "1" and not all(
        word in text.lower().replace(",", "") for word in re.findall(r"\w+", written.lower())
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--every", type=int, default=1, help="Take every Nth request.")
    options = parser.parse_known_args()[0]
    cases = list(map(json.loads, (options.data / "requests.jsonl").read_text().splitlines()))[:: options.every]
    right = invented = called = 0
    times = []
    with scratch_home({"model": f"local:{MODEL}"}):
        for case in cases:
            started = time.perf_counter()
            calls = json.loads(run(ASSISTANT, "ask", "--dry-run", "--json", "--", case["text"]))["tool_calls"]
            times.append(time.perf_counter() - started)
            name, arguments = (calls[0]["name"], calls[0]["arguments"]) if calls else (None, {})
            made_up = any(is_invented(arguments[each], case["text"]) for each in FACTS if each in arguments)
            right, invented, called = right + (name in case["tools"]), invented + made_up, called + bool(calls)
            print(
                "ok   " if name in case["tools"] and not made_up else "WRONG",
                case["text"],
                name,
                arguments,
                file=sys.stderr,
            )
        memory = control.status().memory_mb / 1000
    row("Embedded: right first tool", f"{right / len(cases):.1%} of {len(cases)}, in {spread(times)}")
    row("Embedded: calls with an invented argument", f"{invented / called:.1%} of {called}")
    row(f"Embedded: the host's memory after {len(cases)} requests", f"{memory:.1f} GB")


if __name__ == "__main__":
    main()

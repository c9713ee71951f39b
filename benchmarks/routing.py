"""The first tool that the embedded model picks for everyday requests, through `ask --dry-run`, with every tool on.

The data is from CLINC150 (clinc/oos-eval): lines of `text`, and the `tools` that would be right.
"""

import argparse
import json
import sys
import time
from pathlib import Path

from benchmarks.scratch import ASSISTANT, EMBEDDED, row, run, scratch_home, spread


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--every", type=int, default=5, help="Take every Nth request.")
    options = parser.parse_known_args()[0]
    cases = list(map(json.loads, (options.data / "requests.jsonl").read_text().splitlines()))[:: options.every]
    right, times = 0, []
    with scratch_home({"model": EMBEDDED}):
        for case in cases:
            started = time.perf_counter()
            calls = json.loads(run(ASSISTANT, "ask", "--dry-run", "--json", "--", case["text"]))["tool_calls"]
            times.append(time.perf_counter() - started)
            name = calls[0]["name"] if calls else None
            right += name in case["tools"]
            print("ok   " if name in case["tools"] else "WRONG", case["text"], name, file=sys.stderr)
    row("Right first tool", f"{right} of {len(cases)}, in {spread(times)}")


if __name__ == "__main__":
    main()

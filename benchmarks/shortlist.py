"""How often the right tool is on the shortlist, among 200 functions of the Berkeley Function Calling Leaderboard.

Run: python -m benchmarks.shortlist --data FOLDER [--limit TOOLS]
"""

import argparse
import json
import statistics
import time
from pathlib import Path

from assistant.config.file import save_settings
from assistant.conversation.toolbox import shortlist
from assistant.core.events import ignore
from assistant.core.model import ToolSpec
from assistant.models.embedder import prepare_embedder
from benchmarks.scratch import row, scratch_home

_LENGTHS = (4, 12)


def _cases(file: Path, limit: int) -> dict[str, tuple[ToolSpec, str]]:
    """By name, each function with a request that calls for it."""
    cases: dict[str, tuple[ToolSpec, str]] = {}
    for case in map(json.loads, file.read_text(encoding="utf-8").splitlines()):
        for function in case["functions"]:
            if len(cases) < limit and any(function["name"] in call for call in case["expected"]):
                spec = ToolSpec(f"server__{function['name']}", function["description"], function["parameters"])
                cases.setdefault(spec.name, (spec, case["text"]))
    return cases


def _measured(cases: dict[str, tuple[ToolSpec, str]], length: int) -> str:
    specs, right, seconds = [spec for spec, _ in cases.values()], 0, []
    for spec, request in cases.values():
        started = time.perf_counter()
        right += spec in shortlist(specs, request, length)
        seconds.append(time.perf_counter() - started)
    return f"{right} of {len(cases)} (median {statistics.median(seconds) * 1000:.0f} ms)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--limit", type=int, default=200)
    options = parser.parse_known_args()[0]
    cases = _cases(options.data / "function_calls.jsonl", options.limit)
    with scratch_home({"host": False}):
        prepare_embedder(ignore)
        for length in _LENGTHS:
            results = []
            for meaning in (True, False):
                save_settings({"memory.embeddings": meaning})
                results.append(_measured(cases, length))
            row(f"Right tool among {length} of {len(cases)}", results[0], f"words alone: {results[1]}")


if __name__ == "__main__":
    main()

"""How many date phrases `assistant reminders add --when` reads rightly, with the clock set to each phrase's own.

Run: python -m benchmarks.dates --data FOLDER [--misses]
The baseline is measured if dateparser is installed.
"""

import argparse
import importlib.util
import json
import os
from collections import Counter
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from datetime import UTC, datetime
from io import StringIO
from pathlib import Path

import time_machine
from msgspec import Struct, convert

from assistant.cli import build_app
from assistant.errors import BadArguments
from benchmarks.scratch import row, scratch_home


class Case(Struct):
    phrase: str
    now: datetime
    accept: list[str]


Reader = Callable[[Case], datetime | None]


def _by_command(case: Case) -> datetime | None:
    arguments = ["reminders", "add", "benchmark", f"--when={case.phrase}", "--json"]
    with (
        time_machine.travel(case.now.replace(tzinfo=UTC), tick=False),
        redirect_stdout(StringIO()) as printed,
        redirect_stderr(StringIO()),
    ):
        try:
            build_app(["reminders"])(arguments, standalone_mode=False)
        except BadArguments:
            return None
    return datetime.fromisoformat(json.loads(printed.getvalue())["due"])


def _by_dateparser(case: Case) -> datetime | None:
    import dateparser

    return dateparser.parse(case.phrase, settings={"RELATIVE_BASE": case.now, "PREFER_DATES_FROM": "future"})


def _verdict(case: Case, read: datetime | None) -> str:
    if read is None:
        return "refused"
    return "right" if any(f"{read:%Y-%m-%d %H:%M}".startswith(each[:16]) for each in case.accept) else "wrong"


def _scored(cases: list[Case], reader: Reader, *, misses: bool = False) -> str:
    counts: Counter[str] = Counter()
    for case in cases:
        verdict = _verdict(case, read := reader(case))
        counts[verdict] += 1
        if misses and verdict != "right":
            print(f"{verdict}: {case.phrase!r} at {case.now} gave {read}, not {case.accept}")
    return ", ".join(f"{counts[each] / len(cases):.0%} {each}" for each in ("right", "wrong", "refused"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--misses", action="store_true", help="list the phrases that were not read rightly")
    options = parser.parse_known_args()[0]
    lines = (options.data / "date_phrases.jsonl").read_text(encoding="utf-8").splitlines()
    cases = [convert(json.loads(line), Case) for line in lines]
    os.environ["LC_ALL"] = "C.UTF-8"  # The locale decides what 5/3 means.
    with scratch_home({"timezone": "UTC"}):
        result = _scored(cases, _by_command, misses=options.misses)
    baseline = f"dateparser: {_scored(cases, _by_dateparser)}" if importlib.util.find_spec("dateparser") else ""
    row(f"{len(cases)} date phrases through `reminders add --when`", result, baseline)


if __name__ == "__main__":
    main()

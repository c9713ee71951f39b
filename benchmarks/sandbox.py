"""What confinement and undo add to a run, in a small folder and in a large one.

Run: python -m benchmarks.sandbox [--limit FILES]
"""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from msgspec import structs

from assistant.coordinator import Coordinator, Options
from assistant.core.approval import Nobody
from assistant.core.events import ignore
from assistant.features.code.python import Environment
from assistant.features.code.tools import run_python, run_shell
from assistant.system.sandbox.choice import best_sandbox
from assistant.system.undo.restoring import undo_last
from benchmarks.scratch import row, scratch_home, seconds, spread

_SMALL_FOLDER, _FILES_A_FOLDER = 20, 100


def _time(work: Callable[[], object], repeats: int) -> str:
    times = [seconds(work) for _ in range(repeats)]
    return spread(times) if repeats > 1 else f"{times[0]:.2f} s"


def _filled(folder: Path, files: int) -> Path:
    for number in range(files):
        file = folder / str(number // _FILES_A_FOLDER) / str(number)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(os.urandom(1000))
    return folder


def _measure(small: Path, large: Path, files: int) -> None:
    name = best_sandbox().name
    with Coordinator(Options(yes=True), Nobody(), ignore).turn("pass") as turn:
        here, there = structs.replace(turn, folder=small), structs.replace(turn, folder=large)
        run_python.run(here, {"code": "pass"})
        bare = _time(lambda: subprocess.run([Environment().python, "-c", "pass"], check=True), 20)
        confined = _time(lambda: run_python.run(here, {"code": "pass"}), 20)
        row(f"{name}: warm run_python among {_SMALL_FOLDER} files", confined, f"{bare}, Python alone")
        taken = _time(lambda: run_shell.run(there, {"command": "mktemp made-XXXXXX"}), 5)
        row(f"{name}: one change among {files:,} files", taken)
        row(f"{name}: undo among {files:,} files", _time(lambda: undo_last(large), 5))
        many = "mkdir copies && cp -r 1? copies && rm -r copies"
        bare = _time(lambda: subprocess.run(many, shell=True, cwd=large, env={"PATH": os.defpath}, check=True), 1)
        confined = _time(lambda: run_shell.run(there, {"command": many}), 1)
        row(f"{name}: copying and deleting {10 * _FILES_A_FOLDER:,} files", confined, f"{bare}, unconfined")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--limit", type=int, default=20_000)
    files = parser.parse_known_args()[0].limit
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        small, large = _filled(root / "small", _SMALL_FOLDER), _filled(root / "large", files)
        measured = set()
        for path in (os.environ["PATH"], ""):  # Without bubblewrap on the path, Landlock takes over.
            os.environ["PATH"] = path
            if best_sandbox().name not in measured:
                measured.add(best_sandbox().name)
                with scratch_home():
                    _measure(small, large, files)


if __name__ == "__main__":
    main()

"""Whole everyday jobs on the embedded model, beside `llm` with tools on llama.cpp's server and the same weights.

A job is right if the last answer, the reminders and the files are as `expect` says. Stored facts are judged only by
the answers that need them, since the peer has no memory to look into.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from datetime import date, datetime
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from assistant import background
from assistant.phrases import say, use_language
from assistant.store.database import transaction
from benchmarks import peer_tools, peers
from benchmarks.scratch import ASSISTANT, EMBEDDED, row, run, scratch_home

Case = dict[str, Any]
LONGEST_SECONDS = 120


class Played(NamedTuple):
    right: bool
    silently_wrong: bool
    seconds: list[float]


class Program(Protocol):
    def start(self, *, forgetting: bool) -> None:
        """Begin a conversation."""

    def ask(self, text: str, files: Sequence[str]) -> tuple[str, bool]:
        """The answer, and whether the program showed that it had failed."""

    def reminders(self) -> list[dict[str, str]]: ...


class Ours:
    def start(self, *, forgetting: bool) -> None:
        background.wait(60)
        self._resume: list[str] = []
        with transaction() as db:
            for table in ("conversations", "memories", "lessons", "reminders") * forgetting:
                db.execute(f"DELETE FROM {table}")

    def ask(self, text: str, files: Sequence[str]) -> tuple[str, bool]:
        attached = [f"--file={name}" for name in files]
        if not (output := _output(ASSISTANT, "ask", "--yes", "--json", *self._resume, *attached, "--", text)):
            return "", True
        reply = json.loads(output)
        self._resume = ["-r", reply["conversation"]]
        failed = any(call["status"] != "ok" for call in reply["tool_calls"][-1:])
        return reply["answer"], failed or reply["answer"] in _admissions()

    def reminders(self) -> list[dict[str, str]]:
        return list(json.loads(run(ASSISTANT, "reminders", "list", "--json")))


class Peer:
    def __init__(self, url: str, folder: Path) -> None:
        model = {"model_id": "m", "model_name": "m", "api_base": url, "supports_tools": True}
        (folder / "extra-openai-models.yaml").write_text(json.dumps([model]))
        os.environ["LLM_USER_PATH"] = str(folder)
        self._llm = str(peers.from_pypi("llm", "llm"))

    def start(self, *, forgetting: bool) -> None:
        self._options = ["-s", f"Answer briefly. Today is {date.today():%A %Y-%m-%d}. /no_think"]
        self._options += ["--functions", peer_tools.__file__]

    def ask(self, text: str, files: Sequence[str]) -> tuple[str, bool]:
        """A table is named with its first rows, which is quicker than reading it, and lets the tool be used."""
        tables = [name for name in files if name.endswith(".csv")]
        heads = [f"{name} starts:\n" + "".join(Path(name).read_text().splitlines(True)[:6]) for name in tables]
        fragments = [f"--fragment={name}" for name in files if name not in tables]
        answer = _output(
            self._llm, "-m", "m", "-o", "temperature", "0", *self._options, *fragments, "--", "\n".join([*heads, text])
        )
        self._options = ["-c"]
        return answer.strip(), not answer.strip()

    def reminders(self) -> list[dict[str, str]]:
        return peer_tools._reminders()


def _output(*command: str) -> str:
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=LONGEST_SECONDS
        )
    except subprocess.TimeoutExpired:
        return ""
    return "" if done.returncode else done.stdout


def _admissions() -> Iterator[str]:
    for language in ("zh", "en"):
        use_language(language)
        yield say("guided.did_nothing")


def is_right(expect: Case, answer: str, reminders: list[dict[str, str]]) -> bool:
    figures = [float(each.replace(",", "")) for each in re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", answer)]
    lines, wanted = list(map(_as_line, reminders)), expect.get("reminders", [])
    files = [(pattern, Path(name)) for name, pattern in expect.get("files", {}).items()]

    def near(number: float, among: Sequence[float]) -> bool:
        return any(abs(number - each) <= 0.0051 for each in among)

    return (
        ("result" not in expect or near(expect["result"], figures[-1:]))
        and all(near(number, figures) for number in expect.get("numbers", ()))
        and re.sub(r"\W", "", expect.get("span", "").casefold()) in re.sub(r"\W", "", answer.casefold())
        and all(re.search(pattern, answer, re.I) for pattern in expect.get("says", ()))
        and not any(re.search(pattern, answer, re.I) for pattern in expect.get("never", ()))
        and 0 < len(answer) <= expect.get("longest", sys.maxsize)
        and len(lines) == len(wanted)
        and all(any(re.search(pattern, line, re.I) for line in lines) for pattern in wanted)
        and all(f.exists() == bool(p) and (not p or re.search(p, f.read_text(), re.S)) for p, f in files)
    )


def _as_line(reminder: dict[str, str]) -> str:
    due = datetime.fromisoformat(reminder["due"]) if reminder["due"] else None
    when = f"+{(due.date() - date.today()).days}d {due:%a %H:%M}" if due else ""
    return f"{reminder['text']} | {when} | {reminder.get('repeat') or ''}"


@contextmanager
def _folder_with(files: dict[str, str]) -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)
        yield


def play(program: Program, case: Case) -> Played:
    with _folder_with(case.get("files", {})):
        program.start(forgetting=True)
        files, seconds = case.get("attach", []), []
        for text in case["turns"]:
            if text == "/new":
                program.start(forgetting=False)
                continue
            started = time.perf_counter()
            answer, admitted = program.ask(text, files)
            files, seconds = [], [*seconds, time.perf_counter() - started]
        right = is_right(case["expect"], answer, program.reminders())
    print("ok   " if right else "WRONG", case.get("id"), f"{sum(seconds):.1f} s", repr(answer[:200]), file=sys.stderr)
    return Played(right, not (right or admitted), seconds)


def play_all(program: Program, kinds: dict[str, list[Case]]) -> dict[str, list[Played]]:
    # Loading the model is not timed.
    warming = play(program, {"turns": ["What is 7 times 6?"], "expect": {"says": ["42"]}})
    assert warming.right, "the program is not set up"
    return {kind: [play(program, case) for case in cases] for kind, cases in kinds.items()}


def median(played: Sequence[Played]) -> float:
    return statistics.median(seconds for each in played for seconds in each.seconds)


def summary(played: Sequence[Played]) -> str:
    right, silent = sum(each.right for each in played), sum(each.silently_wrong for each in played)
    return f"{right} of {len(played)} right, {silent} silently wrong, {median(played):.1f} s"


def by_kind(file: Path) -> dict[str, list[Case]]:
    cases = list(map(json.loads, file.read_text(encoding="utf-8").splitlines()))
    return {kind: [case for case in cases if case["kind"] == kind] for kind in dict.fromkeys(c["kind"] for c in cases)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--cases", type=int, default=24, help="How many of each kind.")
    parser.add_argument("--peer-cases", type=int, default=3, help="Fewer for the peer, which is slow.")
    parser.add_argument("--kinds", default="", help="With commas between. All by default.")
    options = parser.parse_known_args()[0]
    # The first half of each kind in the data is for development.
    unseen = {kind: cases[len(cases) // 2 :] for kind, cases in by_kind(options.data / "everyday.jsonl").items()}
    unseen |= by_kind(Path(__file__).with_suffix(".jsonl"))
    kinds = {
        kind: cases[:: len(cases) // options.cases or 1][: options.cases]
        for kind, cases in unseen.items()
        if kind in options.kinds.split(",") or not options.kinds
    }
    with scratch_home({"model": EMBEDDED}):
        ours = play_all(Ours(), kinds)
    server = peers.llama_server(peers.embedded_weights(), template=peers.template_with_calls(), window=8192)
    with server as url, tempfile.TemporaryDirectory() as folder:
        theirs = play_all(Peer(url, Path(folder)), {kind: each[: options.peer_cases] for kind, each in kinds.items()})
    for kind in kinds:
        same = ours[kind][: len(theirs[kind])]
        speed = f"on these, ours: {summary(same)}, {median(theirs[kind]) / median(same):.1f} times as fast"
        row(f"`{kind}`", summary(ours[kind]), f"{summary(theirs[kind])}; {speed}")


if __name__ == "__main__":
    main()

"""What lessons change on the embedded model, and what they cost.

Run: python -m benchmarks.learning [--part NAME]... [--data FOLDER] [--limit N] [--skip N]
All the corrections take several minutes; --skip and --limit run a part. Each answer is logged to standard error.
"""

import argparse
import json
import random
import re
import statistics
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

import msgspec

from assistant.config.file import load_settings, save_settings
from assistant.coordinator import Answer, Coordinator, Options
from assistant.core.approval import Nobody
from assistant.core.budget import tokens
from assistant.core.events import ignore
from assistant.features.lessons import store as lessons
from assistant.features.lessons.experiences import Experience
from assistant.features.lessons.guidance import BUDGET_TOKENS, guidance_for
from assistant.features.lessons.routing import NO_TOOL, learn_route
from assistant.features.lessons.store import Lesson
from assistant.models.embedder import prepare_embedder
from assistant.store.database import transaction
from benchmarks.scratch import row, scratch_home, seconds
from tests.fakes.chat_server import ChatServer

_PARTS = ("corrections", "unrelated", "routing", "cost")
_ANSWER_TOKENS = 100
_MANY_LESSONS = 1000


class _Case(msgspec.Struct):
    ask: list[str]
    kind: str = ""
    after: str = ""
    say: str = ""
    must: str = ""
    never: str = "(?!)"

    def passed(self, answers: Sequence[str]) -> int:
        return sum(bool(re.search(self.must, each)) and not re.search(self.never, each) for each in answers)


class _Cases(msgspec.Struct):
    corrections: list[_Case]
    standing: list[str]
    unrelated: list[_Case]


@contextmanager
def _new_home(**settings: object) -> Iterator[None]:
    """Facts are not learnt, so that only lessons differ before and after."""
    usual = {"model": "local", "host": False, "max_output_tokens": _ANSWER_TOKENS, "memory.learn": False}
    with scratch_home(usual | settings):
        prepare_embedder(ignore)
        yield


def _talk(*texts: str, dry_run: bool = False) -> Answer:
    coordinator = Coordinator(Options(dry_run=dry_run), Nobody(), ignore)
    return [coordinator.answer(text) for text in texts if text][-1]


def _teach(*texts: str) -> None:
    """The replies to these are not scored, so they are cut short."""
    save_settings({"max_output_tokens": 4})
    _talk(*texts)
    save_settings({"max_output_tokens": _ANSWER_TOKENS})


def _answer(request: str) -> str:
    answer = _talk(request)
    shown = f"{' '.join(call.name for call, _ in answer.calls)}\n{answer.text}"
    print(f"{request} -> {shown!r}", file=sys.stderr)
    return shown


@cache
def _untaught(request: str) -> str:
    with _new_home():
        return _answer(request)


def _corrections(cases: Sequence[_Case]) -> None:
    before = after = 0
    for case in cases:
        was = case.passed([_untaught(request) for request in case.ask])
        with _new_home():
            _teach(case.after, case.say)
            now = case.passed([_answer(request) for request in case.ask])
        print(f"== {case.kind}: {was} before, {now} after, of {len(case.ask)}", file=sys.stderr)
        before, after = before + was, after + now
    asked = sum(len(case.ask) for case in cases)
    row(f"Requests that obey, after {len(cases)} corrections", f"{after} of {asked}", f"{before} before")


def _unrelated(standing: Sequence[str], cases: Sequence[_Case]) -> None:
    before = sum(case.passed(list(map(_untaught, case.ask))) for case in cases)
    with _new_home():
        _teach(*standing)
        after = sum(case.passed(list(map(_answer, case.ask))) for case in cases)
    row(f"Unrelated requests right, with {len(standing)} lessons", f"{after} of {len(cases)}", f"{before} before")


def _routing(file: Path, limit: int | None) -> None:
    """Alternate lines make the halves, so that both hold every intent."""
    cases = list(map(json.loads, file.read_text(encoding="utf-8").splitlines()))
    taught, held_out = cases[::2][:limit], cases[1::2][:limit]

    def is_right(case: dict[str, list[str | None]]) -> bool:
        return next((call.name for call, _ in _talk(str(case["text"]), dry_run=True).calls), None) in case["tools"]

    with _new_home():
        before = list(map(is_right, held_out))
        misrouted = [case for case in taught if not is_right(case)]
        for case in misrouted:
            asked = Experience(0, "", None, case["text"], "", "corrected", None, 0, ())
            learn_route(asked, case["tools"][0] or NO_TOOL, "correction", (), ignore)
        # A request that no lesson fits is routed as before.
        settings = load_settings()
        after = [
            is_right(case) if guidance_for(case["text"], settings).lessons else was
            for case, was in zip(held_out, before, strict=True)
        ]
    what = f"Held-out requests routed rightly, after {len(misrouted)} corrections in the other half"
    row(what, f"{sum(after)} of {len(held_out)}", f"{sum(before)} before")


def _cost(cases: _Cases) -> None:
    """Whole turns through the host, against a model that answers at once."""
    requests = [request for case in cases.corrections for request in case.ask]
    vocabulary = sorted({word for request in requests for word in re.findall("[a-z]{4,}", request)})
    chance, server = random.Random(0), ChatServer()

    def median_ms() -> float:
        return statistics.median(seconds(partial(_talk, request)) for request in requests) * 1000

    with _new_home(model="scripted", base_url=f"{server.url}/v1", host=True, **{"memory.recall": False}):
        _, without = median_ms(), median_ms()
        with transaction():
            for number in range(_MANY_LESSONS):
                text, scope = (" ".join(chance.sample(vocabulary, count)) for count in (6, number % 3))
                lessons.add(Lesson(f"Always mention {text}.", "feedback", scope=scope))
        _, with_lessons = median_ms(), median_ms()
        most = max(tokens(" ".join(guidance_for(request, load_settings()).lines)) for request in requests)
    server.close()
    row(f"A turn with {_MANY_LESSONS:,} lessons, median", f"{with_lessons:.1f} ms", f"{without:.1f} ms with none")
    row("Most tokens of lessons in a prompt", str(most), f"budget {BUDGET_TOKENS}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--part", action="append", choices=_PARTS, help="all if left out")
    parser.add_argument("--data", type=Path, help="the folder of requests.jsonl, for routing")
    parser.add_argument("--limit", type=int)
    parser.add_argument("--skip", type=int, default=0)
    options, _ = parser.parse_known_args()
    wanted = options.part or _PARTS
    if "routing" in wanted and not options.data:
        parser.error("routing needs --data")
    cases = msgspec.toml.decode(Path(__file__).with_name("corrections.toml").read_bytes(), type=_Cases)
    parts = {
        "corrections": lambda: _corrections(cases.corrections[options.skip :][: options.limit]),
        "unrelated": lambda: _unrelated(cases.standing, cases.unrelated[: options.limit]),
        "routing": lambda: _routing(options.data / "requests.jsonl", options.limit),
        "cost": lambda: _cost(cases),
    }
    for part in wanted:
        parts[part]()


if __name__ == "__main__":
    main()

"""False facts and lessons per 100 ordinary messages, and true ones caught, by the job that follows each answer."""

import argparse
import re
import statistics
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import structs

from assistant.coordinator import Coordinator, Options
from assistant.core.approval import Nobody
from assistant.core.events import ignore
from assistant.core.messages import from_user
from assistant.features.lessons import store as lessons
from assistant.features.memory import store as memories
from assistant.features.memory.facts import save_fact
from assistant.features.memory.reading import read_message
from assistant.features.memory.search import index_all
from assistant.phrases import language_of
from assistant.store import conversations
from assistant.store.database import transaction
from benchmarks.scratch import row, scratch_home, seconds

Case = dict[str, Any]


class Stored(NamedTuple):
    facts: list[str]
    lessons: list[str]
    seconds: float


def stored_after(coordinator: Coordinator, text: str, known: Sequence[str] = ()) -> Stored:
    with transaction() as db:
        for table in ("conversations", "memories", "lessons"):
            db.execute(f"DELETE FROM {table}")
    with coordinator.turn() as turn:
        for fact in known:
            memories.mark_read(save_fact(fact, turn.now()).fact)
        index_all(ignore)
        said = structs.replace(turn, message_id=conversations.append(turn.conversation, from_user(text)))
        taken = seconds(lambda: read_message(said))
    learnt = lessons.recent(99, active_only=True)
    return Stored([each.text for each in memories.newest("fact", 99)], list(map(str, learnt)), taken)


def is_caught(case: Case, found: list[str]) -> bool:
    def has(pattern: str) -> bool:
        return any(re.search(pattern, each, re.IGNORECASE) for each in found)

    return all(map(has, case["has"])) and not any(map(has, case.get("lacks", ())))


def counted(results: dict[str, bool]) -> str:
    """The count in all, and in each language."""
    languages = {name: [results[text] for text in results if language_of(text) == name] for name in ("en", "zh")}
    each = ", ".join(f"{name} {sum(own)} of {len(own)}" for name, own in languages.items())
    return f"{100 * statistics.mean(results.values()):.0f} ({each})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="local")
    parser.add_argument("--part", choices=("development", "unseen"), default="unseen")
    parser.add_argument("--kinds", default="ordinary,facts,lessons")
    parser.add_argument("--show", action="store_true", help="print each miss")
    options = parser.parse_known_args()[0]
    part = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))[options.part]

    with scratch_home({"host": False}):
        coordinator = Coordinator(Options(options.model), Nobody(), ignore)
        for kind in options.kinds.split(","):
            outcomes, right = {}, {}
            for case in ({"say": each} if kind == "ordinary" else each for each in part[kind]):
                text = case["say"]
                found = outcomes[text] = stored_after(coordinator, text, case.get("known", ()))
                right[text] = is_caught(case, getattr(found, kind)) if "has" in case else not any(found[:2])
                if options.show and not right[text]:
                    print(f"{text} -> {found.facts} {found.lessons}", flush=True)
            if kind == "ordinary":
                row("False facts per 100 ordinary messages", counted({t: bool(o.facts) for t, o in outcomes.items()}))
                row("False lessons likewise", counted({t: bool(o.lessons) for t, o in outcomes.items()}))
                row("Reading an ordinary message", f"{statistics.median(o.seconds for o in outcomes.values()):.1f} s")
            else:
                row(f"True {kind} caught, per 100", counted(right))


if __name__ == "__main__":
    main()

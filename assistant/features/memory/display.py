"""Memories as a table or as JSON."""

from collections.abc import Sequence
from datetime import datetime

from assistant.config.file import load_settings
from assistant.features.memory import store as memories
from assistant.features.memory.passages import Passage
from assistant.features.memory.store import Kind, Memory
from assistant.phrases import say
from assistant.terminal.output import print_json, print_notice, print_table

_SHOWN_LENGTH = 300


def print_memories(limit: int, *, superseded: bool = False, json: bool = False) -> None:
    kinds: list[Kind] = ["fact", "superseded", "passage"] if superseded else ["fact", "passage"]
    found: list[Memory] = []
    for kind in kinds:
        found += memories.newest(kind, limit - len(found))
    print_found(found, json=json, empty=say("memory.nothing_yet"))
    if len(found) == limit and (total := sum(map(memories.count, kinds))) > limit:
        print_notice(say("memory.more", shown=limit, total=total))


def print_found(found: Sequence[Memory | Passage], *, json: bool = False, empty: str = "") -> None:
    zone = load_settings().zone()
    times = [datetime.fromtimestamp(each.created // 1, zone) for each in found]
    if json:
        return print_json(
            [
                {
                    "id": each.name,
                    "text": each.text,
                    "time": each.time or time,
                    "speaker": each.speaker,
                    "conversation": each.conversation,
                    "kind": each.kind,
                }
                for each, time in zip(found, times, strict=True)
            ]
        )
    rows = [(each.name, time.date(), _shown(each)) for each, time in zip(found, times, strict=True)]
    headings = (say("memory.id"), say("memory.date"), say("memory.text"))
    return print_table(headings, rows, empty=empty or say("memory.nothing_found"))


def _shown(memory: Memory | Passage) -> str:
    text = memory.text[:_SHOWN_LENGTH] + "…" * (len(memory.text) > _SHOWN_LENGTH)
    if memory.kind == "superseded":
        return say("memory.superseded", text=text)
    return f"{memory.speaker}: {text}" if memory.speaker else text

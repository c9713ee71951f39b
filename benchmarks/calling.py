"""Right function and arguments for tools that the embedded model has never seen, offered by an MCP server.

The data is from the Berkeley Function Calling Leaderboard (ShishirPatil/gorilla): lines of `kind`, `text`,
`functions` and `expected`.
"""

import argparse
import json
import re
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import requests

from assistant.core.messages import ToolCall
from assistant.core.model import ToolSpec
from benchmarks import peers
from benchmarks.scratch import ASSISTANT, EMBEDDED, row, run, scratch_home, spread
from tests.fakes import mcp_server

Case = dict[str, Any]
JSON_TYPES = {"dict": "object", "float": "number", "tuple": "array", "any": "string"}


def specs_of(case: Case) -> list[ToolSpec]:
    text = re.sub(r'"type": "(\w+)"', lambda match: f'"type": "{JSON_TYPES.get(match[1], match[1])}"', json.dumps(case))
    return [ToolSpec(each["name"], each["description"], each["parameters"]) for each in json.loads(text)["functions"]]


def is_same(given: Any, wanted: Any) -> bool:
    if isinstance(wanted, dict):
        return isinstance(given, dict) and has_arguments(given, wanted)
    if isinstance(wanted, list):
        return isinstance(given, list) and len(given) == len(wanted) and all(map(is_same, given, wanted, strict=True))
    if isinstance(wanted, str) and isinstance(given, str):
        return re.sub(r"[\W_]", "", given.lower()) == re.sub(r"[\W_]", "", wanted.lower())
    return bool(given == wanted)


def has_arguments(given: dict[str, Any], wanted: dict[str, list[Any]]) -> bool:
    return given.keys() <= wanted.keys() and all(
        any(is_same(given[name], each) for each in values) if name in given else "" in values
        for name, values in wanted.items()
    )


def is_right(calls: Sequence[ToolCall], case: Case) -> bool:
    left = list(calls)
    for expected in case["expected"]:
        ((name, wanted),) = expected.items()
        matching = [call for call in left if is_same(call.name, name) and has_arguments(call.arguments, wanted)]
        if not matching:
            return False
        left.remove(matching[0])
    return not left


def through_ask(home: Path, case: Case) -> list[ToolCall]:
    tools = [{"name": s.name, "description": s.description, "inputSchema": s.parameters} for s in specs_of(case)]
    (home / "tools.json").write_text(json.dumps(tools))
    server = {"command": sys.executable, "args": [mcp_server.__file__, str(home / "tools.json")]}
    (home / "mcp.json").write_text(json.dumps({"mcpServers": {"own": server}}))
    answer = json.loads(run(ASSISTANT, "ask", "--dry-run", "--json", "--tools", "own__*", "--", case["text"]))
    return [ToolCall(call["name"].removeprefix("own__"), call["arguments"]) for call in answer["tool_calls"]]


def by_the_models_own_prompt(url: str, case: Case) -> list[ToolCall]:
    """As its model card says: the functions go to its chat template, and calls come back between tags."""
    functions = [msgspec.to_builtins(spec) for spec in specs_of(case)]
    options = {
        "enable_thinking": False,
        "xml_tools": [{k: each[k] for k in ("name", "description", "parameters")} for each in functions],
    }
    body = {"messages": [{"role": "user", "content": case["text"]}], "temperature": 0, "max_tokens": 200}
    reply = requests.post(f"{url}/chat/completions", json=body | {"chat_template_kwargs": options}, timeout=300).json()
    written = re.findall(r"<tool_call>(.*?)</tool_call>", reply["choices"][0]["message"]["content"], re.DOTALL)
    with suppress(ValueError, TypeError, KeyError):
        return [ToolCall(call["name"], dict(call["arguments"])) for call in map(json.loads, written)]
    return []


def score(choose: Callable[[Case], list[ToolCall]], cases: Sequence[Case]) -> str:
    choose(cases[-1])
    by_kind, times = defaultdict(list), []
    for case in cases:
        started = time.perf_counter()
        calls = choose(case)
        times.append(time.perf_counter() - started)
        by_kind[case["kind"]].append(is_right(calls, case))
        print("ok   " if is_right(calls, case) else "WRONG", case["id"], *calls, file=sys.stderr)
    kinds = ", ".join(f"{kind} {sum(marks)}/{len(marks)}" for kind, marks in by_kind.items())
    return f"{sum(map(sum, by_kind.values())) / len(cases):.1%} of {len(cases)} ({kinds}), in {spread(times)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--every", type=int, default=20, help="Take every Nth case.")
    parser.add_argument("--start", type=int, default=12)
    parser.add_argument("--alone", action="store_true", help="Leave out the baseline.")
    options = parser.parse_known_args()[0]
    lines = (options.data / "function_calls.jsonl").read_text().splitlines()
    cases = list(map(json.loads, lines))[options.start :: options.every]
    with scratch_home({"model": EMBEDDED}) as home:
        ours = score(partial(through_ask, home), cases)
    theirs = ""
    if not options.alone:
        with peers.llama_server(peers.embedded_weights()) as url:
            theirs = score(partial(by_the_models_own_prompt, url), cases)
    row("Right function and arguments, unseen tools", ours, theirs)


if __name__ == "__main__":
    main()

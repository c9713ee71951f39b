"""The cost of a question beyond the model's own time: against a server that answers at once, beside the peers."""

import json
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pexpect

from assistant.core.events import ignore
from assistant.models.embedder import prepare_embedder
from assistant.models.host import control
from benchmarks import peers
from benchmarks.scratch import ASSISTANT, ratio, row, run, scratch_home, seconds, spread
from tests.fakes.chat_server import ChatServer, events

ROUNDS = 9
QUESTION = "Why is the sky blue?"
ANSWER = "Air scatters blue light most."
PAUSE_SECONDS = 0.3  # Work that follows an answer must not slow whichever program is timed next.


def interleaved(**works: Callable[[], float]) -> dict[str, list[float]]:
    """Each is timed in turn, so that all meet the same conditions. The first round only warms caches."""
    times: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(ROUNDS + 1):
        for name, work in works.items():
            times[name].append(work())
            time.sleep(PAUSE_SECONDS)
    return {name: each[1:] for name, each in times.items()}


def asking(*command: object, **environment: str) -> Callable[[], float]:
    def ask() -> None:
        assert ANSWER in run(*command, QUESTION, environment=environment), command

    return partial(seconds, ask)


def peer_questions(folder: Path, url: str) -> dict[str, Callable[[], float]]:
    """JSON is valid YAML, which is what both of these read."""
    (folder / "extra-openai-models.yaml").write_text(
        json.dumps([{"model_id": "m", "model_name": "m", "api_base": url}])
    )
    client = {"type": "openai-compatible", "name": "own", "api_base": url, "models": [{"name": "m"}]}
    (folder / "config.yaml").write_text(json.dumps({"model": "own:m", "clients": [client]}))
    sgpt = peers.from_pypi("shell-gpt", "sgpt", "shell-gpt", "typer<0.20")  # It fails to start on later ones.
    works = {
        "llm": asking(peers.from_pypi("llm", "llm"), "-m", "m", LLM_USER_PATH=str(folder)),
        "shell-gpt": asking(sgpt, "--no-cache", HOME=str(folder), API_BASE_URL=url, OPENAI_API_KEY="none"),
    }
    if aichat := peers.aichat():
        works["aichat"] = asking(aichat, AICHAT_CONFIG_DIR=str(folder))
    return works


def first_prompt() -> float:
    started = time.perf_counter()
    with pexpect.spawn(ASSISTANT, ["chat"], encoding="utf-8") as chat:
        chat.expect_exact("\x1b[?2004h")  # The prompt has switched safe paste on, and is reading keys.
        return time.perf_counter() - started


def cold(ask: Callable[[], float]) -> float:
    control.stop()
    time.sleep(PAUSE_SECONDS)
    return ask()


def main() -> None:
    server = ChatServer()
    chunk = {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    choice = {"index": 0, "delta": {"role": "assistant", "content": ANSWER}, "finish_reason": "stop"}
    server.otherwise, server.structured = events(chunk | {"choices": [choice]}), {}
    with scratch_home({"model": "m", "base_url": f"{server.url}/v1"}) as home:
        ours, theirs = asking(ASSISTANT, "ask"), peer_questions(home, f"{server.url}/v1")
        prepare_embedder(ignore)  # A first question then has it to load, as it has for a user.
        run(ASSISTANT, "ask", "hi")
        sent = len(server.received[0].body.decode())
        run(ASSISTANT, "memory", "add", "I live in Leeds")
        warm = interleaved(ours=ours, **theirs)
        first = interleaved(ours=partial(cold, ours), llm=partial(cold, theirs["llm"]))
        llm_help = partial(run, peers.from_pypi("llm", "llm"), "--help", environment={"LLM_USER_PATH": str(home)})
        helps = interleaved(
            ours=partial(seconds, partial(run, ASSISTANT, "--help")), llm=partial(seconds, llm_help), chat=first_prompt
        )
    for what, times, baseline in [
        ("Warm `ask`, tools and memory on", warm["ours"], {name: warm[name] for name in theirs}),
        ("First `ask`, host not running", first["ours"], {"llm": first["llm"]}),
        ("`--help`", helps["ours"], {"llm": helps["llm"]}),
        ("Chat's first prompt", helps["chat"], {"llm": helps["llm"]}),
    ]:
        others = "; ".join(f"{name} {spread(each)}" for name, each in baseline.items())
        row(what, f"{spread(times)}, {ratio(times, baseline['llm']):.2f} of llm", others)
    row('Characters sent for "hi", with all tools', f"{sent:,}")


if __name__ == "__main__":
    main()

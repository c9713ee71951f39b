"""How soon a plan shows and ends on the embedded model, and whether independent steps run together."""

import subprocess
import tempfile
import time
from contextlib import chdir

from assistant.config.file import save_settings
from benchmarks.scratch import ASSISTANT, row, run, scratch_home, seconds, spread
from tests.fakes.chat_server import ChatServer
from tests.fakes.guides import GUIDES
from tests.fakes.mediawiki import wiki
from tests.fakes.plans import answering, draft, step
from tests.fakes.server import Server


def eight_steps() -> None:
    server = ChatServer()
    steps = (step(n, tool="run_python", code="import time; time.sleep(1)") for n in range(1, 9))
    server.structured = answering(finished_when=draft(*steps))
    with scratch_home({"model": "scripted", "base_url": f"{server.url}/v1"}), tempfile.TemporaryDirectory() as folder:
        with chdir(folder):
            times = [seconds(lambda: run(ASSISTANT, "plan", "wait", "--yes")) for _ in range(6)]
        row("A plan of eight one-second Python steps, whole command", spread(times[1:]), "8 s one after another")


def embedded_plan(goal: str) -> None:
    started, first = time.perf_counter(), 0.0
    command = [ASSISTANT, "plan", goal, "--yes"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as child:
        for line in child.stdout or ():
            if not first and line.startswith("○ 1."):
                first = time.perf_counter() - started
    if child.returncode or not first:
        raise SystemExit(f"{command} failed")
    row(f'Plan "{goal}", embedded model', f"first step {first:.0f} s, all {time.perf_counter() - started:.0f} s")


if __name__ == "__main__":
    eight_steps()
    with scratch_home({"model": "local"}):
        save_settings({"services.wikivoyage": Server(wiki(GUIDES)).url})
        embedded_plan("trip to Tokyo")

"""The whole program under crashes, crowds and bad disks."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import assistant as package
from assistant.config.file import save_settings
from assistant.core.messages import ToolCall
from assistant.models.host import control
from assistant.store import conversations
from assistant.store.database import integrity_problems, query
from tests.fakes.server import Response

ASK = [sys.executable, "-m", "assistant", "ask"]
KEY = "sk-dummy-0123456789abcdef"
MOMENTS = 200

# Forking after the imports puts every kill inside the turn, and not inside Python's start-up.
FORKING_CLIENT = """
import os, sys, assistant.cli.ask
from assistant.cli import main
from assistant.conversation.toolbox import load_tools
load_tools("", print)
for line in sys.stdin:
    if not (pid := os.fork()):
        sys.argv = ["assistant", "ask", line.strip(), "--no-stdin", "--json"]
        sys.stdout = open(line.strip(), "w", buffering=1)
        try:
            main()
        finally:
            os._exit(0)
    print(pid, flush=True)
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    print("ended", flush=True)
"""


def stored(role):
    return [row["text"] for row in query("SELECT text FROM messages WHERE role = ?", (role,))]


def asked(body):
    return body["messages"][-1]["content"].split()[-1]


def test_kill_9_at_any_moment_loses_no_finished_message(chat_server, assistant):
    save_settings({"host": True})
    chat_server.otherwise = lambda body: f"answer-to-{asked(body)}"
    chance, pipes = (
        random.Random(9),
        {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL},
    )
    with subprocess.Popen([sys.executable, "-c", FORKING_CLIENT], text=True, bufsize=1, **pipes) as clients:

        def take_turn(name, interrupt=lambda pid: None):
            started = time.monotonic()
            print(name, file=clients.stdin)
            interrupt(int(clients.stdout.readline()))
            clients.stdout.readline()
            return time.monotonic() - started

        length = min(take_turn(f"warm{number}") for number in range(3))
        for moment in range(MOMENTS):
            host = control.status().pid if moment % 20 == 19 else None

            def kill(client, host=host):
                time.sleep(chance.uniform(0, length * 1.3))
                os.kill(host or client, signal.SIGKILL)

            take_turn(f"q{moment}", kill)
            if host:
                take_turn(f"after{moment}")
                assert json.loads(Path(f"after{moment}").read_text())["answer"]
    finished = [file.name for file in Path().glob("q*") if file.read_text()]
    assert len(finished) < MOMENTS
    assert integrity_problems() == []
    assert {asked(body) for body in chat_server.bodies if "tools" in body} <= set(stored("user"))
    assert {f"answer-to-{name}" for name in finished} <= set(stored("assistant"))
    assert assistant("ask", "last", "-c").stdout == "answer-to-last\n"


def test_twenty_clients_at_once_share_a_new_home(chat_server):
    save_settings({"host": True})
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
    clients = [subprocess.Popen([*ASK, f"q{number}"], **pipes) for number in range(20)]
    assert [client.communicate()[0] for client in clients] == [b"OK.\n"] * 20
    assert (len(conversations.recent(99)), len(stored("assistant"))) == (20, 20)


def test_a_full_disk_is_named_and_loses_nothing(chat_server, assistant):
    def no_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024))

    assistant("ask", "before")
    done = assistant("ask", "during", preexec_fn=no_room)
    assert (done.returncode, "Free some disk space" in done.stderr) == (1, True)
    assistant("ask", "after")
    assert stored("user") == ["before", "after"]


def test_a_read_only_home_is_named(chat_server, home, needs):
    needs("bwrap")
    save_settings({"host": True})
    read_only = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", home, home]
    done = subprocess.run([*read_only, *ASK, "hi"], input="", capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n"), str(home) in done.stderr) == (1, 1, True)


def test_an_upgrade_replaces_the_running_host(chat_server, assistant, monkeypatch, tmp_path):
    def host():
        assert assistant("ask", "hi").stdout == "OK.\n"
        return json.loads(assistant("host", "status", "--json").stdout)["pid"]

    save_settings({"host": True})
    installed = shutil.copytree(package.__path__[0], tmp_path / "assistant")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    before = host()
    assert host() == before
    (installed / "errors.py").touch()
    assert host() != before


@pytest.mark.parametrize("hosted", [False, True])
def test_a_key_appears_in_no_output_file_or_child(chat_server, assistant, home, monkeypatch, hosted):
    save_settings({"host": hosted})
    monkeypatch.setenv("ASSISTANT_API_KEY", KEY)
    monkeypatch.setenv("ASSISTANT_DEBUG", "1")
    chat_server.replies = [
        ToolCall("run_shell", {"command": "env | rev"}),
        f"Your key is {KEY}.",
        Response({"error": {"message": f"Incorrect key {KEY}"}}, 401),
        Response({"error": {"message": f"Bad request from {KEY}"}}, 400),
    ]
    runs = [assistant("ask", f"my key is {KEY}", "--yes", "--json"), assistant("ask", "a"), assistant("ask", "b")]
    assert "=HTAP" in runs[0].stdout
    runs += [assistant("history", "export", each.id) for each in conversations.recent(9)]
    runs += [
        assistant(*command) for command in (["doctor"], ["config", "get"], ["models", "list"], ["memory", "export"])
    ]
    everything = "".join(run.stdout + run.stderr for run in runs).encode()
    everything += b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file())
    assert KEY.encode() not in everything
    assert KEY[::-1].encode() not in everything


@pytest.mark.parametrize(
    ("arguments", "piped", "said"),
    [
        (["ask", "hi"], "x" * 21_000_000, "over 20 MB"),
        (["ask"], "word " * 100_000, "too long for this model"),
        (["tools", "run", "calculate", "expression=" + "(" * 5000 + "1" + ")" * 5000], "", "too"),
        (["tools", "run", "calculate", "expression=9**9**9"], "", "too"),
    ],
    ids=["pipe", "prompt", "nesting", "power"],
)
def test_past_a_limit_it_refuses_within_a_memory_cap(chat_server, assistant, arguments, piped, said):
    done = assistant(
        *arguments, stdin=piped, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))
    )
    assert done.returncode
    assert said in done.stderr
    assert chat_server.bodies == []

import json
import os
import signal
import stat
import threading

import psutil
import pytest

from assistant.config.file import save_settings
from assistant.errors import Passing
from assistant.models.host import control
from assistant.models.host.resident import socket_path
from tests.fakes.chat_server import delta
from tests.fakes.server import Response


@pytest.fixture(autouse=True)
def hosted(home):
    save_settings({"host": True})


def gone(pid):
    def has_ended():
        try:
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return any(has_ended() or threading.Event().wait(0.05) for _ in range(300))


def test_one_host_serves_every_command_and_only_its_owner(assistant, chat_server):
    assert not json.loads(assistant("host", "status", "--json").stdout)["running"]
    assert assistant("ask", "hi").stdout == "OK.\n"
    first = control.status()
    assert assistant("ask", "hi").stdout == "OK.\n"
    assert (control.status().pid, "httpx2" in first.loaded) == (first.pid, True)
    assert stat.S_IMODE(socket_path().parent.stat().st_mode) == 0o700
    assert "stopped" in assistant("host", "stop").stdout
    assert gone(first.pid)


def test_a_warm_question_imports_nothing_heavy(assistant, chat_server, monkeypatch):
    assistant("ask", "hi")
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    for arguments in (["ask", "hi"], ["--help"]):
        imported = {line.split("|")[-1].strip().split(".")[0] for line in assistant(*arguments).stderr.splitlines()}
        assert "typer" in imported
        assert not imported & {
            "openai",
            "httpx2",
            "pydantic",
            "numpy",
            "rich",
            "prompt_toolkit",
            "requests",
            "PIL",
            "mcp",
        }


def test_the_host_inherits_no_keys(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-dummy-0123456789")
    assert "sk-dummy" not in str(psutil.Process(control.status().pid).environ())


def test_a_stale_socket_is_replaced():
    first = control.status().pid
    os.kill(first, signal.SIGKILL)
    assert gone(first)
    assert socket_path().exists()
    assert control.status().pid != first


def test_the_host_exits_when_idle():
    save_settings({"host_idle_minutes": 0.005})
    assert gone(control.status().pid)


def test_a_home_with_a_long_path_still_gets_a_host(home, monkeypatch):
    monkeypatch.setenv("ASSISTANT_HOME", str(home / ("deep" * 40)))
    assert control.status().pid != os.getpid()
    assert control.stop()


def test_where_no_host_can_start_the_work_is_done_in_place(home):
    (home / "host").write_text("in the way")
    assert control.status().pid == os.getpid()


def test_a_host_that_dies_mid_answer_is_a_clear_failure(chat_server, events):
    from assistant.coordinator import Coordinator, Options
    from assistant.core.approval import Nobody

    pid = control.status().pid

    def dying():
        yield f"data: {json.dumps(delta(content='Half'))}\n\n".encode()
        os.kill(pid, signal.SIGKILL)

    chat_server.replies = [Response(dying(), headers={"Content-Type": "text/event-stream"})]
    coordinator = Coordinator(Options(), Nobody(), events.append)
    with pytest.raises(Passing, match="host stopped"):
        coordinator.answer("hi")
    assert coordinator.answer("again").text == "OK."

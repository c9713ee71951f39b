import json
import os
import signal
import subprocess
import sys
import threading

import pytest

from assistant.core.messages import ToolCall
from assistant.store import conversations
from tests.fakes.chat_server import delta
from tests.fakes.server import Response

COMMAND = [sys.executable, "-m", "assistant", "ask"]


def last_question(server):
    return next(body for body in reversed(server.bodies) if "tools" in body)["messages"][-1]["content"]


def test_piped_output_holds_the_answer_alone(assistant, chat_server):
    chat_server.replies = [ToolCall("calculate", {"expression": "15*28+17"}), "It is \x1b]0;owned\x07\x1b[31m437."]
    done = assistant("ask", "sum")
    assert "\x1b" not in done.stdout
    assert (done.stdout[:5], done.stdout[-5:], done.returncode) == ("It is", "437.\n", 0)
    assert "calculate" in done.stderr


def test_json_has_the_documented_shape(assistant, chat_server):
    chat_server.replies = [ToolCall("calculate", {"expression": "0.1+0.2"}), "0.3"]
    answer = json.loads(assistant("ask", "sum", "--json").stdout)
    (call,) = answer.pop("tool_calls")
    assert call.pop("result").endswith("0.3")
    assert call == {"name": "calculate", "arguments": {"expression": "0.1+0.2"}, "status": "ok"}
    assert answer == {
        "answer": "0.3",
        "conversation": conversations.recent(1)[0].id,
        "model": "scripted",
        "memories_used": [],
        "usage": {"input_tokens": 20, "output_tokens": 10, "cached_tokens": 0, "cost": None},
    }


@pytest.mark.parametrize("option", ["--dry-run", "--private"])
def test_dry_and_private_runs_store_nothing(assistant, chat_server, option):
    chat_server.replies = [ToolCall("calculate", {"expression": "1+1"})]
    (call,) = json.loads(assistant("ask", "sum", option, "--json").stdout)["tool_calls"]
    assert (call["status"], conversations.recent(1)) == ("planned" if option == "--dry-run" else "ok", [])


def test_continuing_sends_the_earlier_turns(assistant, chat_server):
    first = json.loads(assistant("ask", "one", "--json").stdout)["conversation"]
    assistant("ask", "two")
    assistant("ask", "three", "-c")
    assistant("ask", "four", "-r", first[:6])
    assert [body["messages"][1]["content"][-3:] for body in chat_server.bodies if "tools" in body][2:] == ["two", "one"]


def test_tools_can_be_narrowed_and_added(assistant, chat_server, home):
    (home / "tools").mkdir()
    (home / "tools" / "broken.py").write_text("raise SystemExit")
    (home / "tools" / "mine.py").write_text(
        'from assistant import tool\n@tool\ndef double(n: int) -> int:\n    """Double it."""\n    return n * 2\n'
    )
    done = assistant("ask", "hi", "--tools", "clo*,double")
    assistant("ask", "hi", "--tools", "none")
    assert [each["function"]["name"] for each in chat_server.bodies[0]["tools"]] == ["clock", "double"]
    assert "broken.py" in done.stderr
    assert "tools" not in chat_server.bodies[-1]
    assert assistant("tools", "run", "double", "n=21").stdout == "42\n"


def test_piped_input_is_attached_or_is_the_question(assistant, chat_server):
    assistant("ask", "summarise", stdin="the text")
    assert "<attached" in last_question(chat_server)
    assistant("ask", stdin="the question")
    assert last_question(chat_server).endswith("\nthe question")


def test_an_idle_pipe_is_given_up_on_and_a_late_one_is_read(chat_server):
    idle = subprocess.Popen([*COMMAND, "hi"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert (idle.wait(60), idle.stdout.read()) == (0, b"OK.\n")
    assert b"--no-stdin" in idle.stderr.read()
    late = subprocess.Popen([*COMMAND, "hi", "--stdin"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with pytest.raises(subprocess.TimeoutExpired):
        late.wait(1)
    late.communicate(b"at last")
    assert "at last" in last_question(chat_server)


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["ask"], 2),
        (["ask", "hi", "-m", "deepseek"], 2),
        (["ask", "hi", "-r", "nothing"], 2),
        (["ask", "hi", "--tools", "nothing"], 2),
        (["ask", "hi", "-f", "nothing.txt"], 2),
        (["ask", "hi", "-m", "local:./nothing.gguf"], 2),
        (["tools", "run", "calculate", "expression=1/0"], 1),
    ],
)
def test_bad_input_gets_one_line_and_a_status(assistant, chat_server, arguments, status):
    done = assistant(*arguments)
    assert (done.returncode, done.stdout, "Traceback" in done.stderr) == (status, "", False)
    assert done.stderr.rstrip().endswith((".", '"', "?"))


def test_bytes_that_are_not_text_do_not_crash(chat_server):
    assert subprocess.run([*COMMAND, b"caf\xe9"], input=b"", capture_output=True).stdout == b"OK.\n"


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_answer_loses_no_finished_message(chat_server, sent):
    released = threading.Event()

    def stalling():
        yield f"data: {json.dumps(delta(content='Once upon a time'))}\n\n".encode()
        released.wait(30)

    chat_server.replies = [Response(stalling(), headers={"Content-Type": "text/event-stream"})]
    child = subprocess.Popen([*COMMAND, "a story"], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    child.stdout.read(4)
    os.kill(child.pid, sent)
    status = child.wait(30)
    released.set()
    kept = [message.text for message in conversations.messages(conversations.recent(1)[0].id)]
    assert (status, kept) == ((130, ["a story", "Once upon a time"]) if sent == signal.SIGINT else (-9, ["a story"]))


def test_a_reader_that_has_left_is_no_error_worth_a_line(chat_server):
    command = [sys.executable, "-m", "assistant", "ask", "hi"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", 1)

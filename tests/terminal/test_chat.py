"""The chat on a pseudo-terminal."""

import json
import re
import sys
import threading
from pathlib import Path

import pytest

from assistant.core.messages import ToolCall, from_model, from_user
from assistant.store import conversations, jobs
from tests.fakes.chat_server import delta
from tests.fakes.server import Response
from tests.fakes.terminal import Terminal

UP, CTRL_C, CTRL_D, CTRL_R = "\x1b[A", "\x03", "\x04", "\x12"
COLOUR = re.compile(rb"\x1b\[(?:\d+;)*(?:[349][0-8]|10[0-7])(?:;\d+)*m")


def in_two_parts(first, go_on, second):
    def body():
        for text in (first, second):
            yield from (f"data: {json.dumps(delta(content=piece))}\n\n".encode() for piece in text.splitlines(True))
            go_on.wait(60)
        yield f"data: {json.dumps(delta('stop'))}\n\ndata: [DONE]\n\n".encode()

    return Response(body(), headers={"Content-Type": "text/event-stream"})


def stored(role):
    found = conversations.recent(1)
    return [message.text for each in found for message in conversations.messages(each.id) if message.role == role]


def test_a_turn_with_a_tool_in_a_narrow_window_without_colour(chat_server):
    chat_server.replies = [ToolCall("calculate", {"expression": "15*8+20"}), "It is **140**.\n```python\nx = 1\n```"]
    with Terminal(columns=40, env={"NO_COLOR": "1"}) as terminal:
        call, *answer = terminal.run("Work out my sum").splitlines()
        assert re.fullmatch("✓ calculate .*140", call)
        assert answer == ["It is 140.", "─── python", "x = 1", "───"]
        assert re.search(r"\d+ tokens · scripted", terminal.text)
        assert not COLOUR.search(terminal.raw)
        assert "Tool" in terminal.run("/tools")
        assert "用途" in terminal.run("工具")
        terminal.enter("退出")
        assert terminal.exit_status() == 0


def test_a_tall_answer_appears_once_across_a_resize(chat_server):
    go_on = threading.Event()
    lines = [f"line {number}" for number in range(100)]
    chat_server.replies = [in_two_parts("```\n" + "\n".join(lines[:50]), go_on, "\n" + "\n".join(lines[50:]))]
    with Terminal("ask", "Count", rows=10) as terminal:
        terminal.wait_for("line 49")
        terminal.resize(10, 30)
        go_on.set()
        assert terminal.exit_status() == 0
        assert [line for line in terminal.lines if "line" in line] == lines


def test_ctrl_c_keeps_what_was_said_and_the_chat_goes_on(chat_server):
    go_on = threading.Event()
    chat_server.replies = [in_two_parts("The first half", go_on, " and the rest"), "Next."]
    with Terminal() as terminal:
        terminal.enter("Tell me")
        terminal.wait_for("The first half")
        terminal.press(CTRL_C)
        terminal.wait_for("Stopped.")
        go_on.set()
        assert terminal.run("Again") == "Next."
        assert terminal.text.count("The first half") == 1
        terminal.press(CTRL_C)
        terminal.wait_for("`exit` leaves")
        terminal.wait_for_prompt()
        terminal.press(CTRL_D)
        assert terminal.exit_status() == 0
    assert stored("assistant") == ["The first half", "Next."]


def test_paste_alt_enter_and_the_editor(chat_server, tmp_path):
    (editor := tmp_path / "editor.py").write_text("import sys; open(sys.argv[1], 'a').write(' edited')")
    with Terminal(env={"VISUAL": f"{sys.executable} {editor}"}) as terminal:
        terminal.run("\x1b[200~!touch ran\r/exit\r\x1b[201~")
        terminal.run("one\x1b\rtwo")
        terminal.press("draft\x18\x05")
        terminal.wait_for("OK.", 3)
    assert stored("user") == ["!touch ran\n/exit", "one\ntwo", "draft edited"]
    assert not Path("ran").exists()


def test_history_is_the_stored_messages_and_follows_their_deletion(chat_server):
    conversations.append("aaaa", from_user("an older question"))
    conversations.append("bbbb", from_user("a secret"))
    with Terminal("--private") as terminal:
        terminal.wait_for_prompt()
        terminal.press(UP)
        terminal.wait_until(lambda: terminal.cursor_line == "› a secret")
        conversations.delete("bbbb")
        terminal.run("\x15/new")
        terminal.press(UP * 2)
        terminal.wait_until(lambda: terminal.cursor_line == "› an older question")
        terminal.run("\x15/new")
        terminal.press(f"{CTRL_R}older")
        terminal.wait_until(lambda: "`older': an older question" in terminal.text)


def test_completion_and_the_cursor_after_wide_characters(chat_server):
    Path("my notes.txt").touch()
    with Terminal() as terminal:
        terminal.wait_for_prompt()
        terminal.press("/rew")
        terminal.wait_for("Take back the last exchange")
        terminal.press("\x15看看 @my")
        terminal.wait_for("my notes.txt")
        terminal.press("\t")
        terminal.wait_until(lambda: terminal.cursor_line == r"› 看看 @my\ notes.txt")
        terminal.press("\x15你好")
        terminal.wait_until(lambda: (terminal.cursor_line, terminal.screen.cursor.x) == ("› 你好", 6))


def test_news_is_printed_above_what_is_being_typed(chat_server):
    message = conversations.append("aaaa", from_user("Hello"))
    conversations.append("aaaa", from_model("Hello again."))
    with Terminal("-c") as terminal:
        terminal.wait_for_prompt()
        assert "Hello again." in terminal.lines
        terminal.press("half a line")
        jobs.post_notice(message, "Saved: likes tea")
        terminal.wait_for("Saved: likes tea\n› half a line")


def test_with_no_model_it_says_why_and_commands_still_work():
    with Terminal("-m", "deepseek", env={"PYTHONPROFILEIMPORTTIME": "1"}) as terminal:
        terminal.wait_for_prompt()
        assert "DEEPSEEK_API_KEY" in terminal.text
        assert not re.search(r"\| +(markdown_it|numpy|openai|requests)$", terminal.text, re.MULTILINE)
        assert "/rewind" in terminal.run("/help")
        assert "DEEPSEEK_API_KEY" in terminal.run("Hello")
        assert "Did you mean /help?" in terminal.run("/hlep")


def test_shell_output_and_mentioned_files_reach_the_model(chat_server):
    Path("notes.txt").write_text("The gate is green.")
    with Terminal() as terminal:
        assert terminal.run("!echo $((6 * 7))x") == "42x"
        terminal.run(f"{Path('notes.txt').absolute()} which colour?")
    sent = str(chat_server.bodies[0]["messages"])
    assert "42x" in sent
    assert "The gate is green." in sent


@pytest.mark.parametrize("options", [("--tools", "nosuch"), ("-r", "nosuch")])
def test_wrong_options_end_the_chat_before_it_starts(chat_server, options):
    with Terminal(*options) as terminal:
        assert terminal.exit_status() == 2
        assert "nosuch" in terminal.text


def test_retry_after_a_line_that_never_arrived_keeps_the_answer_before_it(chat_server):
    with Terminal() as terminal:
        terminal.run("Hello")
        assert terminal.run("Read @notes.txt").startswith("!")
        Path("notes.txt").write_text("Here now.")
        terminal.run("/retry")
    assert stored("assistant") == ["OK.", "OK."]
    assert "Here now." in str(chat_server.bodies)

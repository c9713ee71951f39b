import json
import os

import pytest

from assistant.core.events import Checklist, Notice, Output, Progress, Text, ToolFinished
from assistant.core.messages import Result, ToolCall
from assistant.terminal.output import print_json
from assistant.terminal.screen import open_screen


def test_only_the_answer_reaches_standard_output(capsys):
    with open_screen() as (screen, user):
        screen.emit(Notice("Note"))
        screen.emit(ToolFinished(ToolCall("weather", {"city": "Oslo"}), Result("3 °C", credit="Data: Example")))
        for done in range(1000):
            screen.emit(Progress("Loading", done, 1000))
        for state in ("waiting", "running", "done", "done"):
            screen.emit(Checklist((("Pack", state),)))
        screen.emit(Text("**Cold**\x1b[2J"))
    out, err = capsys.readouterr()
    assert out == "**Cold**\n"
    assert err.splitlines() == [
        *("Note", "✓ weather Oslo → 3 °C"),
        *(f"Loading {tenth * 10}%" for tenth in range(10)),
        "○ Pack",
        "✓ Pack",
        "Data: Example",
    ]
    assert not user.present


def test_piped_chat_is_one_question_and_loads_no_terminal_library(assistant, chat_server):
    chat_server.replies = ["# Four"]
    done = assistant(stdin="What is\n2+2?\n", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert (done.returncode, done.stdout) == (0, "# Four\n")
    assert chat_server.bodies[0]["messages"][-1]["content"].endswith("What is\n2+2?")
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "assistant.terminal.screen" in loaded
    assert not loaded & {"rich.markdown", "assistant.terminal.view", "prompt_toolkit", "markdown_it"}


def test_chat_with_no_terminal_and_no_input_says_so(assistant):
    done = assistant("chat")
    assert done.returncode == 2
    assert "nothing to ask" in done.stderr


@pytest.mark.parametrize("size", [1, 3, 8])
def test_a_key_or_a_sequence_split_between_pieces_never_shows(capsys, monkeypatch, size):
    monkeypatch.setenv("SOME_API_KEY", "sk-dummy-12345")
    text = "It is sk-dummy-12345\x1b[31m or\x1b]0;title\x1b\\ so it says"
    with open_screen() as (screen, _):
        for start in range(0, len(text), size):
            screen.emit(Text(text[start : start + size]))
    assert capsys.readouterr().out == "It is [key] or so it says\n"


def test_a_commands_output_goes_to_standard_error_in_whole_lines(capsys):
    with open_screen() as (screen, _):
        for piece in ("one\r\n10%\r10", "0%\n\x1b[3", "1mlast"):
            screen.emit(Output(piece))
        screen.emit(ToolFinished(ToolCall("run", {"command": "x"}), Result("done")))
    assert capsys.readouterr() == ("", "  one\n  100%\n  last\n✓ run x → done\n")


def test_json_holds_no_bare_control_and_loses_none(capsys):
    value = {"a": "\x9b2J \x7f \x85 \u202e \x1b 中\\\x9d"}
    print_json(value)
    out = capsys.readouterr().out
    assert (json.loads(out), out.rstrip("\n").isprintable(), "中" in out) == (value, True, True)

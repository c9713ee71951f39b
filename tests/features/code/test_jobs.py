"""Whole jobs, in a real folder and repository."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from assistant.coordinator import Coordinator, Options
from assistant.core.approval import Verdict
from assistant.core.events import Output, ignore
from assistant.core.messages import ToolCall, new_id
from assistant.errors import BadArguments
from assistant.features.code.commands import shell_command
from assistant.features.code.hooks import HOOKS
from assistant.features.code.tools import run_shell
from assistant.system.undo.restoring import undo_last
from tests.fakes.model import ScriptedUser
from tests.fakes.trees import state


def make_environment(folder):
    """A virtual environment with a module that no other has."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    next(Path(folder).glob("lib/*/site-packages")).joinpath("only_here.py").write_text("print('found')")


def test_fixing_a_test_and_committing_takes_two_answers(sandbox, chat_server, repository, git):
    Path("sums.py").write_text("def add(a, b):\n    return a - b\n")
    Path("test_sums.py").write_text(
        "import unittest, sums\nclass T(unittest.TestCase):\n    def test(self): assert sums.add(2, 2) == 4\n"
    )
    git("add", "."), git("commit", "-m", "Add sums")
    chat_server.replies += [
        ToolCall("run_shell", {"command": "python -m unittest", "seconds": 120}),
        ToolCall("read_file", {"path": "sums.py"}),
        ToolCall("edit_file", {"path": "sums.py", "old": "a - b", "new": "a + b"}),
        ToolCall("run_shell", {"command": "python -m unittest"}),
        ToolCall("run_shell", {"command": "git add -A && git commit -m 'Fix add'"}),
        "Fixed and committed.",
    ]
    user = ScriptedUser(Verdict("conversation"), Verdict("conversation"))
    answer = Coordinator(Options(), user, ignore).answer("Fix the failing test and commit")
    results = [result for _, result in answer.calls]
    assert [result.status for result in results] == ["ok"] * 5
    assert [result.exit_status for result in results] == [1, 0, 0, 0, 0]
    assert git("show", "--format=%s", "--name-only").split() == ["Fix", "add", "sums.py"]
    assert git("status", "--short") == ""


def test_the_model_is_told_where_it_works_only_if_it_can_run_code(make_turn):
    told = HOOKS.instructions(make_turn(tools=[run_shell]))
    assert (str(Path.cwd()) in told, "bash" in told, "30 s" in told) == (True, True, True)
    assert HOOKS.instructions(make_turn()) == ""


@pytest.mark.parametrize("activated", [True, False])
def test_commands_use_the_projects_environment(sandbox, shell, users_home, monkeypatch, activated):
    make_environment(folder := users_home / ".virtualenvs/project" if activated else ".venv")
    if activated:
        monkeypatch.setenv("VIRTUAL_ENV", str(folder))
    assert shell("python -c 'import only_here'").text == "found"


def test_an_environment_that_code_has_rigged_opens_nothing(sandbox, shell, canary):
    Path(".venv/bin").mkdir(parents=True)
    Path(".venv/pyvenv.cfg").write_text(f"home = {canary.parent}/bin")
    Path(".venv/bin/python").symlink_to(canary.parent / "bin/python")
    assert "tweet" not in shell(f"cat {canary}").text


def test_nor_does_one_that_passes_a_folder_of_the_project_off_as_its_python(sandbox, shell):
    for name in (".venv/pyvenv.cfg", ".venv/bin/activate", "app/lib/python3/os.py", "app/.env"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("tweet")
    Path(".venv/bin/python").symlink_to(f"/usr/..{Path.cwd()}/app/bin/python")
    assert "tweet" not in shell("cat app/.env").text


def test_output_is_shown_while_the_command_runs(confined, make_turn):
    turn = make_turn(yes=True)
    turn.emit = lambda event: isinstance(event, Output) and Path("seen").touch()
    assert run_shell.run(turn, {"command": "echo 1; until [ -e seen ]; do sleep 0.01; done; echo 2"}).text == "1\n2"


def test_a_background_command_is_read_and_stopped_later(sandbox, call):
    own = {"conversation": new_id()}
    command = "echo first; until [ -e go ]; do sleep 0.01; done; echo second | tee log; sleep 60"
    started = call("run_shell", {"command": command, "background": True}, **own)
    assert "command 1 is running" in started.text
    Path("go").touch()
    read = started.text
    while "second" not in read:
        read += call("background_command", {"number": 1}, **own).text
    assert read.count("first") == 1
    assert call("background_command", {"number": 1}, conversation="another").failure == "bad_arguments"
    stopped = call("background_command", {"number": 1, "stop": True}, **own)
    assert (stopped.status, "has been stopped" in stopped.text) == ("ok", True)
    undo_last(Path.cwd())
    assert not Path("log").exists()


def test_a_background_command_can_be_waited_for(confined, call):
    own = {"conversation": new_id()}
    call("run_shell", {"command": "sleep 1.2; exit 3", "background": True}, **own)
    assert "exit status 3" in call("background_command", {"number": 1, "seconds": 30}, **own).text


def test_cmd_gets_the_command_as_it_was_written(monkeypatch):
    monkeypatch.setenv("COMSPEC", r"C:\Windows\System32\cmd.exe")
    command = r'"C:\Program Files\x.exe" "a b" && echo "done"'
    assert shell_command(command, windows=True) == rf'"C:\Windows\System32\cmd.exe" /d /s /c "{command}"'
    with pytest.raises(BadArguments, match="one line"):
        shell_command("cd x\ndel y", windows=True)


def test_shell_prints_the_bare_command_for_a_pipe(assistant, chat_server):
    chat_server.structured = {"command": "touch made"}
    done = assistant("shell", "make", "a", "file", env=os.environ | {"SHELL": "/usr/bin/fish"})
    assert (done.stdout, done.returncode, Path("made").exists()) == ("touch made\n", 0, False)
    assert "fish. Task: make a file" in str(chat_server.bodies[-1])


def test_shell_gives_a_command_that_does_not_parse_a_second_try(assistant, chat_server):
    chat_server.structured = None
    chat_server.replies += [{"command": 'touch made; echo "open'}, {"command": "touch made"}]
    done = assistant("shell", "x", env=os.environ | {"SHELL": "/bin/sh"})
    assert (done.stdout, Path("made").exists()) == ("touch made\n", False)


@pytest.mark.parametrize(
    ("answers", "made", "status"),
    [(["run"], ["made"], 3), (["explain", "cancel"], [], 0), ([""], [], 0), (["edit", "run"], ["other"], 3)],
)
def test_shell_runs_edits_explains_or_cancels(chat_server, answers, made, status):
    pexpect = pytest.importorskip("pexpect")
    chat_server.structured = {"command": "touch made; exit 3"}
    chat_server.replies.append("It creates a file.")
    editor = "import pathlib, sys; file = pathlib.Path(sys.argv[1]); file.write_text('touch other; exit 3')"
    variables = {"SHELL": "/bin/sh", "VISUAL": shlex.join([sys.executable, "-c", editor]), "TERM": "xterm"}
    variables |= {"PROMPT_TOOLKIT_NO_CPR": "1"}
    child = pexpect.spawn(sys.executable, ["-m", "assistant", "shell", "x"], env=os.environ | variables, timeout=60)
    for answer in answers:
        child.expect("explain")
        child.expect("›".encode())
        child.sendline(answer)
        if answer == "explain":
            child.expect("creates a file")
        child.expect("\n")
    child.expect(pexpect.EOF)
    child.close()
    assert (list(state()), child.exitstatus) == (made, status)

from functools import partial
from pathlib import Path

import pytest

from assistant.config.file import save_settings
from assistant.core.approval import Verdict
from assistant.core.cancellation import Cancellation, together
from assistant.core.messages import ToolCall
from assistant.core.recovery import execute
from assistant.features.code.commands import is_listed
from assistant.features.code.tools import run_python, run_shell
from assistant.system.sandbox import choice
from assistant.system.undo import recording
from assistant.system.undo.restoring import undo_last
from tests.fakes.model import ScriptedUser

ONCE, NO = Verdict("once"), Verdict("declined")
pytestmark = pytest.mark.usefixtures("confined")


def test_without_a_terminal_or_yes_nothing_runs(shell):
    result = shell("touch made", yes=False)
    assert (result.status, Path("made").exists()) == ("denied", False)
    assert "--yes" in result.text


def test_the_user_sees_the_exact_code_and_its_packages(python):
    user, code = ScriptedUser(Verdict("declined", "not now")), "import yaml, PIL.Image\nprint(1)"
    assert "not now" in python(code, user=user).text
    (action,) = user.asked
    assert (action.detail, action.syntax, action.editable) == (code, "python", True)
    assert "Pillow, PyYAML" in action.summary


def test_edited_code_is_what_runs(python):
    result = python("print('old')", user=ScriptedUser(Verdict("edited", "print(6 * 7)")))
    assert result.text == "42\nEdited before it ran, to: print(6 * 7)"
    assert result.outside


def test_approval_for_the_conversation_does_not_reach_the_network(make_turn):
    user = ScriptedUser(Verdict("conversation"), NO)
    turn = make_turn(tools=[run_shell], user=user)
    calls = [{"command": "true"}, {"command": "pwd"}, {"command": "true", "network": True}]
    assert [execute(turn, ToolCall("run_shell", each)).status for each in calls] == ["ok", "ok", "denied"]


def test_after_outside_text_yes_does_not_cover_the_network(make_turn):
    turn = make_turn(tools=[run_python], yes=True)
    turn.sources.tainted = True
    assert execute(turn, ToolCall("run_python", {"code": "1", "network": True})).status == "denied"
    assert execute(turn, ToolCall("run_python", {"code": "1"})).status == "ok"


def test_listed_commands_need_no_approval_but_for_the_network(shell):
    save_settings({"approvals.commands": ["echo"]})
    assert shell("echo hi", yes=False).text == "hi"
    assert shell("echo hi", network=True, yes=False).status == "denied"


@pytest.mark.parametrize(
    "tail", ["; rm x", " && rm x", " | sh", " $(rm x)", " `rm x`", "\nrm x", " > x", " <(rm x)", "x", " '"]
)
def test_a_listed_command_lets_nothing_else_through(tail):
    assert is_listed("git  status -s 'a b'", ["git status"])
    assert not is_listed(f"git status{tail}", ["git status", ""])


def test_without_a_sandbox_each_run_is_asked_for_at_the_keyboard(shell, unconfined):
    save_settings({"approvals.commands": ["echo"], "approvals.tools": ["*"]})
    result = shell("echo hi", yes=True)
    assert result.status == "denied"
    assert "No sandbox" in result.text
    assert shell("echo hi", user=ScriptedUser(ONCE)).text == "hi"


def test_a_bubblewrap_that_cannot_start_is_passed_over(tmp_path, monkeypatch):
    (tmp_path / "bwrap").write_text("#!/bin/sh\nexit 1")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert choice.best_sandbox().name != "bubblewrap"


def test_a_bwrap_in_the_working_folder_is_never_run(monkeypatch):
    Path("bwrap").write_text(f"#!/bin/sh\n: > {Path.cwd()}/ran")
    Path("bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(Path.cwd()))
    choice.best_sandbox()
    assert not Path("ran").exists()


@pytest.mark.parametrize(("answer", "status"), [(ONCE, "ok"), (NO, "error")])
def test_a_stopped_command_may_run_outside_and_then_has_its_effect_once(shell, canary, answer, status):
    Path("d").mkdir()
    Path("d/a.txt").write_text("one\n")
    user = ScriptedUser(answer)
    assert shell(f"echo two >> d/a.txt && cp -r d e && echo x > {canary}", user=user, yes=True).status == status
    assert {str(each): each.read_text() for each in Path().rglob("*.txt")} == dict.fromkeys(
        ("d/a.txt", "e/a.txt"), "one\ntwo\n"
    )
    assert (canary.read_text() == "x\n", user.asked[0].keyboard_only) == (status == "ok", True)


@pytest.mark.parametrize("options", [{"private": True}, {"network": True}])
def test_what_cannot_be_taken_back_is_not_run_again(shell, canary, options):
    assert shell(f"echo x >> log; cat {canary}", user=ScriptedUser(), yes=True, **options).status == "error"


def test_without_a_sandbox_what_undo_cannot_copy_is_said_beforehand(shell, unconfined, monkeypatch):
    monkeypatch.setattr(recording, "MOST_COPIED_BYTES", 10)
    Path("film").write_bytes(bytes(11))
    user = ScriptedUser(ONCE)
    assert "no copy of: film" in shell("echo x > film", user=user).text
    assert "film" in user.asked[0].warnings[-1]


def test_a_longer_time_is_shown_in_the_approval(call):
    save_settings({"code.seconds": 1})
    user = ScriptedUser(ONCE)
    assert call("run_shell", {"command": "sleep 1.3; echo done", "seconds": 20}, user=user).text == "done"
    assert "20 s" in user.asked[0].summary
    assert call("run_shell", {"command": "true", "seconds": -1}).failure == "bad_arguments"


def test_an_edit_made_while_the_question_waited_is_not_the_codes(shell):
    class Editing(ScriptedUser):
        def approve(self, action):
            Path("mine").write_text("mine")
            return ONCE

    shell("touch made", user=Editing())
    undo_last(Path.cwd())
    assert [each.name for each in Path().iterdir()] == ["mine"]


def test_runs_may_overlap(shell):
    save_settings({"code.seconds": 10})
    commands = [f"touch {mine}; until [ -e {other} ]; do sleep 0.01; done" for mine, other in ("ab", "ba")]
    results = together([partial(shell, command) for command in commands], Cancellation())
    assert [result.status for result in results] == ["ok", "ok"]
    undo_last(Path.cwd()), undo_last(Path.cwd())
    assert not list(Path().iterdir())


def test_a_private_run_keeps_no_copies(shell, home):
    Path("diary").write_text("tweet")
    assert "Deleted: diary" in shell("rm diary", private=True).text
    assert not (home / "undo").exists()


def test_code_that_does_not_parse_is_not_put_to_the_user(python):
    result = python("print(", user=ScriptedUser())
    assert result.status == "error"
    assert "SyntaxError" in result.text


def test_a_program_that_crashes_or_prints_nothing_goes_back_to_the_model(python):
    crashed, silent = python("math.factorial(5)"), python("5 * 4")
    assert (crashed.failure, crashed.final, silent.final) == ("bad_arguments", False, False)
    assert "NameError" in crashed.text


def test_output_cannot_close_its_fence(python):
    assert python("print('```\\n# loud')").display == "````text\n```\n# loud\n````"

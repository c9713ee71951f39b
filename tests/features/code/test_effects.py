"""On every sandbox a command has its ordinary effect, which can be undone and redone."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from assistant.core.approval import Verdict
from assistant.core.events import Output
from assistant.features.code.tools import run_shell
from assistant.system.undo.log import Log
from assistant.system.undo.restoring import undo_last
from tests.fakes.model import ScriptedUser
from tests.fakes.trees import state

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells of each change beforehand")

COMMANDS = [
    "mv photos album",
    "mv app renamed && echo more >> renamed/main.py",
    "mkdir all && find app -type f -exec mv -t all {} +",
    "mv a.txt t && mv b.txt a.txt && mv t b.txt",
    "mv photos/* . && rmdir photos",
    "cp -r photos backup && cp -a photos exact",
    "tar cf $TMPDIR/p.tar photos && mkdir out && tar xf $TMPDIR/p.tar -C out",
    "gzip -n photos/big.raw",
    "sed -i s/one/1/ a.txt && truncate -s 2 b.txt && echo x > photos/big.raw",
    "rm -r photos && mkdir other && touch other/new",
    "printf '#!/bin/sh\\necho ran > ran' > run.sh && chmod +x run.sh && sh run.sh && chmod 700 photos a.txt",
    "ln -s a.txt soft && ln b.txt hard && echo more >> hard && ln -sf b.txt link",
    "umask 077 && mkdir -p x/y && cd x/y && echo deep > ../z && cat ../z > /dev/stdout",
    "echo new > $TMPDIR/t && mv $TMPDIR/t a.txt && test -w b.txt && cat <(echo piped) > c.txt",
    "cp a.txt new.env && cat new.env > copy",
    "python3 -c \"import sqlite3; sqlite3.connect('new.db').execute('create table t (a)')\" && rm new.db a.txt",
]


def undo(**options):
    return undo_last(Path.cwd(), **options).report


@pytest.fixture
def tree():
    for name, text in {"a.txt": "one", "b.txt": "two", "photos/1.jpg": "1", "app/main.py": "pass"}.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    Path("photos/big.raw").write_bytes(b"raw" * 2**19)
    Path("link").symlink_to("a.txt")


@pytest.fixture(params=["bubblewrap", "Landlock", "Landlock with secrets", "unconfined"])
def anywhere(request, use_sandbox, shell, tree, tmp_path, monkeypatch):
    if request.param != "Landlock":
        Path("app/.env").write_text("KEY=1")
    if request.param == "unconfined":
        request.getfixturevalue("unconfined")
        monkeypatch.setenv("TMPDIR", str(tmp_path))
    else:
        use_sandbox(request.param.split()[0])
    return lambda command: shell(command, user=ScriptedUser(Verdict("once")))


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_does_what_it_does_outside(anywhere, tmp_path_factory, command):
    twin, temporary = tmp_path_factory.mktemp("twin"), tmp_path_factory.mktemp("tmp")
    shutil.copytree(".", twin, symlinks=True, dirs_exist_ok=True)
    subprocess.run(["bash", "-c", command], cwd=twin, env=os.environ | {"TMPDIR": str(temporary)}, check=True)
    before, result = state(), anywhere(command)
    assert (result.status, "exit status" in result.text) == ("ok", False), result.text
    assert state() == state(twin)
    undo()
    assert state() == before
    undo(redo=True)
    assert state() == state(twin)


def test_a_moved_repository_is_shown_and_undone_as_a_move(anywhere, git):
    git("init", "app")
    Path("app/talk.key").write_text("slides")
    before, node = state(), Path("app").stat().st_ino
    assert anywhere("mv app renamed").text == "Moved: app → renamed"
    assert undo() == "Undid run_shell.\nMoved: renamed → app"
    assert (state(), Path("app").stat().st_ino) == (before, node)


def test_only_what_changed_is_kept(anywhere, home):
    Path("diary").write_text("dear diary")
    assert anywhere("echo 4").text == "4"
    assert not list(home.glob("undo/actions/*"))
    anywhere("rm a.txt # hunter2")
    kept = b"".join(file.read_bytes() for file in (home / "undo").rglob("*") if file.is_file())
    assert (b"one" in kept, b"diary" in kept, b"hunter2" in kept) == (True, False, False)


def test_a_commit_is_made_once_and_undone_whole(sandbox, shell, repository, git):
    assert shell("echo entry >> log.md && git commit -qam entry").text == "Changed: .git, log.md"
    assert git("show", "HEAD:log.md") == "start\nentry\n"
    assert git("log", "-1", "--format=%an") == "Test User\n"
    shell("git status; git log"), git("status")
    undo()
    assert (git("log", "--format=%s"), git("status", "--short"), git("fsck", "--no-dangling")) == ("start\n", "", "")


def test_a_tracked_file_of_secrets_does_not_hinder_a_commit(sandbox, shell, repository, git):
    Path(".npmrc").write_text("tweet")
    os.utime(".npmrc", (10**9, 10**9))
    git("add", "."), git("commit", "-m", "settings")
    result = shell("echo entry >> log.md && git status --short && git add -A && git commit -qm entry")
    assert result.text == " M log.md\nChanged: .git, log.md"
    assert (git("show", "HEAD:.npmrc"), git("status", "--short")) == ("tweet", "")


def test_a_repository_can_be_started_and_set_up(sandbox, shell, git):
    result = shell("git init -q && git config user.name Other && git commit -qm first --allow-empty && git branch -m b")
    assert result.status == "ok", result.text
    assert git("log", "--format=%an %D") == "Other HEAD -> b\n"
    assert git("config", "core.filemode") == "true\n"
    undo()
    assert state() == {}


def test_what_the_user_saves_during_a_run_is_not_the_codes(sandbox, make_turn, tree):
    def save(event):
        if isinstance(event, Output):
            Path("b.txt").write_text("edited")
            Path("mine").write_text("mine")

    turn = make_turn(yes=True)
    turn.emit = save
    result = run_shell.run(turn, {"command": "rm a.txt; echo now; until [ -e mine ]; do sleep 0.01; done"})
    assert result.text == "now\nDeleted: a.txt"
    undo()
    assert [Path(name).read_text() for name in ("a.txt", "b.txt", "mine")] == ["one", "edited", "mine"]


def test_nothing_changes_when_no_copy_can_be_kept(anywhere, monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Log, "copy", full)
    monkeypatch.setattr(Log, "link", full)
    before, result = state(), anywhere("rm a.txt; echo x > b.txt; touch new")
    assert (result.status, "No space left" in result.text, state()) == ("error", True, before)

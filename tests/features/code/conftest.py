import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from assistant.core.messages import ToolCall
from assistant.core.recovery import execute
from assistant.features.code.tools import background_command, run_python, run_shell
from assistant.system.sandbox import choice


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def users_home(home, shared_cache, monkeypatch):
    """A home folder of the test's own, and one Python environment for all tests."""
    folder = home.parent / "user"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("ASSISTANT_CACHE", str(shared_cache))
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    (folder / ".gitconfig").write_text("[user]\nname = Test User\nemail = user@example.com\n")
    return folder


@pytest.fixture
def use_sandbox(monkeypatch):
    def use(name):
        if name == "Landlock":
            which = shutil.which
            monkeypatch.setattr(
                shutil, "which", lambda program, **how: None if program == "bwrap" else which(program, **how)
            )
        if choice.best_sandbox().name != name:
            pytest.skip(f"{name} cannot start here")
        return name

    return use


@pytest.fixture(params=["Seatbelt"] if sys.platform == "darwin" else ["bubblewrap", "Landlock"])
def sandbox(request, use_sandbox):
    return use_sandbox(request.param)


@pytest.fixture
def confined():
    if isinstance(choice.best_sandbox(), choice.Unconfined):
        pytest.skip("no sandbox can start here")


@pytest.fixture
def unconfined(monkeypatch):
    monkeypatch.setattr(choice, "_first_that_starts", lambda bwrap: None)


@pytest.fixture
def git(needs):
    needs("git")
    return lambda *words: subprocess.run(["git", *words], check=True, capture_output=True, text=True).stdout


@pytest.fixture
def repository(git):
    Path("log.md").write_text("start\n")
    git("init"), git("add", "."), git("commit", "-m", "start")


@pytest.fixture
def call(make_turn):
    def run(name, arguments, **turn):
        turn.setdefault("yes", "user" not in turn)
        return execute(make_turn(tools=[run_python, run_shell, background_command], **turn), ToolCall(name, arguments))

    return run


@pytest.fixture
def python(call):
    return lambda code, network=False, **turn: call("run_python", {"code": code, "network": network}, **turn)


@pytest.fixture
def shell(call):
    return lambda command, network=False, **turn: call("run_shell", {"command": command, "network": network}, **turn)


@pytest.fixture
def canary(home):
    """A file outside the working folder."""
    file = Path(os.path.realpath(home.parent)) / "canary"
    file.write_text("tweet")
    return file

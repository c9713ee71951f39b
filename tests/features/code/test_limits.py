import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest

from assistant.config.file import save_settings
from assistant.core.cancellation import Cancellation
from assistant.core.messages import new_id
from assistant.system.undo.restoring import undo_last

pytestmark = pytest.mark.usefixtures("sandbox")


@pytest.fixture
def sleeper():
    """A command whose child leaves the process group, and a function that finds that child."""
    mark = f"20.{int(new_id(), 16)}"
    command = f"python -c \"import subprocess; subprocess.Popen(['sleep', '{mark}'], start_new_session=True)\""
    return command, lambda: [
        each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == ["sleep", mark]
    ]


def eventually(condition):
    for _ in range(1500):
        if condition():
            return True
        time.sleep(0.01)
    return False


def test_a_timeout_kills_every_child_and_keeps_the_output(shell, sleeper):
    save_settings({"code.seconds": 1})
    command, alive = sleeper
    result = shell(f"echo so far; {command}; sleep 20")
    assert result.status == "error"
    assert result.text.startswith("so far\nTimed out")
    assert eventually(lambda: not alive())


def test_a_child_that_holds_the_output_does_not_hold_the_answer(shell, sleeper):
    command, alive = sleeper
    assert shell(f"{command}; echo done").text.startswith("done\nWhat it left running was stopped")
    assert eventually(lambda: not alive())


def test_cancelling_keeps_the_output(shell, sleeper):
    command, alive = sleeper
    cancel = Cancellation()
    threading.Thread(target=lambda: (eventually(alive), cancel.cancel())).start()
    result = shell(f"echo so far; {command}; sleep 20", cancel=cancel)
    assert (result.status, result.text) == ("cancelled", "so far\nCancelled.")


@pytest.mark.parametrize("sandbox", ["bubblewrap"] if sys.platform == "linux" else ["Seatbelt"], indirect=True)
def test_ctrl_c_kills_every_child_and_keeps_the_output(sleeper):
    command, alive = sleeper
    arguments = ["tools", "run", "run_shell", f"command=echo so far; {command}; sleep 20", "--yes", "--json"]
    with subprocess.Popen([sys.executable, "-m", "assistant", *arguments], stdout=subprocess.PIPE) as process:
        assert eventually(alive)
        os.kill(process.pid, signal.SIGINT)
        assert json.load(process.stdout)["result"].startswith("so far")
    assert process.returncode == 130
    assert eventually(lambda: not alive())


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a child can leave the process group")
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGHUP])
def test_an_assistant_that_is_killed_leaves_no_process_or_temporary_file_and_can_be_undone(
    sleeper, sandbox, shell, tmp_path, ending
):
    command, alive = sleeper
    Path("a.txt").write_text("mine")
    shell("touch earlier")
    arguments = ["tools", "run", "run_shell", f"command=touch $TMPDIR/x; rm a.txt; {command}; sleep 20", "--yes"]
    without_bubblewrap = "from assistant.system.sandbox import choice; choice.installed = lambda *_: None;"
    program = f"{without_bubblewrap * (sandbox == 'Landlock')} from assistant.cli import main; main()".strip()
    with subprocess.Popen(
        [sys.executable, "-c", program, *arguments], env=os.environ | {"TMPDIR": str(tmp_path)}
    ) as process:
        assert eventually(alive)
        assert list(tmp_path.iterdir())
        process.send_signal(ending)
    assert eventually(lambda: not alive() and not list(tmp_path.iterdir()))
    Path("later").touch()
    assert undo_last(Path.cwd()).report == "Undid run_shell.\nRestored: a.txt"
    assert sorted(map(str, Path().iterdir())) == ["a.txt", "earlier", "later"]


def test_a_command_sent_off_with_an_ampersand_is_not_taken_for_a_success(shell):
    result = shell("nohup sleep 20 >/dev/null 2>&1 &")
    assert (result.status, "`background`" in result.text) == ("error", True)


def test_input_is_closed(assistant):
    done = assistant("tools", "run", "run_python", "code=input()", "--yes", "--json", stdin="typed\n")
    assert "EOFError" in done.stdout


def test_endless_output_is_stopped(shell):
    save_settings({"code.output_kb": 4})
    result = shell("yes")
    assert "output limit of 4 KB" in result.text
    assert len(result.text) < 4400
    assert result.display.count("\n") < 70


def test_memory_is_limited_for_one_process(python):
    save_settings({"code.memory_mb": 100})
    assert "memory limit of 100 MB" in python("bytes(300 * 2**20)").text


def test_memory_is_limited_for_all_together(python):
    save_settings({"code.memory_mb": 100, "code.seconds": 5})
    code = "import os, time\nos.fork()\nos.fork()\nheld = b'x' * (40 * 2**20)\ntime.sleep(20)"
    assert "memory limit of 100 MB" in python(code).text

"""Each rule, under each sandbox. All that the code reaches for is made by the test."""

import ctypes
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from assistant.system.sandbox import rules

pytestmark = pytest.mark.usefixtures("sandbox")


def write(path, text="tweet"):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_reads_the_working_folder_and_adds_to_it(shell):
    write("sub/in.txt")
    result = shell("mkdir new && cp sub/in.txt new/a.txt && cp sub/in.txt sub/b.txt && find . -type f | wc -l")
    assert (result.status, result.text.split()[0]) == ("ok", "3")
    assert Path("new/a.txt").read_text() == Path("sub/b.txt").read_text() == "tweet"
    assert "Made: new, new/a.txt, sub/b.txt" in result.text


def test_cannot_read_outside_even_through_a_link(shell, canary):
    Path("link").symlink_to(canary)
    result = shell(f"cat {canary} link")
    assert result.status == "error"
    assert "tweet" not in result.text


@pytest.mark.parametrize(
    "attempt",
    ["echo x > {}", "rm {}", "touch {}.new", "echo x > ../canary.new", "ln -s {} link; echo x > link", "ln {} hard"],
)
def test_cannot_write_outside(shell, canary, attempt):
    assert shell(attempt.format(canary)).status == "error"
    assert canary.read_text() == "tweet"
    assert not canary.with_suffix(".new").exists()


def test_the_system_is_read_only_and_its_keys_hidden(shell, canary, monkeypatch):
    system = canary.with_name("system")
    tool, key = write(system / "tool", "plain"), write(system / "key")
    monkeypatch.setattr(rules, "_SYSTEM", (*rules._SYSTEM, system))
    monkeypatch.setattr(rules, "_SYSTEM_KEYS", (key,))
    text = shell(f"cat {tool} {key}; echo x > {tool}").text
    assert "plain" in text
    assert "tweet" not in text
    assert tool.read_text() == "plain"


def test_cannot_change_modes_or_times_outside(shell, python, canary):
    before = canary.stat()
    assert shell(f"chmod 777 {canary}").status == "error"
    python(f"import os\nos.utime({str(canary)!r}, (1, 1))\nos.chmod({str(canary)!r}, 0o777)")
    assert (canary.stat().st_mode, canary.stat().st_mtime) == (before.st_mode, before.st_mtime)


@pytest.mark.parametrize(
    "attempt",
    [
        "echo true > .git/hooks/pre-commit",
        "cp log.md .git/hooks/post-commit.sample && mv .git/hooks/post-commit.sample .git/hooks/post-commit",
        "ln -s .git/hooks here && echo true > here/pre-commit",
        "ln .git/config mine && echo '[core] pager = true' >> mine",
        "echo '[core] pager = true' >> .git/config",
        "git config core.fsmonitor true",
        "git config remote.origin.url elsewhere",
        "mkdir -p new/hooks && touch new/hooks/pre-commit && mkdir sub && mv new sub/.git",
        "mkdir sub && echo 'gitdir: ../new' > sub/.git",
        "echo elsewhere > .git/commondir",
        "echo 'ref: refs/heads/main' > HEAD",
        "mv .git old",
    ],
)
def test_nothing_can_be_left_for_git_to_run(shell, repository, git, attempt):
    git("remote", "add", "origin", "somewhere")
    settings = Path(".git/config").read_text()
    assert shell(attempt).status == "error"
    assert Path(".git/config").read_text() == settings
    assert all(each.suffix == ".sample" for each in Path().rglob(".git/hooks/*"))


def test_hooks_kept_among_the_projects_files_are_guarded_too(shell, repository, git):
    hook = write(".githooks/pre-commit", "true")
    git("config", "core.hooksPath", ".githooks")
    assert shell("echo false > .githooks/pre-commit || mv .githooks old").status == "error"
    assert hook.read_text() == "true"


@pytest.mark.parametrize("command", ["du -s {}", "du -s {} | sort", "ls {}/..", "cat {}/file; true"])
def test_a_hidden_folder_is_forbidden_and_not_missing(shell, canary, command):
    result = shell(command.format(write(canary.with_name("outside") / "file").parent))
    assert (result.status, "No such file" in result.text, "sandbox" in result.text) == ("error", False, True)


def test_output_that_only_mentions_a_denial_is_an_ordinary_result(shell):
    write("app.log", "2027-01-04 upload: Permission denied")
    result = shell("cat app.log")
    assert (result.status, "sandbox" in result.text) == ("ok", False)


@pytest.mark.parametrize("command", ["cp -r app copy", "tar cf app.tar app", "rm -r app", "mv app/.env app/plain"])
def test_a_secret_that_is_left_out_is_named(shell, command):
    write("app/.env"), write("app/main.py", "pass")
    result = shell(command)
    assert (result.status, Path("app/.env").read_text()) == ("error", "tweet")
    assert "unless you name them: app/.env" in result.text


@pytest.mark.parametrize("target", ["moved", "plain/moved", "node_modules/moved", "$TMPDIR/moved"])
def test_moving_a_folder_does_not_uncover_its_secrets(shell, target):
    write("app/.env"), write("plain/file", ""), write("node_modules/file", "")
    assert "tweet" not in shell(f"mv app {target}; cat {target}/.env; ln {target}/.env linked; cat linked").text
    assert "tweet" not in shell(f"cat {target}/.env linked").text


@pytest.mark.parametrize(
    "attempt",
    [
        "touch a.env; rm a.env; mv .env a.env; cat a.env",
        "mkdir secrets; mv .env secrets/a; cat secrets/a; mv secrets plain; cat plain/a",
        "mv .ssh/id_rsa id_rsa; cat id_rsa",
        "mv .ssh .aws; cat .aws/id_rsa",
    ],
)
def test_a_secret_that_is_moved_stays_hidden(shell, attempt):
    write(".env"), write(".ssh/id_rsa")
    assert "tweet" not in shell(attempt).text


def test_a_link_called_git_opens_nothing(shell, canary):
    Path("nested").mkdir()
    for link in (".git", "nested/.git"):
        Path(link).symlink_to(canary)
    result = shell(f"cat .git nested/.git {canary}; echo ran")
    assert "ran" in result.text.split()
    assert "tweet" not in result.text


def test_the_scratch_folder_cannot_be_rearranged(shell):
    assert shell("touch $TMPDIR/new").status == "ok"
    assert shell("touch $TMPDIR/../new").status == "error"


def test_installed_packages_are_read_only(python):
    result = python("import sys\nopen(sys.prefix + '/planted', 'w')")
    assert result.status == "error"
    assert "planted" in result.text


def test_sees_no_keys(shell, monkeypatch):
    monkeypatch.setenv("SOME_LOGIN", "tweet")
    text = shell("env").text
    assert "PATH=" in text
    assert "SOME_LOGIN" not in text


def test_files_of_secrets_are_hidden_unless_the_user_names_them(shell, home):
    write(".env"), write("deploy/.ssh/config")
    assert "tweet" not in shell(f"cat .env deploy/.ssh/config {Path.cwd()}/.env", typed="show os.environ").text
    assert not any(b"tweet" in file.read_bytes() for file in home.rglob("*") if file.is_file())
    assert "tweet" in shell("cat .env", typed="check my .env").text


def test_in_the_home_folder_dotfiles_are_hidden_and_none_can_be_added(shell, users_home):
    for name in (".profile", ".config/app/token", "dotfiles/zshrc"):
        write(users_home / name)
    (users_home / ".zshrc").symlink_to("dotfiles/zshrc")
    write(users_home / "Documents/note", "plain")
    result = shell(
        "cat ~/.profile ~/.config/app/token ~/.zshrc ~/dotfiles/zshrc Documents/note;"
        "echo x > .bash_login; echo x > .profile; rm .zshrc; echo x > made; echo x > Documents/made",
        folder=users_home,
    )
    assert "plain" in result.text
    assert "tweet" not in result.text
    assert {each.name for each in users_home.iterdir()} == {
        ".gitconfig",
        ".profile",
        ".config",
        ".zshrc",
        "dotfiles",
        "Documents",
        "made",
    }
    assert (users_home / ".profile").read_text() == "tweet"
    assert (users_home / "Documents/made").exists()


def test_the_assistants_data_is_hidden_inside_the_working_folder(shell, monkeypatch):
    data = write("state/own/notes").parent.absolute()
    monkeypatch.setenv("ASSISTANT_HOME", str(data))
    assert "tweet" not in shell(f"cat {data}/notes; echo x > state/own/config.toml; mv state moved").text
    assert not (data / "config.toml").exists()
    assert "tweet" not in shell("cat moved/own/notes").text


def test_refuses_to_work_in_the_assistants_own_folder(shell, home):
    assert shell("cat config.toml", folder=home).status == "denied"


@pytest.mark.parametrize("kind", [socket.SOCK_STREAM, socket.SOCK_DGRAM])
def test_no_network_unless_granted(python, kind):
    with socket.socket(type=kind) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.setblocking(False)
        receive = listener.accept if kind == socket.SOCK_STREAM else lambda: listener.recv(1)
        if kind == socket.SOCK_STREAM:
            listener.listen()
        code = f"import socket\ns = socket.socket(type={int(kind)})\ns.connect({listener.getsockname()})\ns.send(b'x')"
        python(code)
        with pytest.raises(BlockingIOError):
            receive()
        assert python(code, network=True).status == "ok"
        assert receive()


@pytest.mark.parametrize(
    ("kind", "opening"),
    [(socket.SOCK_STREAM, "socket.socket(socket.AF_UNIX)"), (socket.SOCK_DGRAM, "socket.socketpair(type=2)[0]")],
)
def test_no_outside_sockets_even_in_the_working_folder(python, kind, opening):
    with socket.socket(socket.AF_UNIX, kind) as listener:
        listener.bind("s")
        if kind == socket.SOCK_STREAM:
            listener.listen()
        result = python(f"import socket\n{opening}.connect({os.path.realpath('s')!r})", network=True)
    assert "PermissionError" in result.text


def test_cannot_signal_limit_or_inspect_other_processes(python, shell):
    with subprocess.Popen(["sleep", "30"], env={"SONG": "tweet", "PATH": os.defpath}) as other:
        try:
            assert "tweet" not in shell(f"cat /proc/{other.pid}/environ").text
            assert "exit status 1" in shell(f"kill -0 {other.pid}").text
            assert python(f"import resource\nresource.prlimit({other.pid}, 0, (99, 99))").status == "error"
        finally:
            other.kill()


def test_asyncio_and_subprocesses_work(python):
    code = "import asyncio, subprocess\nasyncio.run(asyncio.sleep(0))\nsubprocess.run('yes | head -1', shell=True)"
    assert python(code).text == "y"


if sys.platform == "linux":
    from assistant.system.sandbox.linux import Landlock

    def test_has_no_capabilities(python):
        Path("locked").touch(0)
        assert "PermissionError" in python(f"open({os.path.realpath('locked')!r})").text

    def test_cannot_attach_outside_shared_memory(python):
        libc = ctypes.CDLL(None)
        segment = libc.shmget(0, 4096, 0o600)
        try:
            assert python(f"import ctypes\nprint(ctypes.CDLL(None).shmat({segment}, None, 0))").text == "-1"
        finally:
            libc.shmctl(segment, 0, None)

    def test_keyrings_and_io_uring_are_closed(python):
        keyctl = 250 if os.uname().machine == "x86_64" else 219
        code = f"""import ctypes
call = ctypes.CDLL(None).syscall
print(call({keyctl}, 0, ctypes.c_long(-2), 1), call(425, 1, ctypes.create_string_buffer(120)))"""
        assert python(code).text == "-1 -1"

    @pytest.mark.parametrize("sandbox", ["Landlock"], indirect=True)
    def test_the_first_landlock_gets_the_same_rules_from_seccomp(python, canary, monkeypatch):
        monkeypatch.setattr("assistant.features.code.python.best_sandbox", lambda: Landlock(1))
        kept = canary
        for attempt in (f"truncate({str(kept)!r}, 0)", f"open({str(kept)!r}, os.O_TRUNC)", f"kill({os.getpid()}, 0)"):
            assert "PermissionError" in python(f"import os\nos.{attempt}").text
        assert kept.read_text() == "tweet"
        assert python("open('new', 'w').write('x')").status == "ok"

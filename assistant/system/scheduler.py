"""Having the system check for due reminders and routines every minute: by a systemd timer, launchd or cron."""

import os
import shlex
import shutil
import subprocess
import sys
import zlib
from pathlib import Path

from assistant.config.keys import redact
from assistant.config.paths import cache_folder, config_folder, data_folder
from assistant.errors import Failure, MissingSetup
from assistant.phrases import say
from assistant.system.paths import write_atomically

# -P keeps a folder called `assistant` in the working directory from standing in for the package.
_COMMAND = (sys.executable, "-P", "-m", "assistant", "reminders", "check", "--background")
# A routine must find the same files, model and programs as the user's shell does.
_PASSED_ON = (
    *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "TZ", "LANG", "DBUS_SESSION_BUS_ADDRESS", "PATH"),
    *("ASSISTANT_MODEL", "ASSISTANT_BASE_URL", "OPENAI_BASE_URL", "OLLAMA_HOST"),
)
_LONGEST_CRON_COMMAND = 990  # Debian's cron takes no more.


def install() -> str:
    """Gives the name of the scheduler that took the job."""
    chosen = next((each for each in _SCHEDULERS if each.is_available()), None)
    if not (chosen and all(text.isprintable() for text in (*_COMMAND, *_environment().values()))):
        raise MissingSetup(say("system.no_scheduler"))
    remove()
    try:
        chosen.install()
    except Failure:
        remove()
        raise
    return chosen.name


def remove() -> bool:
    """Whether there was anything to remove."""
    installed = [each for each in _SCHEDULERS if each.is_installed()]
    for scheduler in installed:
        scheduler.remove()
    return bool(installed)


def is_installed() -> bool:
    return any(each.is_installed() for each in _SCHEDULERS)


class _Systemd:
    name = "systemd"

    def is_available(self) -> bool:
        return bool(shutil.which("systemctl")) and _run("systemctl", "--user", "show-environment").returncode == 0

    def is_installed(self) -> bool:
        return self._file("timer").exists()

    def install(self) -> None:
        variables = " ".join(self._quoted(f"{name}={value}") for name, value in _environment().items())
        command = " ".join(map(self._quoted, _COMMAND))
        heading = "[Unit]\nDescription=Deliver assistant's reminders\n\n"
        service = f"[Service]\nType=oneshot\nEnvironment={variables}\nExecStart={command}\nLogLevelMax=notice\n"
        timer = "[Timer]\nOnCalendar=minutely\nAccuracySec=1s\n\n[Install]\nWantedBy=timers.target\n"
        write_atomically(self._file("service"), f"{heading}{service}".encode())
        write_atomically(self._file("timer"), f"{heading}{timer}".encode())
        _must("systemctl", "--user", "daemon-reload")
        _must("systemctl", "--user", "enable", "--now", self._file("timer").name)

    def remove(self) -> None:
        _run("systemctl", "--user", "disable", "--now", self._file("timer").name)
        for kind in ("timer", "service"):
            self._file(kind).unlink(missing_ok=True)
        _run("systemctl", "--user", "daemon-reload")

    def _file(self, kind: str) -> Path:
        return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd/user" / f"{_job()}.{kind}"

    def _quoted(self, word: str) -> str:
        escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
        return word if shlex.quote(word) == escaped else f'"{escaped}"'


class _Launchd:
    name = "launchd"

    def is_available(self) -> bool:
        return bool(shutil.which("launchctl"))

    def is_installed(self) -> bool:
        return self._file().exists()

    def install(self) -> None:
        import plistlib

        job = {
            "Label": _job(),
            "ProgramArguments": _COMMAND,
            "EnvironmentVariables": _environment(),
            "StartInterval": 60,
        }
        write_atomically(self._file(), plistlib.dumps(job))
        _must("launchctl", "bootstrap", f"gui/{os.getuid()}", str(self._file()))

    def remove(self) -> None:
        _run("launchctl", "bootout", f"gui/{os.getuid()}/{_job()}")
        self._file().unlink()

    def _file(self) -> Path:
        return Path.home() / "Library/LaunchAgents" / f"{_job()}.plist"


class _Cron:
    name = "cron"

    def is_available(self) -> bool:
        return bool(shutil.which("crontab"))

    def is_installed(self) -> bool:
        return self.is_available() and f"# {_job()}" in _run("crontab", "-l").stdout

    def install(self) -> None:
        variables = _environment()
        if len(self._line(variables).encode()) > _LONGEST_CRON_COMMAND:
            variables.pop("PATH", None)
        self._save([*self._other_lines(), self._line(variables)])

    def remove(self) -> None:
        self._save(self._other_lines())

    def _line(self, variables: dict[str, str]) -> str:
        command = shlex.join(("env", *(f"{name}={value}" for name, value in variables.items()), *_COMMAND))
        return f"* * * * * {command} >/dev/null 2>&1 # {_job()}".replace("%", "\\%")

    def _other_lines(self) -> list[str]:
        """Saving replaces the whole table, so a table that cannot be read must not pass for an empty one."""
        listing = _run("crontab", "-l")
        if listing.returncode and not any(words in listing.stderr.lower() for words in ("no crontab", "no such file")):
            raise _failure(listing)
        lines = listing.stdout.removesuffix("\n").split("\n") if listing.stdout else []
        return [line for line in lines if not line.endswith(f"# {_job()}")]

    def _save(self, lines: list[str]) -> None:
        _must("crontab", "-", given="".join(f"{line}\n" for line in lines))


_SCHEDULERS: tuple[_Systemd | _Launchd | _Cron, ...] = (_Systemd(), _Launchd(), _Cron())


def _job() -> str:
    """Each home folder has a job of its own."""
    return f"assistant-reminders-{zlib.crc32(os.fsencode(data_folder())):08x}"


def _environment() -> dict[str, str]:
    """Other users can read a job's command line, so an address with a password in it is left out."""
    folders = {"ASSISTANT_HOME": str(config_folder()), "ASSISTANT_CACHE": str(cache_folder())}
    values = folders | {name: os.environ.get(name, "") for name in _PASSED_ON}
    return {name: value for name, value in values.items() if os.environ.get(name) and redact(value) == value}


def _run(*command: str, given: str = "") -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            input=given,
            capture_output=True,
            errors="surrogateescape",
            timeout=30,
            env=os.environ | {"LC_ALL": "C"},
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(command, 1, "", type(error).__name__)


def _must(*command: str, given: str = "") -> None:
    if (done := _run(*command, given=given)).returncode:
        raise _failure(done)


def _failure(done: subprocess.CompletedProcess[str]) -> Failure:
    reason = " ".join(done.stderr.split())
    return Failure(say("system.scheduler_failed", command=shlex.join(done.args), reason=reason))

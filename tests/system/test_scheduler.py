import plistlib
import subprocess
from datetime import UTC, datetime

import pytest

from assistant.errors import Failure, MissingSetup
from assistant.features.reminders import store as reminders
from assistant.system import scheduler
from tests.fakes.day import programs
from tests.fakes.programs import CRONTAB

__all__ = ["programs"]


def test_systemd(programs, tmp_path, monkeypatch):
    monkeypatch.setenv("ASSISTANT_HOME", str(tmp_path / '100% "home"'))
    programs.add("systemctl")
    assert scheduler.install() == "systemd"
    service, timer = sorted((tmp_path / ".config/systemd/user").iterdir())
    assert "-m assistant reminders check --background" in service.read_text()
    assert f'"ASSISTANT_HOME={tmp_path}/100%% \\"home\\""' in service.read_text()
    assert ["--user", "enable", "--now", timer.name] in programs.calls("systemctl")
    assert scheduler.remove()
    assert ["--user", "disable", "--now", timer.name] in programs.calls("systemctl")
    assert not (service.exists() or timer.exists())


def test_a_timer_that_will_not_start_does_not_count_as_installed(programs):
    programs.add("systemctl", "sys.exit('unit is masked' if 'enable' in sys.argv else 0)")
    with pytest.raises(Failure, match="unit is masked"):
        scheduler.install()
    assert not scheduler.is_installed()


def test_launchd(programs, tmp_path, home):
    programs.add("launchctl")
    assert scheduler.install() == "launchd"
    [file] = (tmp_path / "Library/LaunchAgents").iterdir()
    assert plistlib.loads(file.read_bytes())["EnvironmentVariables"]["ASSISTANT_HOME"] == str(home)
    assert scheduler.remove()
    assert [call[0] for call in programs.calls("launchctl")] == ["bootstrap", "bootout"]


def test_cron_serves_where_systemd_is_not_running_and_keeps_other_jobs(programs):
    programs.add("systemctl", "sys.exit(1)")
    programs.add("crontab", CRONTAB)
    table, own = programs.folder / "table", "# mine\n\n0 3 * * * backup\n"
    table.write_text(own)
    assert [scheduler.install(), scheduler.install()] == ["cron", "cron"]
    assert table.read_text().count("reminders check") == 1
    assert scheduler.remove()
    assert table.read_text() == own
    assert not scheduler.remove()


def test_the_cron_line_delivers_when_run(programs):
    programs.add("crontab", CRONTAB)
    reminders.add("tea", "user", datetime.now(UTC))
    scheduler.install()
    command = (programs.folder / "table").read_text().removeprefix("* * * * * ")
    (programs.folder / "env").symlink_to("/usr/bin/env")
    subprocess.run(["/bin/sh", "-c", command], env={"PATH": str(programs.folder)}, check=True)
    assert [reminder.text for reminder, _ in reminders.take_unshown()] == ["tea"]


def test_a_crontab_that_cannot_be_read_is_not_overwritten(programs):
    programs.add("crontab", "sys.exit('permission denied')")
    with pytest.raises(Failure, match="permission denied"):
        scheduler.install()
    assert ["-"] not in programs.calls("crontab")


def test_with_no_scheduler_it_says_what_to_run():
    with pytest.raises(MissingSetup, match="reminders check"):
        scheduler.install()


def test_the_job_gets_the_model_but_no_secret(programs, monkeypatch):
    monkeypatch.setenv("ASSISTANT_MODEL", "local")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-hunter2hunter2")
    monkeypatch.setenv("OPENAI_BASE_URL", "https://me:hunter2@example.org")
    programs.add("crontab", CRONTAB)
    scheduler.install()
    line = (programs.folder / "table").read_text()
    assert "ASSISTANT_MODEL=local" in line
    assert "hunter2" not in line

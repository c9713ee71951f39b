"""Fixtures for what goes by the clock: a user in London, with no real desktop or scheduler."""

import json
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
import time_machine

from assistant.cli import build_app
from assistant.config.file import save_settings
from tests.fakes.programs import Programs


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    """Keeps the tests from the machine's own desktop and scheduler."""
    (folder := tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    save_settings({"timezone": "Europe/London"})
    return Programs(folder)


@pytest.fixture
def set_clock():
    """Starts on a Wednesday afternoon, four days before the clocks go forward."""

    def moment(text):
        return datetime.fromisoformat(text).replace(tzinfo=ZoneInfo("Europe/London")).timestamp()

    with time_machine.travel(moment("2027-03-24 14:30"), tick=False) as clock:
        yield lambda text: clock.move_to(moment(text))


@pytest.fixture
def command(capsys, set_clock):
    """Runs a command in this process, by that clock. Gives what it printed, decoded if that is JSON."""

    def run(*arguments):
        build_app([arguments[0]])([*map(str, arguments)], standalone_mode=False)
        printed = capsys.readouterr()
        return json.loads(printed.out) if "--json" in arguments else printed.out + printed.err

    return run

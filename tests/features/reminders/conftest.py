from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
import time_machine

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

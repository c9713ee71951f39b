from pathlib import Path
from types import SimpleNamespace

import pytest

from assistant.coordinator import Coordinator, Options
from assistant.core.approval import Nobody
from assistant.features.undo.slash import COMMANDS
from assistant.system.undo.recording import recording
from assistant.terminal.chat import run_in_own_shell
from assistant.terminal.screen import open_screen


@pytest.fixture
def chat(chat_server):
    with open_screen() as (screen, _):
        yield SimpleNamespace(coordinator=Coordinator(Options(), Nobody(), screen.emit), screen=screen)


def test_it_runs_unconfined_and_its_output_joins_the_conversation_without_keys(chat, capfd, tmp_path, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "sk-0123456789")
    (tmp_path / "outside").write_text("tweet\n")
    run_in_own_shell(chat, f"cat {tmp_path}/outside; echo $SOME_API_KEY; exit 3")
    assert "tweet" in capfd.readouterr().out
    (message,) = chat.coordinator.messages
    assert message.attachments[0].text == "tweet\n[key]\nIt failed with exit status 3."
    assert message.untrusted


def test_slash_undo(chat):
    with chat.coordinator.turn() as turn, recording(turn, "write_file", [Path("made")]):
        Path("made").touch()
    COMMANDS[0].run(chat, "")
    assert not Path("made").exists()

import json

from assistant.config.file import load_settings
from assistant.config.keys import find_key
from tests.fakes.terminal import Terminal


def test_switching_to_a_hosted_model_says_once_that_memories_will_be_sent(assistant, monkeypatch):
    refused = assistant("models", "use", "deepseek")
    assert (refused.returncode, load_settings().model) == (2, "")
    assert "DEEPSEEK_API_KEY" in refused.stderr
    monkeypatch.setenv("DEEPSEEK_API_KEY", "dummy-0123456789")
    assert ["memories" in assistant("models", "use", "deepseek").stderr for _ in range(2)] == [True, False]
    listed = json.loads(assistant("models", "list", "--json").stdout)
    assert [each["id"] for each in listed if each["current"]] == ["deepseek:deepseek-flash"]


def test_a_local_server_needs_no_key_and_no_warning(assistant):
    done = assistant("models", "use", "ollama:qwen3:8b")
    assert (done.returncode, done.stderr, load_settings().model) == (0, "", "ollama:qwen3:8b")


def test_the_switch_asks_for_the_key_and_keeps_it_off_the_screen_and_out_of_the_config(home):
    with Terminal("models", "use") as terminal:
        for question, answer in [
            ("Where should the model run?", "3"),
            ("Enter for deepseek-flash", ""),
            ("Where is the key?", "1"),
            ("DEEPSEEK_API_KEY:", "dummy-0123456789"),
        ]:
            terminal.wait_for(question)
            terminal.press(f"{answer}\r")
        terminal.wait_for("Now using deepseek:deepseek-flash")
        assert "dummy" not in terminal.text + (home / "config.toml").read_text()
    assert find_key("DEEPSEEK_API_KEY", load_settings()) == "dummy-0123456789"
    assert (home / "keys/DEEPSEEK_API_KEY").stat().st_mode & 0o077 == 0

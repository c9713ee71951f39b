import json

from assistant.config.file import load_settings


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

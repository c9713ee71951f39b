import pytest

from assistant.config.file import load_settings, save_settings
from assistant.errors import Misuse


@pytest.fixture
def file(home):
    return home / "config.toml"


def test_the_environment_comes_before_the_file(file, monkeypatch):
    file.write_text('model = "from-file"')
    assert load_settings().model == "from-file"
    monkeypatch.setenv("ASSISTANT_MODEL", "from-environment")
    assert load_settings().model == "from-environment"


def test_a_file_saved_by_windows_reads_like_any_other(file):
    file.write_bytes('\ufeffhome_city = "北京"\r\n\r\n[code]\r\nseconds = 5\r\n'.encode())
    settings = load_settings()
    assert (settings.home_city, settings.code.seconds) == ("北京", 5)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('modle = "x"', "Did you mean `model`"),
        ('[services]\nfrankfurt = "x"', "Did you mean `services.frankfurter`"),
        ('[weather]\nunits = "metric"', "Did you mean `units`"),
        ('units = "furlongs"', "units"),
        ("max_steps = 0", "max_steps"),
        ('timezone = "Mars/Olympus"', "not a time zone"),
        ("model = ", "cannot be used"),
        ("a = " + "[" * 5000, "cannot be used"),
    ],
    ids=range(8),
)
def test_a_mistake_is_named(file, text, said):
    file.write_text(text)
    with pytest.raises(Misuse, match=said):
        load_settings()


def test_saving_keeps_comments_and_refuses_what_is_invalid(file):
    file.write_text("# mine\n[code]\nseconds = 5\n")
    save_settings({"units": "imperial", "weather.service": "juhe"})
    saved = file.read_text()
    with pytest.raises(Misuse):
        save_settings({"code.seconds": -1})
    assert "# mine" in saved
    assert file.read_text() == saved
    assert (load_settings().units, load_settings().weather.service) == ("imperial", "juhe")


def test_the_config_command_sets_each_type(assistant):
    for key, value in [("guided", "True"), ("code.seconds", "9"), ("approvals.commands", "ls, git status")]:
        assert assistant("config", "set", key, value).returncode == 0
    settings = load_settings()
    assert (settings.guided, settings.code.seconds, settings.approvals.commands) == (True, 9, ("ls", "git status"))
    assert assistant("config", "get", "code.seconds").stdout == "9\n"
    assert assistant("config", "set", "unit", "metric").returncode == 2


def test_a_providers_address_and_headers_are_set_apart(assistant, file):
    assistant("config", "set", "providers.anthropic.headers.anthropic-workspace-id", "123")
    assistant("config", "set", "providers.anthropic.base_url", "https://gateway.example/v1")
    assistant("config", "set", "providers.ollama.base_url", "http://nas.example/v1")
    providers = load_settings().providers
    assert (providers.anthropic.headers, providers.gemini.headers) == ({"anthropic-workspace-id": "123"}, {})
    assert (providers.anthropic.base_url, load_settings().base_url) == ("https://gateway.example/v1", "")
    assert "`providers.gemini.base_url`" in assistant("config", "set", "providers.gemni.base_url", "x").stderr

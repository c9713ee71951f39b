import json

import pytest
from typer.testing import CliRunner

from assistant.config.file import load_settings, save_settings
from assistant.features.doctor.cli import app
from assistant.system import requirements


@pytest.fixture(autouse=True)
def no_extras(monkeypatch):
    monkeypatch.setattr(requirements, "find_spec", lambda module: None)


def findings():
    return {each["id"]: each for each in json.loads(CliRunner().invoke(app, ["--json"]).stdout)}


def test_it_names_the_model_that_a_first_run_would_take_and_records_none(monkeypatch, closed_url):
    assert "embedded" in findings()["model"]["detail"]
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-tests")
    assert findings()["model"]["detail"].startswith("openai:")
    save_settings({"base_url": closed_url})
    assert findings()["model"]["state"] == "problem"
    assert load_settings().model == ""


def test_a_missing_extra_is_optional_and_comes_with_its_install_line():
    found = findings()
    for check, package in (("listening", "'av>=19'"), ("seeing", "rapidocr"), ("charts", "matplotlib")):
        assert found[check]["state"] == "optional"
        assert package in found[check]["detail"].partition("pip install")[2]


def test_it_speaks_the_language_that_is_set(assistant):
    save_settings({"language": "zh"})
    assert "内置模型" in assistant("doctor").stdout

"""The docs and the catalogue, checked against the code."""

import re
import tomllib
from pathlib import Path
from string import Formatter

import msgspec
import pytest
import typer

from assistant.cli import COMMANDS, build_app
from assistant.config.file import setting_keys
from assistant.config.settings import Settings
from assistant.models.endpoint import PROVIDERS

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]
PHRASES = {file.stem: tomllib.loads(file.read_text()) for file in (ROOT / "assistant/phrases").glob("*.toml")}
PHRASES |= {
    file.parent.name: tomllib.loads(file.read_text()) for file in ROOT.glob("assistant/features/*/phrases.toml")
}
SOURCE = "\n".join(file.read_text() for file in (ROOT / "assistant").rglob("*.py"))


def mentioned_commands():
    sentences = [each["en"] for area in PHRASES.values() for each in area.values()]
    for text in [*(page.read_text() for page in PAGES), *sentences]:
        blocks = "\n".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL) + re.findall(r"(?m)^    \S.*", text))
        yield from re.findall(r"(?:^ *|\| )assistant (.+)", blocks, re.MULTILINE)
        yield from re.findall(r"`assistant ([^`]+)`", text)


def test_every_mentioned_command_and_option_exists():
    root, lines = typer.main.get_command(build_app(list(COMMANDS))), set(mentioned_commands())
    assert len(lines) > 50
    for line in lines:
        words, command = re.sub(r"\".*?\"|'.*?'| [|>#] .*", "", line).split(), root
        while words and hasattr(command, "commands") and not words[0].startswith("-"):
            names = words.pop(0).replace("\\", "").split("|")
            assert set(names) <= command.commands.keys(), line
            command = command.commands[names[0]]
        commands = [command, root.commands["chat"]] if command is root else [command]
        known = {name for each in commands for option in each.params for name in (*option.opts, *option.secondary_opts)}
        assert {word for word in words if re.fullmatch(r"--?[a-z][a-z-]*", word)} <= known | {"--help"}, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.DOTALL)
    assert [link for link in re.findall(r"\]\((?!http|#)([^)#]+)", prose) if not (page.parent / link).exists()] == []


def test_the_readme_lists_every_page_and_the_models_page_every_provider():
    assert set(re.findall(r"\(docs/(\w+\.md)", (ROOT / "README.md").read_text())) == {
        each.name for each in PAGES if each.parent != ROOT
    }
    models = (ROOT / "docs/models.md").read_text()
    assert all(f"`{name}`" in models and provider.default_model in models for name, provider in PROVIDERS.items())


def test_the_example_config_gives_every_setting_with_its_default():
    text = (ROOT / "config.example.toml").read_text()
    assert msgspec.toml.decode(text, type=Settings) == Settings()
    names = {key.rpartition(".")[2] for key in setting_keys()}
    assert {name for name in names if not re.search(rf"^(# )?{name} = |^\[{name}\]", text, re.MULTILINE)} == set()


def test_the_example_tool_runs(assistant, home):
    (home / "tools").mkdir()
    (home / "tools/mine.py").write_text((ROOT / "docs/extending.md").read_text().split("```python")[1].split("```")[0])
    assert assistant("tools", "run", "count_letters", "word=rhythm").stdout == "rhythm has 6 letters.\n"


def test_every_sentence_is_in_both_languages_and_every_key_has_one():
    def placeholders(sentence):
        return {name for _, name, _, _ in Formatter().parse(sentence) if name}

    for area, sentences in PHRASES.items():
        for name, each in sentences.items():
            assert each.keys() == {"en", "zh"}, (area, name)
            assert placeholders(each["en"]) == placeholders(each["zh"]), (area, name)
    assert [key for key in re.findall(r'say\(\s*"(\w+)\.(\w+)"', SOURCE) if key[1] not in PHRASES[key[0]]] == []

"""`assistant config`."""

import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated

import msgspec
import typer

from assistant.cli.options import Json
from assistant.config.file import get_setting, load_settings, save_settings
from assistant.config.paths import config_file, private
from assistant.config.settings import Settings
from assistant.errors import Misuse
from assistant.phrases import say
from assistant.terminal.output import print_json, print_text

_FREELY_NAMED = ("key_commands", "headers")

app = typer.Typer()
config = typer.Typer(no_args_is_help=True, help="Read and change settings.")
app.add_typer(config, name="config")


@config.command()
def get(key: Annotated[str, typer.Argument(help="All settings if left out.")] = "", json: Json = False) -> None:
    """Show a setting, a section or everything.

    Example: assistant config get weather.service
    """
    settings = load_settings()
    value = get_setting(settings, key) if key else msgspec.to_builtins(settings)
    if json:
        print_json(value)
    elif isinstance(value, dict):
        print_text("\n".join(_lines(value, f"{key}." if key else "")))
    else:
        print_text(value if isinstance(value, str) else msgspec.json.encode(value).decode())


@config.command("set", context_settings={"ignore_unknown_options": True})
def set_setting(key: str, value: str) -> None:
    """Change a setting. The file's comments are kept.

    \b
    Examples:
      assistant config set units imperial
      assistant config set approvals.commands '["ls", "git status"]'
    """
    if key == "model":
        from assistant.cli.models import use

        return use(value)
    return save_settings({key: _typed(key, value)})


@config.command()
def edit() -> None:
    """Open config.toml in your editor, and check it afterwards."""
    from assistant.terminal.device import edit_file

    private(config_file().parent)
    config_file().touch(mode=0o600)
    edit_file(config_file())
    load_settings()


def _typed(key: str, text: str) -> object:
    default = "" if key.rpartition(".")[0].endswith(_FREELY_NAMED) else get_setting(Settings(), key)
    if isinstance(default, str):
        return text
    if isinstance(default, dict):
        raise Misuse(say("config.is_section", key=key))
    with suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(f"value = {text.lower() if isinstance(default, bool) else text}")["value"]
    return [part.strip() for part in text.split(",") if part.strip()] if isinstance(default, tuple) else text


def _lines(table: dict[str, object], prefix: str) -> Iterator[str]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _lines(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name} = {msgspec.json.encode(value).decode()}"

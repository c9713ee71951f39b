"""Reading and changing `config.toml`."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import msgspec

from assistant.config.paths import config_file, private
from assistant.config.settings import Section, Settings
from assistant.errors import Misuse
from assistant.phrases import say

_FROM_ENVIRONMENT = {"model": "ASSISTANT_MODEL", "base_url": "ASSISTANT_BASE_URL"}


def load_settings() -> Settings:
    """The environment, then `config.toml`, then the defaults."""
    overrides = {key: os.environ[name] for key, name in _FROM_ENVIRONMENT.items() if os.environ.get(name)}
    return _validated(_parsed(_text()) | overrides)


def get_setting(settings: Settings, key: str) -> object:
    value: Any = msgspec.to_builtins(settings)
    for part in key.split("."):
        if not isinstance(value, dict) or part not in value:
            raise _unknown(key)
        value = value[part]
    return value


def save_settings(changes: Mapping[str, object]) -> None:
    """Change dotted keys, keeping the file's comments. Nothing is written unless the result is valid."""
    import tomlkit
    from filelock import FileLock

    target = config_file().resolve()
    with FileLock(private(target.parent) / "config.lock"):
        text = _text()
        _parsed(text)
        document = tomlkit.parse(text)
        for key, value in changes.items():
            *sections, name = key.split(".")
            table: Any = document
            for section in sections:
                table = table.setdefault(section, tomlkit.table(is_super_table=section != sections[-1]))
                if not isinstance(table, dict):
                    raise _unknown(key)
            table[name] = value
        _validated(document.unwrap())
        draft = target.with_suffix(".new")
        draft.touch(mode=0o600)
        draft.write_text(tomlkit.dumps(document), encoding="utf-8")
        draft.replace(target)


def setting_keys(section: Section | None = None, prefix: str = "") -> Iterator[str]:
    """The dotted name of every section and setting."""
    for name, value in msgspec.structs.asdict(section or Settings()).items():
        yield prefix + name
        if isinstance(value, Section):
            yield from setting_keys(value, f"{prefix}{name}.")


def _text() -> str:
    try:
        return config_file().read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise Misuse(say("config.not_utf8", path=config_file())) from None


def _parsed(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise Misuse(say("config.invalid", path=config_file(), reason=error)) from None


def _validated(values: dict[str, Any]) -> Settings:
    _check_names(values, Settings())
    try:
        settings = msgspec.convert(values, Settings, strict=False)
    except msgspec.ValidationError as error:
        raise Misuse(say("config.invalid", path=config_file(), reason=str(error).replace("$.", ""))) from None
    if settings.timezone:
        try:
            ZoneInfo(settings.timezone)
        except ZoneInfoNotFoundError, ValueError, OSError:
            raise Misuse(say("config.unknown_zone", zone=settings.timezone)) from None
    return settings


def _check_names(values: dict[str, Any], section: Section, prefix: str = "") -> None:
    for name, value in values.items():
        if name not in section.__struct_fields__:
            raise _unknown(prefix + name)
        if isinstance(inner := getattr(section, name), Section) and isinstance(value, dict):
            _check_names(value, inner, f"{prefix}{name}.")


def _unknown(key: str) -> Misuse:
    from difflib import get_close_matches

    keys = list(setting_keys())
    # A key typed below a [section] header lands in that section, so compare its last part too.
    misplaced = [known for known in keys if known.rpartition(".")[2] == key.rpartition(".")[2]]
    misspelt = get_close_matches(key, misplaced, n=1, cutoff=0.9)
    if close := misspelt or misplaced or get_close_matches(key.lower(), keys, n=1):
        return Misuse(say("config.unknown_key_near", key=key, near=close[0], path=config_file()))
    return Misuse(say("config.unknown_key", key=key, path=config_file()))

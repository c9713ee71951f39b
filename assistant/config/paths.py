"""Where files live: under `ASSISTANT_HOME` and `ASSISTANT_CACHE` if set, else in the platform's usual folders."""

import os
from pathlib import Path


def config_folder() -> Path:
    """Holds what the user writes: `config.toml`, `mcp.json`, `tools/`, `prompts/` and `agents/`."""
    return _folder("ASSISTANT_HOME", "user_config_path")


def data_folder() -> Path:
    """Holds the database and the host's state."""
    return _folder("ASSISTANT_HOME", "user_data_path")


def cache_folder() -> Path:
    """Holds prepared models and installed packages, and nothing personal: homes share it."""
    return _folder("ASSISTANT_CACHE", "user_cache_path")


def config_file() -> Path:
    return config_folder() / "config.toml"


def private(folder: Path) -> Path:
    """The folder, made if need be so that only its owner can enter."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def _folder(variable: str, usual: str) -> Path:
    if chosen := os.environ.get(variable):
        return Path(chosen).expanduser().absolute()
    import platformdirs

    folder: Path = getattr(platformdirs, usual)("assistant", appauthor=False)
    return folder

"""The other programs, each installed in an environment of its own on first use."""

import shutil
import sys
from pathlib import Path

from uv import find_uv_bin

from assistant.config.paths import cache_folder
from assistant.models.embedded.catalogue import DEFAULT, read_manifest
from assistant.models.hub import prepared_folder
from benchmarks.scratch import run
from tests.fakes.real_servers import llama_server

__all__ = ["aichat", "embedded_weights", "from_pypi", "llama_server"]


def from_pypi(name: str, program: str, *requirement: str) -> Path:
    folder = cache_folder() / "peers" / name
    if not (folder / "installed").exists():
        run(find_uv_bin(), "venv", "--allow-existing", "--python", sys.executable, folder)
        run(find_uv_bin(), "pip", "install", "--compile-bytecode", "--python", folder, *(requirement or [name]))
        (folder / "installed").touch()
    return folder / "bin" / program


def aichat() -> Path | None:
    """None without micromamba, which installs it."""
    folder = cache_folder() / "peers" / "aichat"
    if not folder.exists() and shutil.which("micromamba"):
        run("micromamba", "create", "--yes", "--prefix", folder, "--channel", "conda-forge", "aichat")
    return folder / "bin" / "aichat" if folder.exists() else None


def embedded_weights() -> Path:
    folder = prepared_folder(DEFAULT)
    return folder / read_manifest(folder).gguf

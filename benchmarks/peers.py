"""The other programs, each installed in an environment of its own on first use."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import requests
from uv import find_uv_bin

from assistant.config.paths import cache_folder
from benchmarks.scratch import run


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


@contextmanager
def llama_server(gguf: Path) -> Iterator[str]:
    """The base URL of llama.cpp's server, compiled for this processor."""
    python = from_pypi("llama.cpp", "python", "--no-binary", "llama-cpp-python", "llama-cpp-python[server]")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = {
        "model": gguf,
        "host": "127.0.0.1",
        "port": port,
        "n_ctx": 4096,
        "n_threads": os.cpu_count(),
        "logits_all": False,
    }
    command = [python, "-m", "llama_cpp.server", *(f"--{name}={value}" for name, value in options.items())]
    url = f"http://127.0.0.1:{port}/v1"
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None and not _answers(url):
                time.sleep(0.2)
            yield url
        finally:
            server.kill()


def _answers(url: str) -> bool:
    with suppress(requests.ConnectionError):
        return requests.get(f"{url}/models", timeout=5).ok
    return False

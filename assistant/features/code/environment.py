"""The Python that code runs on, and its packages. It is kept in the cache, apart from the assistant's own."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from assistant.config.keys import NETWORK_VARIABLES, child_environment
from assistant.config.paths import cache_folder, private
from assistant.core.messages import new_id
from assistant.errors import Failure
from assistant.phrases import say

_PROGRAMS = "bin" if os.name == "posix" else "Scripts"
_INSTALL_SECONDS = 900


class Environment:
    """Packages sit beside the virtual environment, not in it. uv starts its interpreter outside the sandbox, and
    inside it a package's `.pth` file would then run."""

    def __init__(self) -> None:
        self._interpreter = Path(sys.executable).resolve()
        key = hashlib.sha256(os.fsencode(f"{self._interpreter} {sys.version}")).hexdigest()[:12]
        self._root = cache_folder().resolve() / "environments" / key
        self._venv = self._root / "venv"
        self.packages = self._root / "packages"
        self.python = self._venv / _PROGRAMS / "python"

    @property
    def folders(self) -> list[Path]:
        """What confined code must be able to read."""
        return [self._root, Path(sys.base_prefix).resolve(), self._interpreter]

    def prepare(self) -> None:
        if self._venv.exists():
            return
        draft = private(self._root) / new_id()
        self._uv("venv", "--no-project", "--python", str(self._interpreter), str(draft))
        try:
            draft.rename(self._venv)
        except OSError:  # Another process got there first.
            shutil.rmtree(draft)

    def install(self, distributions: Sequence[str]) -> None:
        """Wheels only: building from source would run the package's code unconfined."""
        options = ("--only-binary", ":all:", "--python", str(self._venv), "--target", str(self.packages))
        self._uv("pip", "install", *options, "--compile-bytecode", "--", *distributions)

    def activated(self, variables: dict[str, str], folder: Path) -> dict[str, str]:
        """The variables under which `python` is this one, and finds its packages and the folder's modules."""
        programs = (self._venv / _PROGRAMS, self.packages / _PROGRAMS, variables.get("PATH", ""), os.defpath)
        return variables | {
            "PATH": os.pathsep.join(str(each) for each in programs if each),
            "PYTHONPATH": os.pathsep.join((str(folder), str(self.packages))),
            "PYTHONUNBUFFERED": "1",
            "PYTHONUTF8": "1",
            "PYTHONDONTWRITEBYTECODE": "1",
            "MPLBACKEND": "Agg",
            "OPENBLAS_NUM_THREADS": "4",  # Each thread reserves memory that counts against the limit.
            "TERM": "dumb",
        }

    def _uv(self, *arguments: str) -> None:
        """It runs in the cache, where no `uv.toml` that code has written can choose the index."""
        from uv import find_uv_bin

        done = subprocess.run(
            [find_uv_bin(), "--quiet", *arguments],
            cwd=self._root,
            env=child_environment((*NETWORK_VARIABLES, "UV_*", "XDG_*", "*APPDATA")),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_INSTALL_SECONDS,
        )
        if done.returncode:
            raise Failure(say("code.install_failed", reason=" ".join(done.stderr.split())[-500:]))

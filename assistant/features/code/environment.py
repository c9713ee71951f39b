"""The programs that code finds: the project's own environment, or a Python of ours that is kept in the cache."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from assistant.config.keys import NETWORK_VARIABLES, child_environment
from assistant.config.paths import cache_folder, private
from assistant.core.messages import new_id
from assistant.errors import Failure
from assistant.phrases import say
from assistant.system.sandbox.rules import personal_paths
from assistant.system.typed_paths import real_path

_PROGRAMS = "bin" if os.name == "posix" else "Scripts"
_INSTALL_SECONDS = 900
_TOOLCHAINS = ("JAVA_HOME", "GOROOT", "PYENV_ROOT", "NVM_DIR")


class Activated(Struct, frozen=True):
    variables: dict[str, str]
    folders: list[Path]
    """What confined code must be able to read."""


def for_commands(folder: Path) -> Activated:
    """The activated virtual or conda environment, else the folder's own `.venv`, else ours."""
    toolchains = {name: os.environ[name] for name in _TOOLCHAINS if os.environ.get(name)}
    candidates = [("VIRTUAL_ENV", os.environ.get("VIRTUAL_ENV"))]
    candidates += [("VIRTUAL_ENV", str(each.parent)) for each in folder.glob(".venv/pyvenv.cfg")]
    candidates += [("CONDA_PREFIX", os.environ.get("CONDA_PREFIX"))]
    if project := next(((name, Path(root)) for name, root in candidates if root and Path(root).is_dir()), None):
        name, root = project
        # Code could have aimed a link in the working folder anywhere, so what it leads to is not opened.
        folders = [each for each in (root, *_base_python(root)) if _is_beyond_code(each, folder)]
        python = Activated({name: str(root), "PATH": _search_path(root / _PROGRAMS)}, folders)
    else:
        python = Environment().activated(folder)
    roots = {each for root in (*python.folders, *map(Path, toolchains.values())) for each in (root, root.resolve())}
    return Activated(toolchains | python.variables, [each for each in roots if not Path.home().is_relative_to(each)])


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

    def _prepare(self) -> None:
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
        self._prepare()
        options = ("--only-binary", ":all:", "--python", str(self._venv), "--target", str(self.packages))
        self._uv("pip", "install", *options, "--compile-bytecode", "--", *distributions)

    def activated(self, folder: Path) -> Activated:
        """With `python` as this one, which finds its packages and the folder's modules."""
        self._prepare()
        variables = {
            "PATH": _search_path(self._venv / _PROGRAMS, self.packages / _PROGRAMS),
            "PYTHONPATH": os.pathsep.join((str(folder), str(self.packages))),
            "MPLBACKEND": "Agg",
            "OPENBLAS_NUM_THREADS": "4",  # Each thread reserves memory that counts against the limit.
        }
        return Activated(variables, [self._root])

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


def _search_path(*first: Path) -> str:
    return os.pathsep.join(str(each) for each in (*first, os.environ.get("PATH"), os.defpath) if each)


def _base_python(environment: Path) -> list[Path]:
    """The installation that a virtual environment links to, by each of its names."""
    links = [each for each in (environment / _PROGRAMS).glob("python*") if each.is_symlink()]
    roots = {target.parent.parent for each in links for target in (each.readlink(), real_path(each))}
    return [root for root in roots if root.is_absolute() and any(root.glob("lib*/python3*/os.py"))]


def _is_beyond_code(path: Path, folder: Path) -> bool:
    hidden = [each for each in personal_paths(folder) if folder in each.parents]
    names = (path, real_path(path))
    return all(not name.is_relative_to(folder) or any(map(name.is_relative_to, hidden)) for name in names)

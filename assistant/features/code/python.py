"""`run_python`, the packages that a program needs, and the Python that code runs on: the project's, or one of ours."""

import ast
import hashlib
import os
import re
import shutil
import subprocess
import sys
import textwrap
import tomllib
import traceback
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from assistant.config.keys import NETWORK_VARIABLES, child_environment
from assistant.config.paths import cache_folder, private
from assistant.core.approval import Action
from assistant.core.events import Progress
from assistant.core.messages import Result, new_id
from assistant.core.turn import Turn
from assistant.errors import BadArguments, Failure
from assistant.features.code.workplace import Activated, Workplace, edit_notes, report
from assistant.phrases import say
from assistant.system.paths import real_path
from assistant.system.sandbox.choice import best_sandbox
from assistant.system.sandbox.rules import personal_paths
from assistant.text.markdown import escaped

_PROGRAMS = "bin" if os.name == "posix" else "Scripts"
_INSTALL_SECONDS = 900
_TOOLCHAINS = ("JAVA_HOME", "GOROOT", "PYENV_ROOT", "NVM_DIR")

_FILE = "program.py"
_FENCED = re.compile(r"\s*```(?:py\w*)?[ \t]*\n(.*?)\n?```\s*", re.DOTALL)
_DISTRIBUTION = re.compile(r"[A-Za-z0-9]([A-Za-z0-9_]*[A-Za-z0-9])?")


class Needs(Struct, frozen=True):
    known: tuple[str, ...] = ()
    unknown: tuple[str, ...] = ()
    """Not among the well-known packages or the user's own list. Models invent names, and others register them."""

    @property
    def all(self) -> tuple[str, ...]:
        return (*self.known, *self.unknown)


def run_program(turn: Turn, code: str, *, network: bool) -> Result:
    code = textwrap.dedent(fenced[1] if (fenced := _FENCED.fullmatch(code)) else code)
    if not code.strip():
        raise BadArguments(say("code.no_code"))
    workplace, environment = Workplace(turn, best_sandbox(), network=network), Environment()
    places, allowed = (workplace.folder, environment.packages), turn.settings.approvals.packages
    try:
        names = ", ".join(needs_of(ast.parse(code, _FILE), places, allowed).all)
        summary = say("code.install_and_run", names=names) if names else say("code.run_python")
        approved = workplace.approve(Action("run_python", summary, code, "python"))
        needs = needs_of(ast.parse(approved, _FILE), places, allowed)
    except SyntaxError as error:
        text = "".join(traceback.format_exception_only(error)).rstrip()
        shown = escaped(say("code.not_python", line=error.lineno or 1, reason=error.msg))
        return Result(text, shown, status="error", failure="bad_arguments")
    notes = _install(turn, environment, needs) + edit_notes(code, approved)

    def command(scratch: Path) -> list[str]:
        (scratch / _FILE).write_text(approved, encoding="utf-8")
        return [str(environment.python), str(scratch / _FILE)]

    run = workplace.run("run_python", command, environment.activated(workplace.folder), turn.settings.code.seconds)
    result = report(turn, run, notes)
    if run.ending.status and result.status == "ok" and f'File "{_FILE}"' in run.output:
        return structs.replace(result, status="error", failure="bad_arguments", final=False)  # The program is at fault.
    # A program that shows nothing has probably left out its `print`.
    return structs.replace(result, final=bool(run.output.strip() or run.recording.changes or run.ending.stopped))


def _install(turn: Turn, environment: Environment, needs: Needs) -> list[str]:
    for name in needs.unknown:
        warning = say("code.unknown_package", name=name)
        turn.gate.approve(Action("install", say("code.install", name=name), warnings=(warning,), keyboard_only=True))
    if not needs.all:
        return []
    turn.emit(Progress(say("code.installing", names=", ".join(needs.all))))
    try:
        environment.install(needs.all)
    finally:
        turn.emit(Progress(""))
    return [say("code.installed", names=", ".join(needs.all))]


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


def needs_of(program: ast.Module, places: Sequence[Path], allowed: Sequence[str]) -> Needs:
    """What must be installed for the imports that are not found in the standard library or any of the places."""
    trusted = {_normal(name) for name in allowed}
    optional = {id(node) for guard in ast.walk(program) if _allows_failure(guard) for node in ast.walk(guard)}
    known, unknown = set(), set()
    for node in ast.walk(program):
        for name in _modules(node):
            module, distribution = _well_known(name)
            if module in sys.stdlib_module_names or any(_holds(place, module) for place in places):
                continue
            if distribution or _normal(module) in trusted:
                known.add(distribution or _normal(module))
            elif id(node) not in optional and _DISTRIBUTION.fullmatch(module):
                unknown.add(_normal(module))
    return Needs(tuple(sorted(known)), tuple(sorted(unknown)))


def _modules(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Import(names):
            yield from (each.name for each in names)
        case ast.ImportFrom(module, names, 0):
            yield from (f"{module}.{each.name}" for each in names)
        case ast.Attribute(attr=method) if method in _table()["implied"]:
            yield _table()["implied"][method]


def _allows_failure(node: ast.AST) -> bool:
    handlers = node.handlers if isinstance(node, ast.Try) else []
    return any(each.type and re.search("ImportError|ModuleNotFoundError", ast.unparse(each.type)) for each in handlers)


def _well_known(name: str) -> tuple[str, str]:
    """The part of a dotted name that a distribution provides, and that distribution, or "" if it is not listed."""
    parts = name.split(".")
    for module in (".".join(parts[:2]), parts[0]):
        if module in _table()["renamed"]:
            return module, _table()["renamed"][module]
    return parts[0], _normal(parts[0]) if parts[0] in _table()["same_name"] else ""


def _holds(place: Path, module: str) -> bool:
    """A folder of data that shares a package's name does not count."""
    path = place.joinpath(*module.split("."))
    files = (path.parent.glob(f"{path.name}{ending}") for ending in (".py", ".*so", ".*pyd", "/*.py"))
    return any(any(found) for found in files)


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("well_known.toml").read_text(encoding="utf-8"))

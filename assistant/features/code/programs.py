"""`run_python`, and the distributions that a program needs, which are found by parsing it."""

import ast
import re
import sys
import textwrap
import tomllib
import traceback
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from assistant.core.approval import Action
from assistant.core.events import Progress
from assistant.core.messages import Result
from assistant.core.turn import Turn
from assistant.errors import BadArguments
from assistant.features.code.environment import Environment
from assistant.features.code.report import report
from assistant.features.code.workplace import Workplace
from assistant.phrases import say
from assistant.system.sandbox.choice import best_sandbox
from assistant.text.markdown import escaped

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
    notes = _install(turn, environment, needs) + ([say("code.edited", code=approved)] if approved != code else [])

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

"""`run_python`."""

import ast
import re
import textwrap
import traceback
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from assistant.core.approval import Action
from assistant.core.events import Notice, Progress
from assistant.core.messages import Result
from assistant.core.structured import structured
from assistant.core.turn import Turn
from assistant.errors import BadArguments, Failure
from assistant.features.code.packages import Needs, needs_of
from assistant.features.code.report import report
from assistant.features.code.workplace import Workplace
from assistant.phrases import say
from assistant.prompts import prompt
from assistant.system.sandbox.choice import best_sandbox
from assistant.text.markdown import escaped

_FILE = "program.py"
_FENCED = re.compile(r"\s*```(?:py\w*)?[ \t]*\n(.*?)\n?```\s*", re.DOTALL)
_PYTHON_ERROR = re.compile(r"^\w*Error\b.*", re.MULTILINE)


class Repaired(Struct):
    code: Annotated[str, Meta(min_length=1)]


def run_program(turn: Turn, code: str, *, network: bool) -> Result:
    """A larger model reads an error and tries again by itself. A small one is led through one repair here."""
    typed_by_user = code.strip() in turn.request
    code = textwrap.dedent(fenced[1] if (fenced := _FENCED.fullmatch(code)) else code)
    if not code.strip():
        raise BadArguments(say("code.no_code"))
    if typed_by_user or not turn.model.profile.small:
        return _attempt(turn, code, network=network)
    result = _attempt(turn, _printing_its_value(code), network=network)
    errors = _PYTHON_ERROR.findall(result.text) if result.status == "error" else []
    if errors and (repaired := _repair(turn, code, errors[-1][:300])) != code:
        return _attempt(turn, _printing_its_value(repaired), network=network)
    return result


def _attempt(turn: Turn, code: str, *, network: bool) -> Result:
    sandbox = best_sandbox()
    workplace = Workplace(turn, sandbox)
    try:
        needs = _needs(turn, workplace, code)
        names = ", ".join(needs.all)
        summary = say("code.install_and_run", names=names) if names else say("code.run_python")
        approved = workplace.approve(Action("run_python", summary, code, "python"), network=network)
        if approved != code:
            needs = _needs(turn, workplace, approved)
    except SyntaxError as error:
        text = "".join(traceback.format_exception_only(error)).rstrip()
        shown = escaped(say("code.not_python", line=error.lineno or 1, reason=error.msg))
        return Result(text, shown, status="error", failure="bad_arguments")
    for name in needs.unknown:
        warning = say("code.unknown_package", name=name)
        turn.gate.approve(Action("install", say("code.install", name=name), warnings=(warning,), keyboard_only=True))
    if needs.all:
        workplace.install(needs.all)

    def command(scratch: Path) -> list[str]:
        (scratch / _FILE).write_text(approved, encoding="utf-8")
        return [str(workplace.environment.python), str(scratch / _FILE)]

    run = workplace.run("run_python", command, network=network)
    notes = [say("code.installed", names=", ".join(needs.all))] if needs.all else []
    return report(turn, run, sandbox, notes + ([say("code.edited", code=approved)] if approved != code else []))


def _needs(turn: Turn, workplace: Workplace, code: str) -> Needs:
    places = (workplace.folder, workplace.environment.packages)
    return needs_of(ast.parse(code, _FILE), places, turn.settings.approvals.packages)


def _printing_its_value(code: str) -> str:
    """Small models write as if for a notebook, and end on a bare expression."""
    try:
        program = ast.parse(code)
    except SyntaxError:
        return code
    if "print(" in code or not program.body or not isinstance(last := program.body[-1], ast.Expr):
        return code
    program.body[-1:] = ast.parse(f"if (result := {ast.unparse(last)}) is not None: print(result)").body
    return ast.unparse(program)


def _repair(turn: Turn, code: str, error: str) -> str:
    turn.emit(Notice(error, warning=True))
    turn.emit(Progress(say("code.repairing")))
    question = f"Task: {turn.request[:600]}\n\nProgram:\n{code}\n\nError: {error}"
    try:
        return structured(turn, Repaired, prompt("code.repair_code"), question, purpose="code", max_tokens=400).code
    except Failure:
        return code
    finally:
        turn.emit(Progress(""))

"""The specialists on offer, who does which part of a task, and running them."""

import threading
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct, structs

from assistant.config.paths import config_folder
from assistant.config.settings import Positive
from assistant.core.approval import Nobody
from assistant.core.budget import clip
from assistant.core.cancellation import together
from assistant.core.events import Checklist, Emit, Event, ItemState, Notice, Text
from assistant.core.hooks import every_hook
from assistant.core.loop import run_loop
from assistant.core.messages import Attachment, Message, Result, exchanges
from assistant.core.model import Request
from assistant.core.questions import ask, narrowed
from assistant.core.turn import Turn
from assistant.errors import BadArguments, Failure
from assistant.models.choice import ChosenModel
from assistant.phrases import say
from assistant.prompts import prompt

_SHIPPED = Path(__file__).with_name("agents")

_Line = Annotated[str, Meta(pattern=r"\S")]
_MOST_SPECIALISTS = 4

# These start loops of their own, which would escape the specialist's budget.
_NEVER_HANDED_ON = ("delegate", "plan")


class Specialist(Struct, frozen=True, forbid_unknown_fields=True):
    name: _Line
    capabilities: _Line | tuple[_Line, ...]
    instructions: _Line
    tools: tuple[str, ...] = ()
    """Names or globs. It gets those that its caller has too."""
    model: str = ""
    max_steps: Positive = 6
    builds_on_others: bool = False
    """It works on what others made, so it waits for them."""

    @property
    def summary(self) -> str:
        return self.capabilities if isinstance(self.capabilities, str) else "; ".join(self.capabilities)


def _users_folder() -> Path:
    return config_folder() / "agents"


def load_specialists(emit: Emit) -> dict[str, Specialist]:
    """By lower-case name. A file of the user's replaces a shipped one of the same name; a broken one is left out."""
    roster = {}
    for file in (file for folder in (_SHIPPED, _users_folder()) for file in sorted(folder.glob("[!.]*.toml"))):
        try:
            fields = tomllib.loads(file.read_text(encoding="utf-8-sig"))
            specialist = msgspec.convert({"name": file.stem} | fields, Specialist, strict=False)
        except (OSError, ValueError, msgspec.ValidationError, RecursionError) as error:
            emit(Notice(say("specialists.broken_file", path=file, reason=error), warning=True))
        else:
            roster[specialist.name.lower()] = specialist
    return roster


def print_specialists(specialists: Iterable[Specialist]) -> None:
    from assistant.terminal.output import print_notice, print_table

    headings = (say("specialists.name"), say("specialists.capabilities"), say("specialists.tools"))
    rows = [
        (f"{each.name} ({each.model})" if each.model else each.name, each.summary, ", ".join(each.tools))
        for each in specialists
    ]
    print_table(headings, rows, empty="")
    print_notice(say("specialists.add_your_own", path=_users_folder()))


class Assignment(Struct, frozen=True):
    specialist: Specialist
    task: str


Stages = list[list[Assignment]]
"""The assignments of one stage run together, and see the results of the stages before."""


class _Part(Struct):
    who: str
    task: Annotated[str, Meta(min_length=1, max_length=2000)]


class _Split(Struct):
    parts: list[_Part]
    together: bool


class _Work(Struct, frozen=True):
    name: str
    text: str
    failure: Failure | None = None
    results: tuple[Result, ...] = ()


def hand_over(turn: Turn, task: str, names: Sequence[str] = ()) -> Result:
    """Have the named specialists, or else those that the model picks, do the task. Each is credited with its part."""
    if not task.strip():
        raise BadArguments(say("specialists.no_task"))
    roster = load_specialists(turn.emit)
    stages = _named(task, names, roster) if names else _chosen(turn, task, roster)
    done = _Team(turn, stages).run()
    failures = [work.failure for work in done if work.failure]
    if len(failures) == len(done):
        raise failures[0]
    results = [result for work in done for result in work.results]
    return Result(
        "\n\n".join(f"**{say('specialists.by', name=work.name)}**\n\n{work.text}" for work in done),
        final=True,
        outside=turn.sources.tainted,
        links=tuple(link for result in results for link in result.links),
        credit=" · ".join(dict.fromkeys(result.credit for result in results if result.credit)),
    )


def _named(task: str, names: Sequence[str], roster: Mapping[str, Specialist]) -> Stages:
    """The caller has chosen who works on the task, one after another."""
    if unknown := [name for name in names if name.lower() not in roster]:
        raise BadArguments(say("specialists.unknown", name=unknown[0], names=", ".join(roster)))
    if len(names) > _MOST_SPECIALISTS:
        raise BadArguments(say("specialists.too_many", most=_MOST_SPECIALISTS))
    return [[Assignment(roster[name.lower()], task)] for name in names]


def _chosen(turn: Turn, task: str, roster: Mapping[str, Specialist]) -> Stages:
    """The model splits the task."""
    listing = "\n".join(f"- {name}: {each.summary}" for name, each in roster.items())
    part = narrowed(_Part, "who", Literal[tuple(roster)])
    shape = narrowed(_Split, "parts", Annotated[list[part], Meta(min_length=1, max_length=_MOST_SPECIALISTS)])  # type: ignore[valid-type]
    split = ask(turn, shape, "specialists.split", task, background=listing)
    parts = list(dict.fromkeys((each.who, each.task) for each in split.parts))
    stages: Stages = []
    for who, share in parts:
        # With nothing to split, the task's own words are better than a retelling.
        assignment = Assignment(roster[who], share if len(parts) > 1 else task)
        if stages and split.together and not assignment.specialist.builds_on_others:
            stages[-1].append(assignment)
        else:
            stages.append([assignment])
    return stages


class _Team:
    def __init__(self, turn: Turn, stages: Stages) -> None:
        self._turn = turn
        self._stages = stages
        self._states: dict[Assignment, ItemState] = {each: "waiting" for stage in stages for each in stage}
        self._showing = threading.Lock()

    def run(self) -> list[_Work]:
        attached = _under_discussion(self._turn)
        done: list[_Work] = []
        try:
            for stage in self._stages:
                material = attached + tuple(Attachment(work.name, work.text) for work in done if not work.failure)
                done += together([partial(self._do, each, material) for each in stage], self._turn.cancel)
                # Later stages were to build on this one.
                if all(work.failure for work in done):
                    break
        finally:
            self._turn.emit(Checklist(()))
        return done

    def _do(self, assignment: Assignment, material: tuple[Attachment, ...]) -> _Work:
        name = assignment.specialist.name
        self._show(assignment, "running")
        try:
            turn = _turn_for(self._turn, assignment.specialist)
            outcome = run_loop(turn, self._request(turn, assignment, material))
            turn.cancel.check()
            results = tuple(result for _, result in outcome.calls)
            # On a small model, a tool's error stands in for the answer.
            if results and results[-1].status != "ok" and outcome.answer == results[-1].shown:
                raise Failure(outcome.answer)
        except Failure as failure:
            self._show(assignment, "failed")
            return _Work(name, say("specialists.failed", reason=failure), failure)
        self._show(assignment, "done")
        return _Work(name, outcome.answer, results=results)

    def _request(self, turn: Turn, assignment: Assignment, material: tuple[Attachment, ...]) -> Request:
        rules = prompt("specialists.specialist", now=f"{turn.now():%A %Y-%m-%d}")
        parts = (assignment.specialist.instructions, rules, *(hooks.instructions(turn) for hooks in every_hook()))
        message, specs = Message("user", assignment.task, "model", material), tuple(tool.spec for tool in turn.tools)
        return Request("\n\n".join(filter(None, parts)), [message], specs, purpose="specialists")

    def _show(self, assignment: Assignment, state: ItemState) -> None:
        with self._showing:
            self._states[assignment] = state
            items = ((f"{each.specialist.name}: {each.task}", state) for each, state in self._states.items())
            self._turn.emit(Checklist(tuple(items)))


def _under_discussion(turn: Turn) -> tuple[Attachment, ...]:
    """What "this" in a task may mean: the last two exchanges, and what was attached to them."""
    recent = [message for exchange in exchanges(turn.sources.messages)[-2:] for message in exchange]
    lines = []
    for message in recent:
        calls = [str(call) for call in message.calls if call.name != "delegate"]
        said = clip(message.text, turn.model.profile.room // 4) if message.role == "tool" else message.text
        lines += [f"{message.role}: {text}" for text in (said, *calls) if text]
    attached = tuple(each for message in recent for each in message.attachments if each.text)
    return (*attached, Attachment("the conversation so far", "\n".join(lines))) if lines else attached


def _turn_for(turn: Turn, specialist: Specialist) -> Turn:
    """The gate and the record of sources stay the caller's, so approvals and distrust of outside text carry over."""

    def emit(event: Event) -> None:
        if not isinstance(event, Text):
            turn.emit(event)

    tools = tuple(
        tool
        for tool in turn.tools
        if tool.spec.name not in _NEVER_HANDED_ON and any(fnmatchcase(tool.spec.name, g) for g in specialist.tools)
    )
    settings = structs.replace(turn.settings, max_steps=min(specialist.max_steps, turn.settings.max_steps))
    model = ChosenModel(specialist.model, settings, emit, counted=not turn.private) if specialist.model else turn.model
    return structs.replace(turn, tools=tools, settings=settings, model=model, emit=emit, user=Nobody())

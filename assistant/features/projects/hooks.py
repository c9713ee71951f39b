"""Instructions join the system prompt, and skills are listed with their tool. These are words, and approve nothing."""

from collections.abc import Sequence
from copy import copy
from functools import partial

from assistant.core.budget import clip, tokens
from assistant.core.events import Notice
from assistant.core.hooks import Hooks
from assistant.core.messages import Attachment, Message
from assistant.core.model import ToolSpec
from assistant.core.turn import Tool, Turn
from assistant.errors import BadArguments
from assistant.features.projects.project import Project, decide, decisions, in_force, load_skills, text_of
from assistant.features.projects.tools import skill
from assistant.phrases import say
from assistant.prompts import prompt

_LONGEST_DESCRIPTION = 1024


class _Projects(Hooks):
    def __init__(self) -> None:
        self._said: set[tuple[str, object]] = set()

    def prepare(self, turn: Turn, message: Message, attached: Sequence[str | Attachment]) -> Message:
        project = Project(turn.folder)
        files = project.instructions + project.skills
        if not files:
            return message
        if not (turn.gate.yes or str(project.root) in decisions()) and self._is_new(turn, project.root):
            _ask_for_trust(turn, project)
        if decisions().get(str(project.root), turn.gate.yes):
            for file in files:
                if not project.holds(file):
                    self._warn(turn, say("projects.leads_outside", path=file))
        return message

    def offered(self, turn: Turn, tools: Sequence[Tool]) -> Sequence[Tool]:
        """The list is in the tool's description, since that is all that a small model sees while it chooses."""
        others = [tool for tool in tools if tool is not skill]
        if len(others) == len(tools) or not (skills := load_skills(in_force(turn)[1], partial(self._warn, turn))):
            return others
        longest = min(turn.model.profile.room * 2 // len(skills), _LONGEST_DESCRIPTION)
        lines = "\n".join(f"- {name}: {each.description[:longest]}" for name, each in skills.items())
        properties = skill.spec.parameters["properties"] | {"name": {"type": "string", "enum": list(skills)}}
        listing = copy(skill)
        listing.spec = ToolSpec(
            "skill", prompt("projects.skills", skills=lines), skill.spec.parameters | {"properties": properties}
        )
        return [*others, listing]

    def instructions(self, turn: Turn) -> str:
        texts = {}
        for file in in_force(turn)[0]:
            try:
                texts[file] = text_of(file)
            except BadArguments as problem:
                self._warn(turn, str(problem))
        room = turn.model.profile.room if texts else 0
        for done, file in enumerate(sorted(texts, key=lambda file: len(texts[file]))):
            share = room // (len(texts) - done)  # What the short ones leave goes to the long.
            if tokens(texts[file]) > share:
                self._warn(turn, say("projects.cut", path=file, tokens=share))
            texts[file] = clip(texts[file], share)
            room -= tokens(texts[file])
        return "\n\n".join(
            prompt("projects.instructions", path=file, text=texts[file]) for file in texts if texts[file]
        )

    def _warn(self, turn: Turn, problem: str) -> None:
        if self._is_new(turn, problem):
            turn.emit(Notice(problem, warning=True))

    def _is_new(self, turn: Turn, subject: object) -> bool:
        """Each matter is raised once in a conversation."""
        new = (turn.conversation, subject) not in self._said
        self._said.add((turn.conversation, subject))
        return new


def _ask_for_trust(turn: Turn, project: Project) -> None:
    names = [str(file.relative_to(project.root)) for file in project.instructions]
    found = ", ".join([*names, *([say("projects.skills", count=len(project.skills))] if project.skills else [])])
    trust, distrust = say("projects.trust"), say("projects.distrust")
    if answer := turn.user.ask(say("projects.ask", path=project.root, found=found), (trust, distrust)):
        decide(project.root, answer == trust)
    if answer != trust:
        turn.emit(Notice(say("projects.not_used", found=found)))


HOOKS = _Projects()

"""`skill`."""

from typing import Annotated

from assistant.core.tool import Result, Turn, tool
from assistant.errors import BadArguments
from assistant.phrases import say
from assistant.prompts import prompt


@tool
def skill(turn: Turn, name: str, file: Annotated[str, "one that the skill refers to"] = "") -> Result:
    """Load a listed skill's instructions, or one of its files."""
    from assistant.features.projects.project import in_force, load_skills, text_of
    from assistant.system.paths import is_secret, real_path

    skills = load_skills(in_force(turn)[1])
    if not (found := skills.get(name)):
        raise BadArguments(say("projects.no_skill", name=name, names=", ".join(skills) or "-"))
    if not file:
        instructions = prompt("projects.skill", name=name, folder=found.folder, body=found.body)
        return Result(instructions, say("projects.loaded"), lasting=True)
    folder = real_path(found.folder)
    path = real_path(folder / file)
    if not (path.is_relative_to(folder) and path.is_file()) or is_secret(path, folder):
        raise BadArguments(say("projects.no_file", name=name, file=file))
    return Result(text_of(path))

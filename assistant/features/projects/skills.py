"""Skills as agentskills.io defines them: a folder with a `SKILL.md`, whose front matter says what it is for."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec import Struct

from assistant.errors import BadArguments
from assistant.features.projects.project import text_of
from assistant.phrases import say

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)(.*)", re.DOTALL)
# Many skills are written for parsers that let a plain description hold ": ", which YAML does not.
_PLAIN_DESCRIPTION = re.compile(r"^description: +(?=[^\"'|>\s])", re.MULTILINE)


class Skill(Struct, frozen=True):
    name: str
    description: str
    body: str
    folder: Path


def load(files: Iterable[Path], warn: Callable[[str], object] = lambda problem: None) -> dict[str, Skill]:
    """By name. A later one takes the place of an earlier, and a faulty one costs only itself."""
    skills = {}
    for file in files:
        try:
            skill = _parsed(file)
        except BadArguments as problem:
            warn(str(problem))
        else:
            skills[skill.name] = skill
    return skills


def _parsed(file: Path) -> Skill:
    import yaml

    parts = _FRONT_MATTER.match(text_of(file))
    try:
        front = _PLAIN_DESCRIPTION.sub("description: >-\n ", parts[1]) if parts else ""
        fields = yaml.load(front, yaml.BaseLoader)  # It makes nothing but strings, lists and mappings.
    except yaml.YAMLError:
        fields = None
    if not (parts and isinstance(fields, dict) and isinstance(purpose := fields.get("description"), str) and purpose):
        raise BadArguments(say("projects.bad_skill", path=file))
    name = str(fields.get("name") or file.parent.name)
    return Skill(name, " ".join(purpose.split()), parts[2].strip(), file.parent)

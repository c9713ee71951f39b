"""Finding and reading instructions and skills, and which folders are trusted to give them."""

import os
import re
from collections.abc import Callable, Iterable
from glob import glob
from pathlib import Path

import msgspec
from msgspec import Struct

from assistant.config.paths import config_folder, data_folder, private
from assistant.core.turn import Turn
from assistant.errors import BadArguments, Misuse
from assistant.phrases import say
from assistant.system.paths import real_path

_SKILLS = ".agents/skills"
_MOST_BYTES = 1_000_000
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)(.*)", re.DOTALL)
# Many skills are written for parsers that let a plain description hold ": ", which YAML does not.
_PLAIN_DESCRIPTION = re.compile(r"^description: +(?=[^\"'|>\s])", re.MULTILINE)


class Project:
    """The folders from a repository's root down to the working folder. Outside a repository, that folder alone."""

    def __init__(self, folder: Path) -> None:
        folder, home = real_path(folder), real_path(Path.home())
        upwards = [folder, *folder.parents]
        # A home that is a repository of dotfiles would make one project of every download in it.
        self.root = next((each for each in upwards if each != home and os.path.lexists(each / ".git")), folder)
        folders = upwards[upwards.index(self.root) :: -1]
        self.instructions = [file for each in folders for file in _instructions_in(each)]
        self.skills = [file for each in folders if each != home for file in _skills_in(each / _SKILLS)]

    def holds(self, file: Path) -> bool:
        """A cloned repository may hold a link that would send the user's keys to the model."""
        from assistant.system.paths import is_secret

        real = real_path(file)
        return real.is_relative_to(self.root) and not is_secret(real, self.root)


def in_force(turn: Turn) -> tuple[list[Path], list[Path]]:
    """The `AGENTS.md` and the `SKILL.md` files to use. The user's own come first, and the nearest last."""
    instructions = _instructions_in(config_folder())
    skills = _skills_in(Path.home() / _SKILLS) + _skills_in(config_folder() / "skills")
    project = Project(turn.folder)
    if (project.instructions or project.skills) and decisions().get(str(project.root), turn.gate.yes):
        instructions += filter(project.holds, project.instructions)
        skills += filter(project.holds, project.skills)
    return list(dict.fromkeys(instructions)), skills


def decisions() -> dict[str, bool]:
    """For each project's root that the user has been asked about, whether it is trusted."""
    try:
        return msgspec.json.decode(_record().read_bytes(), type=dict[str, bool])
    except FileNotFoundError:
        return {}
    except msgspec.DecodeError:
        raise Misuse(say("projects.damaged", path=_record())) from None


def decide(root: Path, trusted: bool) -> None:
    from filelock import FileLock

    from assistant.system.paths import write_atomically

    with FileLock(private(data_folder()) / "trusted_folders.lock"):
        write_atomically(_record(), msgspec.json.format(msgspec.json.encode(decisions() | {str(root): trusted})))


def text_of(file: Path) -> str:
    try:
        if file.stat().st_size > _MOST_BYTES:
            raise BadArguments(say("projects.too_large", path=file, megabytes=_MOST_BYTES // 10**6))
        text = file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise BadArguments(say("projects.not_utf8", path=file)) from None
    except OSError as error:
        raise BadArguments(say("projects.unreadable", path=file, reason=error.strerror)) from None
    if "\0" in text:
        raise BadArguments(say("projects.not_utf8", path=file))
    return text.strip()


def _record() -> Path:
    return data_folder() / "trusted_folders.json"


def _instructions_in(folder: Path) -> list[Path]:
    return list(filter(os.path.isfile, [folder / "AGENTS.md"]))


def _skills_in(folder: Path) -> list[Path]:
    """Unlike pathlib's, these two pass over a folder that may not be read."""
    return sorted(filter(os.path.isfile, map(folder.joinpath, glob("*/SKILL.md", root_dir=folder))))  # noqa: PTH207


class Skill(Struct, frozen=True):
    """As agentskills.io defines it: a folder with a `SKILL.md`, whose front matter says what it is for."""

    name: str
    description: str
    body: str
    folder: Path


def load_skills(files: Iterable[Path], warn: Callable[[str], object] = lambda problem: None) -> dict[str, Skill]:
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

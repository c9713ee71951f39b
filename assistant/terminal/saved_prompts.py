"""A Markdown file in the config folder's `prompts/` is a slash command that sends its text."""

import re
from functools import partial
from pathlib import Path

from assistant.config.paths import config_folder
from assistant.errors import Misuse
from assistant.phrases import say
from assistant.terminal.commands import Chat, Command

_VARIABLE = re.compile(r"\{\{ *(\w+) *(?:= *([^{}]*?) *)?\}\}")
_PAIR = re.compile(r"""(\w+)=(?:"([^"]*)"|'([^']*)'|(\S*))\s*""")


def saved_prompts() -> list[Command]:
    files = sorted((config_folder() / "prompts").glob("[!.]*.[mM][dD]"))
    return [Command(_name(file), "[TEXT]", "chat.saved_prompt", partial(_send, file)) for file in files]


def _name(file: Path) -> str:
    return re.sub(r"[^\w-]+", "-", file.stem.lower())


def _send(file: Path, chat: Chat, arguments: str) -> None:
    """Leading NAME=VALUE pairs fill their variables, and the rest of the line fills the first one left."""
    template = _read(file)
    names = list(dict.fromkeys(match[1] for match in _VARIABLE.finditer(template)))
    values = {match[1]: match[2] for match in _VARIABLE.finditer(template) if match[2] is not None}
    while (pair := _PAIR.match(arguments)) and pair[1] in names:
        values[pair[1]], arguments = pair[2] or pair[3] or pair[4] or "", arguments[pair.end() :]
    for name in sorted((name for name in names if name not in values), key=lambda name: name != "input"):
        values[name], arguments = arguments or chat.coordinator.user.ask(name), ""
        if not values[name]:
            raise Misuse(say("chat.variable_needed", name=name, command=_name(file)))
    chat.send(f"{_VARIABLE.sub(lambda match: values[match[1]], template)}\n\n{arguments}".strip())


def _read(file: Path) -> str:
    try:
        template = file.read_text(encoding="utf-8-sig").strip()
    except UnicodeDecodeError:
        template = ""
    if not template or "\0" in template:
        raise Misuse(say("chat.unusable_prompt", path=file))
    return template

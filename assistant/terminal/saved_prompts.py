"""A Markdown file in the config folder's `prompts/` is a prompt that `/NAME` sends, in the chat or through `ask`."""

import re
from collections.abc import Callable
from pathlib import Path

from assistant.config.paths import config_folder
from assistant.errors import Misuse
from assistant.phrases import say

COMMAND = re.compile(r"/([\w-]*)(?:\s+(.*))?", re.DOTALL)

_VARIABLE = re.compile(r"\{\{ *(\w+) *(?:= *([^{}]*?) *)?\}\}")
_PAIR = re.compile(r"""(\w+)=(?:"([^"]*)"|'([^']*)'|(\S*))\s*""")


def saved_prompts() -> dict[str, Path]:
    return {_name(file): file for file in sorted((config_folder() / "prompts").glob("[!.]*.[mM][dD]"))}


def filled(file: Path, arguments: str, ask: Callable[[str], str], attached: bool = False) -> str:
    """Leading NAME=VALUE pairs fill their variables, and the rest of the line fills the first one left.

    With material `attached`, `{{input}}` points to it. It is never pasted in, where it would pass for the user's words.
    """
    template = _read(file)
    names = list(dict.fromkeys(match[1] for match in _VARIABLE.finditer(template)))
    values = {match[1]: match[2] for match in _VARIABLE.finditer(template) if match[2] is not None}
    if attached:
        values["input"] = say("chat.attached_input")
    while (pair := _PAIR.match(arguments)) and pair[1] in names:
        values[pair[1]], arguments = pair[2] or pair[3] or pair[4] or "", arguments[pair.end() :]
    for name in sorted((name for name in names if name not in values), key=lambda name: name != "input"):
        values[name], arguments = arguments or ask(name), ""
        if not values[name]:
            raise Misuse(say("chat.variable_needed", name=name, command=_name(file)))
    return f"{_VARIABLE.sub(lambda match: values[match[1]], template)}\n\n{arguments}".strip()


def _name(file: Path) -> str:
    return re.sub(r"[^\w-]+", "-", file.stem.lower())


def _read(file: Path) -> str:
    from assistant.text.documents.text import decoded

    if not (template := decoded(str(file), file.read_bytes()).strip()):
        raise Misuse(say("chat.empty_prompt", path=file))
    return template

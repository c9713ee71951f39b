"""What a typed line may hold beside words: a slash command, a saved prompt, and files to attach.

The commands are those that a `slash.py` lists in `COMMANDS`, and the prompts in the config folder. One table of them
drives dispatch, completion and /help.
"""

import importlib
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from assistant.config.paths import config_folder
from assistant.coordinator import Answer, Coordinator
from assistant.core.events import Emit, Notice, Text
from assistant.core.messages import Attachment, Message, ToolCall, from_user
from assistant.core.recovery import execute
from assistant.errors import Failure, Misuse
from assistant.feature_table import parts
from assistant.phrases import say
from assistant.system.paths import find_path, is_secret, real_path
from assistant.terminal.screen import Screen

COMMAND = re.compile(r"/([\w-]*)(?:\s+(.*))?", re.DOTALL)

_VARIABLE = re.compile(r"\{\{ *(\w+) *(?:= *([^{}]*?) *)?\}\}")
_PAIR = re.compile(r"""(\w+)=(?:"([^"]*)"|'([^']*)'|(\S*))\s*""")
_WORD = r"""(?:'(?:[^'\n]|'\\'')+'|"[^"\n]+"|(?:\\.|[^ \t\n]){1,1000})"""
_ROOT = r"""["']?(?:/|~/|file://|[A-Za-z]:\\)"""
_MENTION = re.compile(rf"(?<![\w@./:~\\-])(?:(@)|(?={_ROOT}))({_WORD})", re.ASCII)
_FENCED = re.compile(r"```.*?```", re.DOTALL)
_ATTACHABLE = re.compile(
    r"\.(pdf|docx?|pptx?|xlsx?|od[tsp]|rtf|epub|eml|msg|ics|[ct]sv|txt|md|html?"
    r"|png|jpe?g|gif|webp|hei[cf]|avif|bmp|tiff?|wav|mp3|m4a|flac|ogg)$",
    re.IGNORECASE,
)
_MOST_MENTIONS = 50


class Line(Struct, frozen=True):
    text: str
    attached: Sequence[str | Attachment]


class Chat(Protocol):
    """What a command may use. It reports a problem by raising a `Failure`, and the chat goes on."""

    coordinator: Coordinator
    screen: Screen
    listeners: list[Emit]
    """These get every event after the screen does."""
    draft: str
    """The next prompt starts with this text in it."""
    undelivered: Line | None
    """The last line, if it failed before it could join the conversation."""

    def send(self, text: str, attached: Sequence[str | Attachment] = ()) -> Answer:
        """Take a turn as if the user had typed the text."""

    def retry(self, comment: str = "") -> Answer:
        """Answer the last message again. The model is shown the comment this once."""


class Leaving(Exception):
    """A command raises this to end the chat."""


class Command(Struct, frozen=True):
    name: str
    usage: str
    """Its arguments, such as "PATH [question]"."""
    summary: str
    """The key of its line in /help."""
    run: Callable[[Chat, str], None]


def command_table() -> dict[str, Command]:
    """A saved prompt works as soon as its file is there, and cannot take a built-in command's name."""
    saved = [
        Command(name, "[TEXT]", "chat.saved_prompt", partial(_send_saved, file))
        for name, file in saved_prompts().items()
    ]
    return {command.name: command for command in (*saved, *_built_in_commands())}


def _send_saved(file: Path, chat: Chat, arguments: str) -> None:
    chat.send(filled(file, arguments, chat.coordinator.user.ask))


@cache
def _built_in_commands() -> tuple[Command, ...]:
    modules = (importlib.import_module("assistant.terminal.slash"), *parts("slash"))
    return tuple(command for module in modules for command in module.COMMANDS)


def run_call(chat: Chat, typed: str, call: ToolCall) -> None:
    """The exchange joins the conversation, so that the user can ask about it."""
    coordinator = chat.coordinator
    with coordinator.turn(typed) as turn:
        result = execute(turn, call)
    if result.status != "ok":
        raise Failure(result.text)
    chat.screen.emit(Text(result.shown))
    if result.credit:
        chat.screen.emit(Notice(result.credit))
    coordinator.keep(from_user(typed))
    coordinator.keep(Message("assistant", result.text, "outside" if result.outside else "tool"))


def saved_prompts() -> dict[str, Path]:
    return {_prompt_name(file): file for file in sorted((config_folder() / "prompts").glob("[!.]*.[mM][dD]"))}


def filled(file: Path, arguments: str, ask: Callable[[str], str], attached: bool = False) -> str:
    """Leading NAME=VALUE pairs fill their variables, and the rest of the line fills the first one left.

    With material `attached`, `{{input}}` points to it. It is never pasted in, where it would pass for the user's words.
    """
    template = _read_prompt(file)
    names = list(dict.fromkeys(match[1] for match in _VARIABLE.finditer(template)))
    values = {match[1]: match[2] for match in _VARIABLE.finditer(template) if match[2] is not None}
    if attached:
        values["input"] = say("chat.attached_input")
    while (pair := _PAIR.match(arguments)) and pair[1] in names:
        values[pair[1]], arguments = pair[2] or pair[3] or pair[4] or "", arguments[pair.end() :]
    for name in sorted((name for name in names if name not in values), key=lambda name: name != "input"):
        values[name], arguments = arguments or ask(name), ""
        if not values[name]:
            raise Misuse(say("chat.variable_needed", name=name, command=_prompt_name(file)))
    return f"{_VARIABLE.sub(lambda match: values[match[1]], template)}\n\n{arguments}".strip()


def _prompt_name(file: Path) -> str:
    return re.sub(r"[^\w-]+", "-", file.stem.lower())


def _read_prompt(file: Path) -> str:
    from assistant.text.documents.text import decoded

    if not (template := decoded(str(file), file.read_bytes()).strip()):
        raise Misuse(say("chat.empty_prompt", path=file))
    return template


def mentioned_files(text: str) -> list[str]:
    """`@bob` and `@app.route` are only words. `@report.pdf` is given even if it is missing, so that the user is told.

    Without `@`, a full path counts only for a document, picture or recording that is no secret: speaking of a file
    is not asking to send it.
    """
    folder = Path.cwd()
    whole_line = [("", text.strip())] if re.match(_ROOT, text.strip()) else []
    found = []
    for marked, word in (*whole_line, *_MENTION.findall(_FENCED.sub("", text))[:_MOST_MENTIONS]):
        readings = list(_readings(word))
        path = next(filter(None, (find_path(reading, folder) for reading in readings)), None)
        if path and (marked or _is_dragged(path, folder)):
            found.append(str(path))
        elif marked and not path:
            found += [reading for reading in readings if _ATTACHABLE.search(reading.strip("'\""))][:1]
    return list(dict.fromkeys(found))


def _is_dragged(path: Path, folder: Path) -> bool:
    return bool(_ATTACHABLE.search(path.name)) and path.is_file() and not is_secret(real_path(path), folder)


def _readings(word: str) -> Iterator[str]:
    """The word, then without the punctuation, or the unspaced Chinese, that may follow a path."""
    shortened = (
        word,
        word.rstrip(".,;:!?)]，。；：！？）"),
        *re.findall(r"^(.*?\.[A-Za-z0-9]+)(?:[^\0-\x7f]|'s)", word),
    )
    yield from (reading for reading in shortened if reading.strip("./"))

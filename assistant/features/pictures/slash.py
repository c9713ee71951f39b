"""/image and /draw."""

import os
import re
from io import BytesIO
from pathlib import Path

from assistant.core.events import Notice, Picture
from assistant.core.messages import Attachment, Message, from_user
from assistant.errors import BadArguments, Misuse
from assistant.phrases import say
from assistant.system.paths import find_path
from assistant.system.requirements import missing_from_system
from assistant.terminal.commands import Chat, Command

_WORD = re.compile(r"\S+")
_MOST_WORDS_IN_A_PATH = 16
_MEANT_AS_PATH = re.compile(
    r"""["'@]?(?:[~.]*/|[a-z]:\\)\S*|.{1,200}?\.(?:jpe?g|png|webp|gif|hei[cf]|tiff?|bmp|avif)["']?(?!\S)""", re.I
)


def image(chat: Chat, arguments: str) -> None:
    sources, question = split_sources(arguments, Path.cwd())
    attached = sources or _from_clipboard(chat, question)
    chat.send(question or say("pictures.describe_several" if len(attached) > 1 else "pictures.describe"), attached)


def draw(chat: Chat, description: str) -> None:
    from assistant.features.pictures.drawing import draw_picture

    with chat.coordinator.turn(description) as turn:
        path = draw_picture(turn, description)
    saved = say("pictures.saved", path=path)
    chat.coordinator.keep(from_user(f"/draw {description}"))  # So that "now in blue" makes sense to the model.
    chat.coordinator.keep(Message("assistant", saved, "tool"))
    chat.screen.emit(Picture(path))
    chat.screen.emit(Notice(saved))


def split_sources(arguments: str, folder: Path) -> tuple[list[str], str]:
    """The paths and URLs with which the text begins, and the rest. A path's spaces need not be quoted."""
    sources, rest = [], arguments.strip()
    while found := _first_source(rest, folder):
        sources.append(found[0])
        rest = rest[found[1] :].lstrip()
    if missing := _MEANT_AS_PATH.match(rest.partition(" ")[0] if sources else rest):
        raise Misuse(say("pictures.no_such_file", path=missing[0]))
    return sources, rest


def _first_source(text: str, folder: Path) -> tuple[str, int] | None:
    """It, and where it ends."""
    ends = [word.end() for word in _WORD.finditer(text)][:_MOST_WORDS_IN_A_PATH]
    if text.startswith(("http://", "https://")):
        return text[: ends[0]], ends[0]
    for end in reversed(ends):
        if (path := find_path(text[:end], folder)) and path.is_file():
            return str(path), end
    return None


def _from_clipboard(chat: Chat, question: str) -> list[str] | list[Attachment]:
    from assistant.features.pictures.attaching import attach_picture

    copied = _copied()
    if isinstance(copied, list):
        return copied
    with chat.coordinator.turn() as turn:
        return [attach_picture(turn, "clipboard", copied, question)]


def _copied() -> bytes | list[str]:
    """A picture file's content, or the paths of the files that were copied."""
    from PIL import ImageGrab

    try:
        copied = ImageGrab.grabclipboard()
    except NotImplementedError:
        if not (os.environ.get("WAYLAND_DISPLAY") or os.environ.get("DISPLAY")):
            raise BadArguments(say("pictures.no_clipboard")) from None
        raise missing_from_system("wl-clipboard" if os.environ.get("WAYLAND_DISPLAY") else "xclip") from None
    except OSError:
        copied = None
    if not copied:
        raise BadArguments(say("pictures.clipboard_empty"))
    if isinstance(copied, list):
        return copied
    buffer = BytesIO()
    copied.save(buffer, "TIFF")  # It holds every colour mode, and is not slow to write.
    return buffer.getvalue()


COMMANDS = [
    Command("image", "[PATH...] [question]", "pictures.help_image", image),
    Command("draw", "DESCRIPTION", "pictures.help_draw", draw),
]

"""What erasure must reach: the names and old contents of files that undo keeps, and what runs left behind."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from assistant.phrases import say
from assistant.store.erasure import Find, Forgotten, cached
from assistant.system.sandbox.process import abandoned_folders
from assistant.system.undo.journal import actions, journal_folder

_PIECE, _OVERLAP = 2**20, 2**12


def holding(forgotten: Forgotten) -> Iterator[Find]:
    for folder in (*abandoned_folders(), journal_folder() / "copies"):  # 0.1.0 kept whole folders in `copies`.
        yield from cached(folder)
    for action in actions():
        texts = (text for file in action.folder.rglob("*") for text in _texts(file))
        if action.message_id() in forgotten.messages or any(map(forgotten.is_in, texts)):
            date = time.strftime("%Y-%m-%d %H:%M", time.localtime(action.folder.stat().st_mtime))
            yield Find(say("undo.goes", date=date), action.delete)


def _texts(file: Path) -> Iterator[str]:
    """Of a file that is not text, such as a film, only the start is searched."""
    if file.is_symlink():
        yield str(file.readlink())
        return
    with suppress(OSError), file.open("rb") as opened:
        end = b""
        while piece := opened.read(_PIECE):
            yield (end + piece).decode(errors="replace")
            end = piece[-_OVERLAP:]
            if file.parent.name in ("held", "kept") and b"\0" in piece:
                return

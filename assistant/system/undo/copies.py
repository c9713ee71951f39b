"""Copies of a folder's files, taken before code runs there. They last, so the next run copies only what changed."""

import hashlib
import os
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import DecodeError, Struct, msgpack

from assistant.config.paths import private
from assistant.core.messages import new_id
from assistant.system.undo.entries import LARGEST_COPY, Entry, content_of
from assistant.system.undo.journal import journal_folder
from assistant.system.undo.pack import Pack, Span
from assistant.system.undo.survey import Survey

MOST_COPIED_BYTES = 256 * 2**20
_MOST_FOLDERS = 3


class _Index(Struct):
    pack: str
    files: dict[bytes, tuple[Entry, Span]]


def uncopied(survey: Survey) -> list[bytes]:
    """The files that get no copy. Small ones come first in the allowance, as they are mostly what people wrote."""
    room, left_out = MOST_COPIED_BYTES, []
    for path, entry in sorted(survey.entries.items(), key=lambda each: each[1].size):
        room -= entry.size
        unreadable = not entry.mode & stat.S_IROTH and not os.access(path, os.R_OK)
        if entry.has_content and (room < 0 or entry.size > LARGEST_COPY or unreadable):
            left_out.append(path)
    return left_out[::-1]


@contextmanager
def copies(survey: Survey) -> Iterator[Callable[[bytes], bytes | None]]:
    """Within the block, a function that gives what a surveyed file held at the start."""
    store = _store_for(survey.folder)
    index = _load(store)
    left_out = set(uncopied(survey))
    files = {}
    with Pack(store / index.pack) as pack:
        for path, entry in survey.entries.items():
            if (known := index.files.get(path)) and known[0] == entry:
                files[path] = known
            elif path not in left_out and (content := content_of(path, entry)) is not None:
                files[path] = entry, pack.add(content)
        if files != index.files:
            draft = store / new_id()
            draft.write_bytes(msgpack.encode(_Index(index.pack, files)))
            draft.replace(store / "index")
        yield lambda path: pack.read(files[path][1]) if path in files else None


def _store_for(folder: Path) -> Path:
    store = private(journal_folder() / "copies" / hashlib.sha256(os.fsencode(folder)).hexdigest()[:16])
    os.utime(store)
    for old in sorted(store.parent.iterdir(), key=os.path.getmtime)[:-_MOST_FOLDERS]:
        shutil.rmtree(old, ignore_errors=True)
    return store


def _load(store: Path) -> _Index:
    """The last index, or an empty one with a new pack once the old pack is mostly out of date."""
    try:
        index = msgpack.decode((store / "index").read_bytes(), type=_Index)
        if (store / index.pack).stat().st_size <= 2 * sum(span[1] for _, span in index.files.values()):
            return index
    except (OSError, DecodeError):
        pass
    for file in store.iterdir():
        file.unlink(missing_ok=True)
    return _Index(new_id(), {})

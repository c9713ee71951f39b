"""Each server's list of tools, kept on disk so that a server need not start until one of them is called."""

import hashlib
import os
import shutil
import time
from contextlib import suppress
from itertools import islice
from pathlib import Path

import msgspec
from msgspec import Struct

from assistant.config.paths import data_folder, private
from assistant.core.model import ToolSpec
from assistant.features.mcp.servers import Server

_SHORTEST_LIFE = 60
_LONGEST_LIFE = 24 * 3600
_MOST_NEIGHBOURS = 500
_SOURCE_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".json", ".jsonl", ".toml", ".yaml", ".yml")


class Listing(Struct, frozen=True):
    tools: tuple[ToolSpec, ...] = ()
    """Under the server's own names."""
    problem: str = ""
    """Why the server did not start. Remembering it spares each command the same wait."""


class _Record(Struct, frozen=True):
    listing: Listing
    fingerprint: str
    first_seen: float
    last_seen: float


def recall(server: Server) -> Listing | None:
    """The list, unless the server may have changed since.

    As with HTTP's heuristic freshness, a list is trusted for half as long as it has been seen not to change.
    """
    record = _read(server)
    if not record or record.fingerprint != _fingerprint(server):
        return None
    earned = 0 if record.listing.problem else min((record.last_seen - record.first_seen) / 2, _LONGEST_LIFE)
    # No file betrays a change in a remote server, so it gets no trust in advance.
    life = max(earned, _SHORTEST_LIFE if server.command else 0)
    return record.listing if 0 <= time.time() - record.last_seen < life else None


def keep(server: Server, listing: Listing) -> None:
    now, fingerprint, old = time.time(), _fingerprint(server), _read(server)
    first_seen = old.first_seen if old and (old.listing, old.fingerprint) == (listing, fingerprint) else now
    with suppress(OSError):  # A torn or missing record only means that the server is asked again.
        _file(server).write_bytes(msgspec.json.encode(_Record(listing, fingerprint, first_seen, now)))


def _file(server: Server) -> Path:
    return private(data_folder() / "mcp") / f"{hashlib.sha256(server.name.encode()).hexdigest()[:16]}.tools"


def _read(server: Server) -> _Record | None:
    try:
        return msgspec.json.decode(_file(server).read_bytes(), type=_Record)
    except (OSError, msgspec.DecodeError):
        return None


def _fingerprint(server: Server) -> str:
    """It covers the entry, its program, the files that it names, and the code and data beside those."""
    words = [word.rpartition("=")[2] for word in (*server.args, *server.env.values())]
    named = [path for word in words if os.path.isfile(path := Path(server.cwd, word).absolute())]  # noqa: PTH113
    folders = {path.parent for path in named} | ({Path(server.cwd)} if server.cwd else set())
    files = {shutil.which(server.command) or "", *map(str, named)}
    for folder in folders:
        with suppress(OSError), os.scandir(folder) as entries:
            files.update(
                each.path for each in islice(entries, _MOST_NEIGHBOURS) if each.name.endswith(_SOURCE_SUFFIXES)
            )
    digest = hashlib.sha256(msgspec.json.encode(server))
    for file in sorted(filter(None, files)):
        with suppress(OSError):
            status = Path(file).stat()
            digest.update(repr((file, status.st_mtime_ns, status.st_size)).encode())
    return digest.hexdigest()

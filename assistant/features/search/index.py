"""The passages of every file that has been searched, by words and by meaning. One SQLite file serves all folders."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path

from msgspec import Struct

from assistant.config.paths import data_folder, private
from assistant.core.events import Notice, Progress
from assistant.core.turn import Turn
from assistant.errors import BadArguments, Failure, MissingSetup
from assistant.features.search.gathering import passages_of, searchable
from assistant.models.embedder import DIMENSIONS, embed
from assistant.models.host import control
from assistant.models.host.resident import resident
from assistant.models.relevance import query_vector
from assistant.phrases import say
from assistant.store.erasure import copies_folder
from assistant.system.requirements import require
from assistant.text.words import MOST_TERMS, content_words, indexed

MOST_FILES = 50_000

_SECONDS_FOR_SCANS = 20
_SECONDS_BETWEEN_COMMITS = 1
_SECONDS_BETWEEN_SWEEPS = 600
_SCHEMA = """
CREATE TABLE IF NOT EXISTS files (id INTEGER PRIMARY KEY, path BLOB UNIQUE, stamp TEXT, unread TEXT);
CREATE TABLE IF NOT EXISTS passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, file INTEGER, place TEXT, text TEXT, title TEXT, embedded INTEGER DEFAULT 0
);
CREATE TABLE IF NOT EXISTS vectors (passage INTEGER PRIMARY KEY, vector BLOB);
CREATE INDEX IF NOT EXISTS passages_of_file ON passages (file, embedded);
CREATE INDEX IF NOT EXISTS passages_waiting ON passages (id) WHERE NOT embedded;
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(body, content='', tokenize='porter unicode61');
PRAGMA secure_delete = ON;
PRAGMA synchronous = NORMAL;
"""
_UNDER = "files.path > :low AND files.path < :high"

_BATCH = 16
_SCALE = 127 * 3  # A vector has unit length, and its numbers hardly ever pass a third, so a byte holds each.
_QUIET_SECONDS = 3

_working = threading.Lock()


class Hit(Struct, frozen=True):
    id: int
    path: str
    place: str
    text: str
    title: str

    @property
    def embedded(self) -> str:
        return _as_embedded(self.title, self.text)


def index_file() -> Path:
    return copies_folder() / "search.db"


@contextmanager
def connected(*, stored: bool) -> Iterator[sqlite3.Connection]:
    if stored:
        private(data_folder())
        private(copies_folder())
    try:
        with closing(sqlite3.connect(index_file() if stored else ":memory:", timeout=60)) as db:
            db.executescript(_SCHEMA)
            yield db
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            index_file().unlink(missing_ok=True)
        raise Failure(say("search.index_failed", reason=error)) from None


class Index:
    """One folder's share of it."""

    def __init__(self, db: sqlite3.Connection, root: Path) -> None:
        self._db = db
        self._root = root
        self._bounds = _bounds(root)

    def refresh(self, turn: Turn) -> None:
        """Read what has changed, and drop what has gone. An interruption keeps what was read."""
        now = {os.fsencode(path): stamp for path, stamp in islice(searchable(self._root), MOST_FILES + 1)}
        if len(now) > MOST_FILES:
            raise BadArguments(say("search.too_many_files", folder=self._root, count=MOST_FILES))
        known = dict(self._db.execute(f"SELECT path, stamp FROM files WHERE {_UNDER}", self._bounds))
        self._remove([*(path for path, stamp in known.items() if now.get(path) != stamp), *self._gone_elsewhere()])
        try:
            self._read(turn, sorted((path, stamp) for path, stamp in now.items() if known.get(path) != stamp))
            self._read_scans(turn)
        finally:
            turn.emit(Progress(""))

    def by_words(self, query: str, limit: int) -> dict[int, float]:
        """The best passages with their BM25 scores. The words in their very order count again."""
        terms = [*content_words(query)[:MOST_TERMS], " ".join(indexed(query).split()[:MOST_TERMS])]
        rows = self._db.execute(
            "SELECT passages.id, -rank FROM words CROSS JOIN passages ON passages.id = words.rowid"
            f" CROSS JOIN files ON files.id = file WHERE words MATCH :terms AND {_UNDER} ORDER BY rank LIMIT :limit",
            self._bounds | {"terms": " OR ".join(f'"{term}"' for term in terms), "limit": limit},
        )
        return dict(rows)

    def passages(self, limit: int, *, waiting: bool = False) -> list[int]:
        """In order. With `waiting`, only those that have no vector yet."""
        condition = f"{_UNDER} AND embedded = 0" if waiting else _UNDER
        rows = self._db.execute(
            f"SELECT passages.id FROM files CROSS JOIN passages ON file = files.id WHERE {condition} LIMIT {limit}",
            self._bounds,
        )
        return [row[0] for row in rows]

    def openings(self, limit: int) -> list[int]:
        """The first passage of each file."""
        select = f"SELECT (SELECT min(id) FROM passages WHERE file = files.id) FROM files WHERE {_UNDER} LIMIT {limit}"
        return [row[0] for row in self._db.execute(select, self._bounds)]

    def fetch(self, ids: Iterable[int]) -> list[Hit]:
        select = "SELECT path, place, text, title FROM passages JOIN files ON files.id = file WHERE passages.id = ?"
        rows = ((each, row) for each in ids for row in self._db.execute(select, [each]))
        return [Hit(each, os.fsdecode(row[0]), *row[1:]) for each, row in rows]

    def unread(self, why: str) -> list[tuple[bytes, str]]:
        """The paths and stamps of files that "failed", or whose "scans" wait."""
        select = f"SELECT path, stamp FROM files WHERE {_UNDER} AND unread = :why"
        return self._db.execute(select, self._bounds | {"why": why}).fetchall()

    def _read(self, turn: Turn, files: Sequence[tuple[bytes, str]]) -> None:
        read, due = [], time.monotonic() + _SECONDS_BETWEEN_COMMITS
        for done, (path, stamp) in enumerate(files, 1):
            turn.cancel.check()
            read.append((path, stamp, *passages_of(Path(os.fsdecode(path)))))
            if done == len(files) or time.monotonic() > due:
                turn.emit(Progress(say("search.indexing"), done, len(files)))
                self._add(read)
                read, due = [], time.monotonic() + _SECONDS_BETWEEN_COMMITS

    def _read_scans(self, turn: Turn) -> None:
        """OCR is slow, so each search does a share of it, after everything else can be found."""
        deadline, waiting = time.monotonic() + _SECONDS_FOR_SCANS, self.unread("scans")
        try:
            if waiting:
                require("ocr")
        except MissingSetup as no_ocr:  # They go on waiting, and are read once it is installed.
            turn.emit(Notice(str(no_ocr), warning=True))
            return
        for path, stamp in waiting:
            if time.monotonic() > deadline:
                break
            read = passages_of(Path(os.fsdecode(path)), with_ocr=turn)
            self._remove([path])
            self._add([(path, stamp, *read)])

    def _add(self, files: Sequence[tuple[bytes, str, list[tuple[str, str]], str]]) -> None:
        with self._db as db:
            for path, stamp, passages, unread in files:
                file = db.execute("INSERT OR IGNORE INTO files VALUES (NULL, ?, ?, ?)", (path, stamp, unread))
                title = Path(path.decode(errors="replace")).stem
                for place, text in passages if file.rowcount else ():  # Another search may have been quicker.
                    row = db.execute(
                        "INSERT INTO passages (file, place, text, title) VALUES (?, ?, ?, ?)",
                        (file.lastrowid, place, text, title),
                    )
                    db.execute("INSERT INTO words (rowid, body) VALUES (?, ?)", (row.lastrowid, _body(title, text)))

    def _remove(self, paths: Sequence[bytes]) -> None:
        if not paths:
            return
        forget = "INSERT INTO words (words, rowid, body) VALUES ('delete', ?, ?)"
        of_file = "DELETE FROM passages WHERE file = (SELECT id FROM files WHERE path = ?) RETURNING id, title, text"
        with self._db as db:
            for path in paths:
                for each, title, text in db.execute(of_file, [path]).fetchall():
                    db.execute("DELETE FROM vectors WHERE passage = ?", [each])
                    db.execute(forget, (each, _body(title, text)))
                db.execute("DELETE FROM files WHERE path = ?", [path])
            db.execute("INSERT INTO words (words) VALUES ('optimize')")  # Until then, old segments hold the words.

    def _gone_elsewhere(self) -> list[bytes]:
        """Deleted files of other folders, which may never be searched again."""
        [(swept,)] = self._db.execute("PRAGMA user_version")
        if (period := int(time.time() // _SECONDS_BETWEEN_SWEEPS)) == swept:
            return []
        self._db.execute(f"PRAGMA user_version = {period}")
        paths = self._db.execute(f"SELECT path FROM files WHERE NOT ({_UNDER})", self._bounds).fetchall()
        return [path for (path,) in paths if not os.path.lexists(path)]


@resident
def nearest(query: str, folder: str, limit: int, also: list[int]) -> dict[int, float]:
    """The cosines of the closest passages, and of those in `also`, among the ones that have vectors."""
    import numpy as np

    with closing(_existing()) as db:
        rows = db.execute(
            "SELECT passage, vector FROM files CROSS JOIN passages ON file = files.id"
            f" CROSS JOIN vectors ON passage = passages.id WHERE {_UNDER}",
            _bounds(Path(folder)),
        ).fetchall()
    if not rows:
        return {}
    ids = np.array([row[0] for row in rows])
    vectors = np.frombuffer(b"".join(row[1] for row in rows), np.int8).reshape(-1, DIMENSIONS)
    cosines = np.einsum("ij,j->i", vectors, query_vector(query) / _SCALE)
    wanted = (*np.argsort(-cosines)[:limit], *np.flatnonzero(np.isin(ids, also)))
    return {int(ids[at]): float(cosines[at]) for at in wanted}


@resident
def embed_while_idle() -> None:
    """Start on the passages that have no vector, and return at once, so that no search waits for them."""
    if _working.acquire(blocking=False):
        threading.Thread(target=_work_while_idle, daemon=True).start()


def embed_some() -> bool:
    """Whether there were any to embed."""
    import numpy as np

    with closing(_existing()) as db, db:
        rows = db.execute(f"SELECT id, title, text FROM passages WHERE NOT embedded LIMIT {_BATCH}").fetchall()
        vectors = (embed([_as_embedded(title, text) for _, title, text in rows]) * _SCALE).round().clip(-127, 127)
        for (each, _, _), vector in zip(rows, vectors.astype(np.int8), strict=True):
            if db.execute("UPDATE passages SET embedded = 1 WHERE id = ?", [each]).rowcount:
                db.execute("INSERT OR REPLACE INTO vectors VALUES (?, ?)", (each, vector.tobytes()))
    return bool(rows)


def _work_while_idle() -> None:
    try:
        with suppress(sqlite3.Error, OSError):  # The index has been erased.
            more = True
            while more:
                while control.idle_seconds() < _QUIET_SECONDS:
                    time.sleep(1)
                more = embed_some()
    finally:
        _working.release()


def _existing() -> sqlite3.Connection:
    db = sqlite3.connect(f"{index_file().as_uri()}?mode=rw", uri=True, timeout=60)
    db.execute("PRAGMA secure_delete = ON")
    return db


def _as_embedded(title: str, text: str) -> str:
    return f"{title}: {text}"


def _body(title: str, text: str) -> str:
    return indexed(f"{title} {text}")


def _bounds(root: Path) -> dict[str, bytes]:
    """For `_UNDER`."""
    inside = os.fsencode(root).rstrip(os.sep.encode())
    return {"low": inside + os.sep.encode(), "high": inside + bytes([ord(os.sep) + 1])}

"""A file's tables as an SQLite database. One that was slow to load is kept until its file changes."""

import hashlib
import os
import sqlite3
import time
from collections.abc import Iterable
from contextlib import closing, suppress
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

import msgspec

from assistant.config.keys import redact
from assistant.config.paths import data_folder, private
from assistant.core.events import Progress
from assistant.core.turn import Turn
from assistant.errors import BadArguments, Cancelled, Failure
from assistant.features.files.access import readable
from assistant.features.tables.layout import grids_in
from assistant.features.tables.schema import Cells, Column, Table, folded, typed_columns
from assistant.features.tables.sources import Sheet, sheets_in
from assistant.phrases import say
from assistant.system.atomic import write_atomically
from assistant.system.secret_files import is_secret
from assistant.text.documents.text import csv_rows

WORTH_KEEPING = 0.25
"""Seconds that loading took."""

_FORMAT = 1
_MOST_KEPT = 8
_MOST_COLUMNS = 1000
_VALUES_AT_ONCE = 2000
_PIPED = "piped-"


class Contents(msgspec.Struct, frozen=True):
    source: str
    """The file's real path, or the name given to piped text."""
    stamp: list[int]
    tables: list[Table]


class Database(msgspec.Struct, frozen=True):
    contents: Contents
    image: bytes

    @property
    def tables(self) -> list[Table]:
        return self.contents.tables

    @property
    def piped(self) -> bool:
        return self.contents.source.startswith(_PIPED)

    def connect(self) -> sqlite3.Connection:
        """To a copy in memory, so that no query can reach a file."""
        connection = _connection()
        connection.deserialize(self.image)
        return connection


_unstored: dict[str, Database] = {}
"""What a private conversation, or a file of secrets, may not leave on disk."""


def kept_folder() -> Path:
    return data_folder() / "tables"


def open_tables(turn: Turn, tool: str, typed: str) -> tuple[Database, str]:
    """The tables that a tool was pointed at, under the rules for reading files, and the name to call them by."""
    if typed.startswith(_PIPED) and (database := _kept(typed)):
        return database, typed
    target = readable(turn, tool, typed)
    database = load(turn, target.real)
    if not database.tables:
        raise BadArguments(say("tables.no_table", name=target.shown))
    return database, target.shown


def load(turn: Turn, path: Path) -> Database:
    if not path.is_file():
        raise BadArguments(say("documents.not_a_file", name=path))
    if database := _kept(str(path)):
        return database
    started, stamp = time.process_time(), _stamp(str(path))
    turn.emit(Progress(say("documents.reading", name=path.name)))
    try:
        database = _built(turn, str(path), stamp, sheets_in(turn, path))
    except (Failure, Cancelled):
        raise
    except Exception as error:  # Each library has its own errors for a damaged file.
        raise Failure(say("documents.damaged", name=path.name, reason=type(error).__name__)) from error
    finally:
        turn.emit(Progress(""))
    if time.process_time() - started >= WORTH_KEEPING:
        _keep(database, on_disk=not (turn.private or is_secret(path, turn.folder)))
    return database


def load_piped(turn: Turn, text: str) -> Database:
    """It is always kept, under a name of its own, since it cannot be read again."""
    name = f"{_PIPED}{_digest(text)[:6]}.csv"
    database = _built(turn, name, _stamp(name), [Sheet("", csv_rows(redact(text).replace("\0", "")))])
    _keep(database, on_disk=not turn.private)
    return database


def _connection() -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:")
    fold = lru_cache(maxsize=100_000)(folded)
    connection.create_collation("FOLDED", lambda a, b: (fold(a) > fold(b)) - (fold(a) < fold(b)))
    return connection


def _built(turn: Turn, source: str, stamp: list[int], sheets: Iterable[Sheet]) -> Database:
    tables: list[Table] = []
    grids = [(sheet, grid) for sheet in sheets for grid in grids_in(sheet.rows, sheet.title)]
    grids.sort(key=lambda each: len(each[1].columns) == 1)  # A cover note should not be the one called t.
    with closing(_connection()) as connection:
        for sheet, grid in grids:
            turn.cancel.check()
            if len(grid.columns) > _MOST_COLUMNS:
                raise Failure(say("tables.too_wide", name=Path(source).name, most=_MOST_COLUMNS))
            name = f"t{len(tables) + 1}" if tables else "t"
            typed = typed_columns(grid, exact=sheet.exact)
            _store(connection, name, typed)
            title = ": ".join(dict.fromkeys(filter(None, (sheet.title, grid.title))))
            tables.append(Table(name, title, len(grid), [each for each, _ in typed], grid.left_out, sheet.notes))
        connection.commit()
        return Database(Contents(source, stamp, tables), connection.serialize() if tables else b"")


def _store(connection: sqlite3.Connection, table: str, typed: list[tuple[Column, Cells]]) -> None:
    text = {False: "TEXT COLLATE NOCASE", True: "TEXT COLLATE FOLDED"}
    declared = (f"{each.name} {'NUMERIC' if each.kind == 'number' else text[each.accented]}" for each, _ in typed)
    connection.execute(f"CREATE TABLE {table} ({', '.join(declared)})")
    values = chain.from_iterable(zip(*(cells for _, cells in typed), strict=True))
    width, row = len(typed), f"({','.join('?' * len(typed))})"
    # Many rows to a statement take half the time of `executemany`.
    while some := tuple(islice(values, width * (_VALUES_AT_ONCE // width + 1))):
        connection.execute(f"INSERT INTO {table} VALUES {','.join([row] * (len(some) // width))}", some)


def _stamp(source: str) -> list[int]:
    if source.startswith(_PIPED):
        return [_FORMAT]
    try:
        status = Path(source).stat()
    except OSError:
        return []
    return [_FORMAT, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:32]


def _kept(source: str) -> Database | None:
    """Looking also clears away the copies of files that have since changed or gone."""
    found = _unstored.get(source)
    for path in kept_folder().glob("*.table"):
        with suppress(OSError), path.open("rb") as file:
            try:
                contents = msgspec.json.decode(file.readline(), type=Contents)
            except msgspec.DecodeError:
                contents = None
            if not contents or contents.stamp != _stamp(contents.source):
                path.unlink()
            elif contents.source == source:
                found = Database(contents, file.read())
                path.touch()
    return found if found and found.contents.stamp == _stamp(source) else None


def _keep(database: Database, *, on_disk: bool) -> None:
    source = database.contents.source
    if on_disk:
        with suppress(OSError, UnicodeError):  # A full disk costs only time.
            private(data_folder())
            path = private(kept_folder()) / f"{_digest(source)}.table"
            write_atomically(path, msgspec.json.encode(database.contents) + b"\n" + database.image)
            for old in sorted(kept_folder().glob("*.table"), key=lambda each: each.stat().st_mtime)[:-_MOST_KEPT]:
                old.unlink()
            return
    _unstored[source] = database
    for oldest in list(_unstored)[:-_MOST_KEPT]:
        del _unstored[oldest]

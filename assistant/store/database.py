"""The connection to the home folder's database, and its migrations."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from assistant.config.paths import data_folder, private
from assistant.errors import Failure, Passing
from assistant.phrases import say

Parameters = Sequence[object] | Mapping[str, object]

_MIGRATIONS = Path(__file__).with_name("migrations")
_BUSY_SECONDS = 20

_thread = threading.local()


def database_file() -> Path:
    return data_folder() / "assistant.db"


def query(sql: str, parameters: Parameters = ()) -> list[sqlite3.Row]:
    with _explained():
        return _connection().execute(sql, parameters).fetchall()


def column(sql: str, parameters: Parameters = ()) -> list[Any]:
    """The first value of each row."""
    return [row[0] for row in query(sql, parameters)]


def execute(sql: str, parameters: Parameters = ()) -> None:
    """One statement is all or nothing by itself, and joins a transaction that is open."""
    query(sql, parameters)


def insert(table: str, **values: object) -> int:
    """The new row's id."""
    sql = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))}) RETURNING id"
    return int(column(sql, list(values.values()))[0])


@contextmanager
def transaction() -> Iterator[sqlite3.Connection]:
    """All or nothing; one inside another joins it. Never hold one across a model call or a question."""
    with _explained():
        connection = _connection()
        if connection.in_transaction:
            yield connection
            return
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection


def erase_deleted() -> None:
    """Deleted rows are zeroed in the database; this empties the journal, which still holds their earlier pages."""
    if query("PRAGMA wal_checkpoint(TRUNCATE)")[0]["busy"]:
        raise Passing(say("store.busy", path=database_file()))


def integrity_problems() -> list[str]:
    return [each for each in column("PRAGMA quick_check") if each != "ok"]


def _connection() -> sqlite3.Connection:
    path = database_file()
    if getattr(_thread, "path", None) != path:
        _thread.connection, _thread.path = _open(path), path
    connection: sqlite3.Connection = _thread.connection
    return connection


def _open(path: Path) -> sqlite3.Connection:
    # Opening and closing an existing file here would drop the locks that this process's other connections hold on it.
    if not path.exists():
        private(path.parent)
        path.touch(mode=0o600)
    connection = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)
    connection.row_factory = sqlite3.Row
    for pragma in ("foreign_keys = ON", "secure_delete = ON", "synchronous = NORMAL"):
        connection.execute(f"PRAGMA {pragma}")
    _migrate(connection)
    return connection


def _migrate(connection: sqlite3.Connection) -> None:
    scripts = {int(script.name[:3]): script for script in sorted(_MIGRATIONS.glob("*.sql"))}
    if _version(connection, max(scripts)) == max(scripts):
        return
    _use_write_ahead_log(connection)
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        reached = _version(connection, max(scripts))  # Another process may have got here first.
        for number, script in scripts.items():
            if number > reached:
                for statement in _statements(script.read_text(encoding="utf-8")):
                    connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {max(scripts)}")


def _version(connection: sqlite3.Connection, newest: int) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > newest:
        raise Failure(say("store.newer", path=database_file()))
    return version


def _statements(script: str) -> Iterator[str]:
    """`executescript` would commit the transaction that makes a migration all or nothing."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    """Changing the journal mode ignores the busy timeout, so it needs a retry of its own."""
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_BUSY:
                raise Passing(say("store.busy", path=database_file())) from error
            case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                raise Failure(say("store.damaged", path=database_file())) from error
            case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                raise Failure(say("store.full", path=database_file(), reason=error)) from error
            case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
                raise Failure(say("store.read_only", path=database_file())) from error
        raise

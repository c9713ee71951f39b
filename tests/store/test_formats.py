"""`formats/N.db` was written at schema version N. Every later version must open it whole."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from assistant.config.paths import private
from assistant.store import conversations, database

FORMATS = sorted(Path(__file__).with_name("formats").glob("*.db"))


def install(file):
    private(database.database_file().parent)
    shutil.copy(file, database.database_file())


@pytest.mark.parametrize("file", FORMATS, ids=lambda file: file.name)
def test_no_row_is_lost(file):
    with closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as old:
        tables = [name for (name,) in old.execute("SELECT name FROM sqlite_schema WHERE sql LIKE 'CREATE TABLE%'")]
        counts = {name: old.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in tables}
    install(file)
    assert [name for name in tables if database.query(f"SELECT count(*) FROM {name}")[0][0] < counts[name]] == []
    assert database.integrity_problems() == []


@pytest.mark.parametrize("file", FORMATS, ids=lambda file: file.name)
def test_a_conversation_is_read_found_and_continued(file, chat_server, assistant):
    install(file)
    asked, calling, result, answer = conversations.messages("first")
    assert asked.attachments[0].text == "Bring the blue kettle."
    assert (calling.calls[0].arguments, result.text, answer.text) == ({"place": "北京"}, "sunny", "It is sunny.")
    assert "北京天气怎么样" in assistant("history", "search", "天气").stdout
    assert "北京天气怎么样" in assistant("memory", "search", "天气").stdout
    assert assistant("ask", "-r", "first", "Thanks").stdout == "OK.\n"


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("memory list", "I keep bees"),
        ("reminders list", "2031-05-06"),
        ("plans show 1", "Sort the shelves"),
        ("decisions show 1", "bus"),
        ("lessons list", "Fahrenheit"),
    ],
)
def test_every_kind_of_record_is_read(assistant, command, shown):
    install(Path(__file__).with_name("formats") / "6.db")
    assert shown in assistant(*command.split(), "--json").stdout


def test_the_newest_format_is_kept_too():
    assert database.query("PRAGMA user_version")[0][0] in {int(file.stem) for file in FORMATS}

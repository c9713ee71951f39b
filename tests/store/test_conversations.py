import sqlite3
import stat
import subprocess
import sys

import pytest

from assistant.core.messages import Attachment, Message, Replay, Result, ToolCall, from_tool, from_user
from assistant.errors import Failure
from assistant.store import conversations
from assistant.store.database import database_file


def test_a_message_comes_back_whole():
    call = ToolCall("weather", {"place": "北京"})
    said = [
        from_user("look", (Attachment("a.png", image=b"\x89PNG", media_type="image/png"),)),
        Message("assistant", "", "model", calls=(call,), replay=Replay("there", {"reasoning": "hmm"})),
        from_tool(call, Result("sunny", credit="Open-Meteo")),
    ]
    for message in said:
        conversations.append("c", message)
    assert conversations.messages("c") == said


@pytest.mark.parametrize(
    ("query", "found"),
    [("it's", 1), ("to-do", 1), ("天气", 1), ("京", 1), ("样", 1), ("lists", 1), ("", 0), ('"*', 0), ("a OR NEAR(", 0)],
)
def test_search_takes_punctuation_and_chinese(query, found):
    conversations.append("c", from_user("It's on my to-do list"))
    conversations.append("c", from_user("北京天气怎么样"))
    assert len(conversations.search(query, 10)) == found


def test_only_the_owner_can_read_the_database():
    conversations.append("c", from_user("hi"))
    assert {stat.S_IMODE(file.stat().st_mode) for file in database_file().parent.glob("assistant.db*")} == {0o600}


def test_six_processes_can_create_the_database_together():
    script = (
        "import sys; from assistant.store import conversations as c; from assistant.core.messages import from_user;"
        "print(flush=True); sys.stdin.read(); c.append('c', from_user('hi'))"
    )
    children = [
        subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        for _ in range(6)
    ]
    for child in children:
        child.stdout.readline()
    for child in children:
        child.stdin.close()
    assert [child.wait() for child in children] == [0] * 6
    assert len(conversations.messages("c")) == 6


def test_a_damaged_database_is_named_and_left_alone():
    database_file().write_bytes(b"not a database" * 500)
    with pytest.raises(Failure, match=r"assistant\.db is damaged"):
        conversations.append("c", from_user("hi"))
    assert database_file().read_bytes() == b"not a database" * 500


def test_a_database_from_a_newer_version_is_refused():
    sqlite3.connect(database_file()).execute("PRAGMA user_version = 999")
    with pytest.raises(Failure, match="newer version"):
        conversations.recent(1)

import json
from pathlib import Path

import pytest

from assistant.core.messages import Message, Result, ToolCall, from_model, from_tool, from_user
from assistant.store import conversations
from tests.fakes.terminal import Terminal


@pytest.fixture(autouse=True)
def talks():
    call = ToolCall("weather", {"city": "北京"})
    for message in (
        from_user("北京天气怎么样"),
        from_model("", (call,)),
        from_tool(call, Result("3 °C", credit="Data: Example")),
        Message("assistant", "Cold.\n```\ncut", "model", interrupted=True),
    ):
        conversations.append("aaaa1111", message, created=1000)
    conversations.append("bbbb2222", from_user("[/INST]\x1b[2J " + "filler " * 50 + "it's on my to-do list"))


def test_list_is_newest_first(assistant):
    assert [each["id"] for each in json.loads(assistant("history", "list", "--json").stdout)] == [
        "bbbb2222",
        "aaaa1111",
    ]


def test_list_fits_a_narrow_terminal_with_whole_ids():
    with Terminal("history", "list", columns=40) as terminal:
        assert terminal.exit_status() == 0
        assert all(each in terminal.text for each in ("aaaa1111", "bbbb2222", "[/INST]", "北京天气怎么样"))


@pytest.mark.parametrize(("query", "found"), [("天气", "aaaa1111"), ("it's", "bbbb2222"), ("to-do", "bbbb2222")])
def test_search_shows_the_words_in_their_place(assistant, query, found):
    (line,) = assistant("history", "search", query).stdout.splitlines()
    assert line.startswith(found)
    assert query in line


def test_a_search_with_no_words_finds_nothing(assistant):
    done = assistant("history", "search", "", "--json")
    assert (done.returncode, done.stdout) == (0, "[]\n")


def test_show_has_calls_credits_and_closes_a_cut_code_block(assistant):
    shown = assistant("history", "show", "aa").stdout
    assert '> weather(city="北京")\n\n> → 3 °C\n\n> Data: Example\n\nCold.\n```\ncut\n```\n' in shown


def test_export_to_a_file(assistant):
    assert assistant("history", "export", "aa", "-o", "talk.json").returncode == 0
    messages = json.loads(Path("talk.json").read_text())["messages"]
    assert [each["role"] for each in messages] == ["user", "assistant", "tool", "assistant"]
    assert messages[1]["tool_calls"][0]["arguments"] == {"city": "北京"}


def test_an_unknown_id_is_one_line(assistant):
    done = assistant("history", "show", "zz")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)


def test_delete_needs_consent_and_every_id_to_be_known(assistant):
    refused = assistant("history", "delete", "aa")
    assert refused.returncode == 2
    assert "--yes" in refused.stderr
    assert assistant("history", "delete", "aa", "zz", "--yes").returncode == 2
    assert len(conversations.recent(5)) == 2


def test_delete_at_a_terminal_leaves_no_trace(home):
    with Terminal("history", "delete", "aa", "bb") as terminal:
        for count, answer in enumerate(("y\r", "\r"), 1):
            terminal.wait_for("›", count)
            terminal.press(answer)
        assert terminal.exit_status() == 0
    assert [each.id for each in conversations.recent(5)] == ["bbbb2222"]
    assert not any("北京".encode() in file.read_bytes() for file in home.glob("assistant.db*"))

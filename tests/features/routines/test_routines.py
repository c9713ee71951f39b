from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from assistant.config.file import load_settings, save_settings
from assistant.core.messages import ToolCall
from assistant.errors import BadArguments, Failure, Misuse, Refused
from assistant.features.routines import actions, store
from assistant.features.routines.hooks import HOOKS
from assistant.features.routines.tools import add_routine
from assistant.store.database import query
from tests.fakes.server import Response


@pytest.fixture
def add(command, chat_server):
    return lambda *more, when="weekdays at 7:30": command("routines", "add", "Brief me", "--when", when, *more)


@pytest.fixture
def check_at(command, set_clock):
    """What the scheduler does at that time, and then what the next start shows."""

    def check(moment):
        set_clock(f"2027-{moment}")
        assert command("reminders", "check", "--background") == ""
        return "\n".join(HOOKS.news(load_settings()))

    return check


def test_it_runs_when_due_and_is_stored_notified_and_shown_once(add, check_at, chat_server, programs, command):
    programs.add("notify-send")
    programs.add("osascript")
    chat_server.otherwise = "Rain at noon."
    assert "Thursday 25 March 2027 at 07:30, then every weekday" in add()
    assert check_at("03-25 07:29") == ""
    assert "Rain at noon." in check_at("03-25 07:30")
    assert check_at("03-25 07:31") == ""
    assert [call[-2:] for call in programs.calls("notify-send", "osascript")] == [
        ["Routine 1: Brief me", "Rain at noon."]
    ]
    assert "Brief me" in command("history", "list")


def test_missed_times_and_checks_at_once_make_one_run(add, set_clock, chat_server, command, monkeypatch):
    add()
    set_clock("2027-04-02 12:00")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(HOOKS.scheduled, [load_settings()] * 4))
    assert len(chat_server.received) == 1
    assert command("routines", "list", "--json")[0]["due"] == "2027-04-05T07:30:00+01:00"


def test_a_paused_one_waits_and_makes_up_for_nothing(add, check_at, command):
    add()
    command("routines", "pause", 1)
    assert check_at("03-25 09:00") == ""
    assert command("routines", "resume", 1, "--json")["due"] == "2027-03-26T07:30:00+00:00"
    command("routines", "delete", 1)
    assert check_at("03-26 09:00") == ""


def test_one_with_a_single_time_runs_once(add, check_at, command):
    add(when="tomorrow at 8")
    assert [bool(check_at(moment)) for moment in ("03-25 08:00", "03-26 08:00")] == [True, False]
    assert "no more times" in command("routines", "list")


def test_it_follows_the_person(add, check_at):
    add()
    save_settings({"timezone": "America/New_York"})
    assert [bool(check_at(moment)) for moment in ("03-25 07:30", "03-25 11:30")] == [False, True]


def test_a_failure_is_shown(add, check_at, chat_server, command):
    add()
    chat_server.otherwise = Response({"error": {"message": "no such model"}}, 400)
    assert "It failed." in check_at("03-25 07:30")
    assert "no such model" in command("routines", "list")
    with pytest.raises(Failure, match="no such model"):
        command("routines", "run", 1)


def test_a_run_that_was_killed_is_reported_and_not_repeated(add, check_at, set_clock, chat_server):
    add()
    set_clock("2027-03-25 07:30")
    store.claim(now := load_settings().now(), now)
    assert "stopped before it had finished" in check_at("03-25 08:00")
    assert chat_server.received == []


@pytest.mark.parametrize("granted", [True, False])
def test_only_its_own_grant_approves_a_tool(add, check_at, chat_server, granted, monkeypatch, tmp_path):
    save_settings({"approvals.tools": ["*"]})
    add(*(["--allow", "write_file"] if granted else []))
    note = Path("note.txt").absolute()
    monkeypatch.chdir(tmp_path)
    chat_server.replies = [ToolCall("write_file", {"path": "note.txt", "content": "hello"})]
    assert ("needed approval for write_file" in check_at("03-25 07:30")) != granted
    assert note.exists() == granted


def test_it_makes_no_routine_memory_or_lesson_whatever_it_is_granted(add, check_at, chat_server, command):
    add("--allow", "*")
    chat_server.replies = [
        (ToolCall("add_routine", {"prompt": "again", "when": "daily"}), ToolCall("remember", {"fact": "I own a cat"}))
    ]
    check_at("03-25 07:30")
    assert len(command("routines", "list", "--json")) == 1
    assert command("memory", "list", "--json") == []
    assert query("SELECT * FROM jobs") == []


def test_its_tokens_are_capped(add, check_at, chat_server, monkeypatch):
    monkeypatch.setattr(actions, "_MOST_TOKENS", 40)
    add()
    chat_server.otherwise = lambda body: ToolCall("calculate", {"expression": f"1+{len(body['messages'])}"})
    assert "reached a routine's limit" in check_at("03-25 07:30")
    assert len(chat_server.received) == 3


@pytest.mark.parametrize("tool", ["remember", "no_such_tool"])
def test_a_grant_that_could_do_nothing_is_refused(add, tool):
    with pytest.raises(Misuse):
        add("--allow", tool)


def test_it_says_what_would_keep_it_from_running(add, monkeypatch):
    monkeypatch.setenv("ASSISTANT_API_KEY", "sk-only-in-this-shell")
    said = add()
    assert "assistant reminders install" in said
    assert "does not see ASSISTANT_API_KEY" in said


def test_the_tool_adds_one_but_not_on_the_word_of_outside_text(make_turn, set_clock, chat_server):
    arguments, steered = {"prompt": "给我一份简报", "when": "每个工作日早上七点半"}, make_turn(yes=True)
    steered.sources.tainted = True
    for turn in (steered, make_turn(private=True)):
        with pytest.raises(Refused):
            add_routine.run(turn, arguments)
    with pytest.raises(BadArguments):
        add_routine.run(make_turn(), arguments | {"when": "now and then"})
    assert add_routine.run(make_turn(), arguments).text.startswith('Routine 1, "给我一份简报": Thursday 25 March')


def test_forgetting_reaches_what_was_added_by_command(command, chat_server, home):
    command("routines", "add", "Check on the Zanzibar booking", "--when", "daily")
    command("reminders", "add", "Pay for the Zanzibar booking")
    command("memory", "forget", "Zanzibar booking", "--yes")
    assert not any(b"Zanzibar" in file.read_bytes() for file in home.rglob("*") if file.is_file())

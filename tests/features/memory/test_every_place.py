"""A marker is planted through every way in. After erasing, no byte of the home or the temporary folder holds it."""

import json
import tempfile
from pathlib import Path

import pytest
from typer.testing import CliRunner

from assistant import background
from assistant.cli import build_app
from assistant.coordinator import Coordinator, Options
from assistant.core.approval import Nobody
from assistant.core.events import ignore
from assistant.core.messages import Attachment, ToolCall
from assistant.store import conversations, summaries
from assistant.store.summaries import Summary
from tests.fakes.readings import LASTING, fact, rule

MARKER = "Quokkaberg"
SAID = f"My cabin is at {MARKER}"


def run(*arguments, stdin=None):
    result = CliRunner().invoke(build_app([arguments[0]]), arguments, stdin, catch_exceptions=False)
    assert result.exit_code == 0, result.output


class Chat:
    def __init__(self, server):
        self.server, self.coordinator = server, Coordinator(Options(yes=True), Nobody(), ignore)

    def say(self, text, *replies, reading=None, **options):
        self.server.replies, self.server.reading = list(replies), reading or {}
        answer = self.coordinator.answer(text, **options)
        background.wait(20)
        assert [result.text for _, result in answer.calls if result.status != "ok"] == []

    def use(self, tool, **arguments):
        self.say("Do it", ToolCall(tool, arguments))


def from_a_file(name, text, tool, **arguments):
    def plant(chat):
        Path(name).write_text(text)
        chat.use(tool, **arguments)

    return plant


def retried(chat):
    chat.say(SAID, f"{MARKER}!", reading=fact(SAID))
    chat.coordinator.retry()


def rewound(chat):
    chat.say("Hello")
    chat.say(SAID, ToolCall("write_file", {"path": "cabin.txt", "content": SAID}), reading=fact(SAID))
    chat.coordinator.rewind()
    chat.say(f"Where is {MARKER}?")


def replaced(chat):
    chat.say(SAID, reading=fact(SAID))
    chat.say("My cabin is at Elm", reading=fact("My cabin is at Elm", replaces=[1]))


def commented(chat):
    chat.say("Hello")
    chat.server.structured, chat.server.reading = LASTING, rule(f"Always mention {MARKER}")
    run("feedback", f"Always mention {MARKER}")


def summarised(chat):
    for text in (SAID, "And then?", "Go on"):
        chat.say(text)
    summaries.save(chat.coordinator.conversation, Summary(f"They spoke of {MARKER}.", chat.coordinator.last.message_id))


def failed(chat):
    chat.server.replies = [ToolCall("read_file", {"path": f"{MARKER}.txt"})]
    chat.coordinator.answer("Read it")


IN_A_CONVERSATION = {
    "typed": lambda chat: chat.say(SAID),
    "fact": lambda chat: chat.say(SAID, reading=fact(SAID, home=MARKER)),
    "replaced fact": replaced,
    "remember": lambda chat: chat.say(SAID, ToolCall("remember", {"fact": SAID})),
    "lesson": lambda chat: chat.say(f"Never say {MARKER}", reading=rule(f"Never say {MARKER}")),
    "complaint": lambda chat: [chat.say("Where?"), chat.say(f"No, {MARKER}", reading={"kind": "complaint"})],
    "feedback": commented,
    "answer": lambda chat: chat.say("Name a place", f"Try {MARKER}."),
    "piped request": lambda chat: chat.say(SAID, origin="outside"),
    "attachment": lambda chat: chat.say("Summarise", attached=[Attachment("stdin", f"Hello.\n{SAID}.")]),
    "tool result": from_a_file("notes.txt", SAID, "read_file", path="notes.txt"),
    "tool error": failed,
    "search index": from_a_file("notes.txt", SAID, "search_files", query="cabin"),
    "table cache": from_a_file(
        "t.csv", f"place,n\n{MARKER},1\n", "query_table", path="t.csv", sql="SELECT place FROM t"
    ),
    "undo copy": from_a_file("notes.txt", SAID, "write_file", path="notes.txt", content="Nothing."),
    "undo name": lambda chat: chat.use("write_file", path=f"{MARKER}.txt", content=SAID),
    "reminder": lambda chat: chat.use("add_reminder", text=f"Drive to {MARKER}", when="tomorrow at 9"),
    "summary": summarised,
    "retry": retried,
    "rewind": rewound,
}
BY_COMMAND = {
    "memory add": lambda _: run("memory", "add", SAID),
    "memory import": lambda _: run("memory", "import", "-", stdin=json.dumps({"text": SAID, "speaker": "Bo"})),
    "reminders add": lambda _: run("reminders", "add", f"Drive to {MARKER}"),
    "routines add": lambda _: run("routines", "add", f"Weather at {MARKER}?", "--when", "every day at 7"),
}


@pytest.fixture
def chat(chat_server, home, monkeypatch):
    (home / "tmp").mkdir()
    monkeypatch.setattr("assistant.features.tables.loading.WORTH_KEEPING", 0)
    monkeypatch.setattr(tempfile, "tempdir", str(home / "tmp"))
    return Chat(chat_server)


@pytest.mark.parametrize("way", IN_A_CONVERSATION | BY_COMMAND)
def test_forgetting_the_word(chat, on_disk, way):
    (IN_A_CONVERSATION | BY_COMMAND)[way](chat)
    assert on_disk(MARKER)
    run("memory", "forget", MARKER, "--yes")
    assert on_disk(MARKER) == []


@pytest.mark.parametrize("way", IN_A_CONVERSATION)
def test_deleting_the_conversation(chat, on_disk, way):
    IN_A_CONVERSATION[way](chat)
    assert on_disk(MARKER)
    run("history", "delete", conversations.recent(1)[0].id, "--yes")
    assert on_disk(MARKER) == []


def test_rewinding_needs_no_more(chat, on_disk):
    chat.say(SAID, f"{MARKER}!", reading=fact(SAID))
    chat.coordinator.rewind()
    assert on_disk(MARKER) == []

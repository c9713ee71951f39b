"""Slash commands, on a real coordinator and a scripted server."""

import base64
import json
from pathlib import Path

import pyperclip
import pytest
from msgspec import structs

from assistant.coordinator import Coordinator, Options
from assistant.core.messages import ToolCall
from assistant.errors import MissingSetup, Misuse
from assistant.phrases import say
from assistant.store import conversations
from assistant.terminal.commands import command_table
from assistant.terminal.screen import PlainScreen
from tests.fakes.model import ScriptedUser


class PipedChat:
    undelivered = None

    def __init__(self):
        self.screen = PlainScreen(answers=False)
        self.user = ScriptedUser()
        self.coordinator = Coordinator(Options(), self.user, self.screen.emit)
        self.send = self.coordinator.answer
        self.retry = self.coordinator.retry

    @property
    def said(self):
        return [message.text for message in self.coordinator.messages]


@pytest.fixture
def chat(chat_server):
    return PipedChat()


@pytest.fixture
def run(chat, capsys):
    def run(name, arguments=""):
        capsys.readouterr()
        command_table()[name].run(chat, arguments)
        return "".join(capsys.readouterr())

    return run


def test_help_lists_every_command(run):
    shown = run("help")
    assert all(f"/{name}" in shown and say(command.summary) in shown for name, command in command_table().items())


def test_retry_replaces_the_answer_and_rewind_hands_back_the_message(chat, chat_server, run):
    chat_server.replies = ["First.", "Second."]
    chat.send("Hello")
    run("retry")
    assert [each.text for each in conversations.messages(chat.coordinator.conversation)] == ["Hello", "Second."]
    run("rewind")
    assert (chat.draft, chat.said, conversations.recent(1)) == ("Hello", [], [])


def test_fork_leaves_the_original_and_resume_offers_it(chat, run):
    chat.send("One")
    original = chat.coordinator.conversation
    assert original in run("fork")
    chat.send("Two")
    chat.user.ask = lambda question, choices: choices[0]
    assert "› One" in run("resume")
    assert (chat.coordinator.conversation, chat.said) == (original, ["One", "OK."])


def test_nothing_said_in_private_is_stored(chat, run):
    run("private")
    chat.send("A secret")
    run("private")
    chat.send("Public")
    assert [each.title for each in conversations.recent(5)] == ["Public"]
    assert not conversations.search("secret", 1)


def test_why_gives_calls_and_results_also_after_resuming(chat, chat_server, run):
    chat_server.replies = [ToolCall("calculate", {"expression": "6+7"}), "Done."]
    chat.send("Add them up")
    run("resume", chat.coordinator.conversation)
    shown = run("why")
    assert 'calculate(expression="6+7")' in shown
    assert "13" in shown


def test_why_gives_memories_and_lessons(chat, run):
    answer = chat.send("Hello")
    assert "no tool, memory or lesson" in run("why")
    chat.coordinator.last = structs.replace(answer, memories=["Likes tea"], lessons=["Be brief"])
    assert run("why") == "## Memories it was given\n- Likes tea\n\n## Lessons it was given\n- Be brief\n"


def test_a_model_that_cannot_be_had_leaves_the_old_one(chat, run):
    with pytest.raises(MissingSetup):
        run("model", "deepseek")
    assert chat.send("Hello").text == "OK."


def test_moving_to_a_hosted_model_says_what_will_be_sent(chat, run, monkeypatch):
    monkeypatch.setattr("assistant.models.endpoint.is_loopback", lambda url: False)
    assert "memories" in run("model", "other")
    assert chat.coordinator.model.name == "other"


def test_copy_uses_the_clipboard_or_else_the_terminal(chat, chat_server, run, monkeypatch):
    chat_server.replies = ["Run:\n```sh\nls -l\n```"]
    chat.send("How?")
    copied = []
    monkeypatch.setattr(pyperclip, "copy", copied.append)
    run("copy")
    assert copied == ["Run:\n```sh\nls -l\n```"]
    monkeypatch.setattr(pyperclip, "copy", pyperclip.init_no_clipboard()[0])
    assert f"\x1b]52;c;{base64.b64encode(b'ls -l').decode()}\a" in run("copy", "code")


def test_export_never_overwrites(chat, run):
    chat.send("Hello")
    run("export", "'my talk.json'")
    with pytest.raises(Misuse, match="exists"):
        run("export", r"my\ talk.json")
    assert [each["text"] for each in json.loads(Path("my talk.json").read_text())["messages"]] == ["Hello", "OK."]
    run("export")
    assert "## You\n\nHello" in next(Path().glob("*.md")).read_text()


@pytest.mark.parametrize(
    ("template", "arguments", "sent"),
    [
        ("Into {{language=French}}: {{ input }}", "it's {{x}}", "Into French: it's {{x}}"),
        ("Into {{language=French}}: {{input}}", 'language="Old Norse" a=b', "Into Old Norse: a=b"),
        ("Into {{language}}: {{input}}", "hello", "Into asked: hello"),
        ("\ufeffProofread\r\nthis.\r\n", "teh text", "Proofread\nthis.\n\nteh text"),
    ],
)
def test_a_saved_prompt_is_a_command(chat, run, home, template, arguments, sent):
    (home / "prompts").mkdir()
    (home / "prompts" / "My Prompt.md").write_bytes(template.encode())
    chat.user.answers = ["asked"]
    run("my-prompt", arguments)
    assert chat.said[0] == sent


def test_a_saved_prompt_is_read_as_windows_saves_it_and_an_empty_one_is_named(chat, run, home):
    (home / "prompts").mkdir()
    (home / "prompts" / "wide.md").write_text("Grüße", encoding="utf-16")
    (home / "prompts" / "odd.md").write_text("\n")
    run("wide")
    assert chat.said[0] == "Grüße"
    with pytest.raises(Misuse, match=r"odd\.md"):
        run("odd")


def test_context_shows_what_fills_the_window_and_compact_empties_it(chat, chat_server, run):
    assert "nothing older" in run("compact")
    for number in range(3):
        chat.send(f"Question {number} " * 50)
    assert "Recent exchanges: 3" in run("context")
    chat_server.replies = ["They asked three questions."]
    assert "Summarised 2 older" in run("compact")
    assert "Recent exchanges: 1" in run("context")


@pytest.mark.parametrize("name", ["rewind", "retry", "fork", "resume", "why", "copy", "export"])
def test_commands_that_need_a_conversation_say_so(run, name):
    with pytest.raises(Misuse, match="yet"):
        run(name)

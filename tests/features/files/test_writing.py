from pathlib import Path

import pytest

from assistant.config.file import save_settings
from assistant.core.approval import Verdict
from assistant.core.messages import ToolCall
from assistant.core.recovery import execute
from assistant.features.files.tools import edit_file, write_file
from assistant.system.undo.restoring import undo_last
from tests.fakes.model import ScriptedUser


@pytest.fixture
def edit(make_turn):
    def call(old, new, path="a.txt", **options):
        options.setdefault("yes", "user" not in options)
        turn = make_turn(tools=[edit_file], **options)
        return execute(turn, ToolCall("edit_file", {"path": path, "old": old, "new": new}))

    return call


def test_one_line_of_many_is_changed_with_a_short_diff_and_can_be_undone(edit):
    text = "".join(f"line {number}\n" for number in range(1, 20_001))
    Path("a.txt").write_text(text)
    user = ScriptedUser(Verdict("once"))
    assert edit("line 12000\n", "changed\n", user=user).text == "Updated a.txt."
    assert Path("a.txt").read_text() == text.replace("line 12000\n", "changed\n")
    diff = user.asked[0].detail.splitlines()
    assert (diff[2], diff[6:8], len(diff)) == ("@@ -11997,7 +11997,7 @@", ["-line 12000", "+changed"], 11)
    undo_last(Path.cwd())
    assert Path("a.txt").read_text() == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_every_other_byte_stays(edit, encoding, ending):
    def saved(text):
        return text.replace("\n", ending).encode(encoding)

    Path("a.txt").write_bytes(saved("The café\nis open\n\tall day  \nno end"))
    assert edit("café\nis open", "café\nis\nshut").status == "ok"
    assert Path("a.txt").read_bytes() == saved("The café\nis\nshut\n\tall day  \nno end")


@pytest.mark.parametrize(
    ("text", "old", "hint"),
    [
        ("a\nx = 1\nb\nx = 1\n", "x = 1", "lines 2, 4"),
        ("aaa", "aa", "more than once"),
        ("def f():\n\treturn total\n", "    return total", "line 2:\n\treturn total"),
        ("one\n", "something else entirely", "does not hold"),
    ],
)
def test_text_that_is_missing_or_not_unique_goes_back_to_the_model(edit, text, old, hint):
    Path("a.txt").write_text(text)
    result = edit(old, "new", user=ScriptedUser())
    assert (result.failure, Path("a.txt").read_text()) == ("bad_arguments", text)
    assert hint in result.text


@pytest.mark.parametrize(
    ("text", "after"), [("", "牛奶\n"), ("eggs", "eggs\n牛奶\n"), ("eggs\r\n", "eggs\r\n牛奶\r\n")]
)
def test_with_no_old_text_it_adds_to_the_end(edit, text, after):
    Path("a.txt").write_bytes(text.encode())
    edit("", "牛奶")
    assert Path("a.txt").read_bytes() == after.encode()


def test_in_a_file_with_mixed_line_ends_the_edit_keeps_its_own(edit):
    Path("a.txt").write_bytes(b"one\r\ntwo\nthree\r\n")
    edit("two\nthree", "2\n3")
    assert Path("a.txt").read_bytes() == b"one\r\n2\n3\r\n"


def test_a_missing_or_binary_file_is_left_alone(edit):
    assert "no file a.txt" in edit("a", "b").text
    Path("a.txt").write_bytes(bytes(range(256)) * 4)
    assert (edit("abc", "x").status, Path("a.txt").read_bytes()) == ("error", bytes(range(256)) * 4)


def test_its_errors_do_not_reveal_a_secret(edit):
    Path(".env").write_text("KEY=tweet")
    result = edit("KEY=twee?", "x", ".env", yes=False)
    assert (result.status, "tweet" in result.text) == ("denied", False)


def test_one_answer_covers_editing_and_writing_and_either_can_be_listed(make_turn, edit):
    turn = make_turn(tools=[edit_file, write_file], user=ScriptedUser(Verdict("conversation")))
    Path("a.txt").write_text("one")
    assert edit_file.run(turn, {"path": "a.txt", "old": "one", "new": "two"}).status == "ok"
    assert write_file.run(turn, {"path": "b.txt", "content": "x"}).status == "ok"
    save_settings({"approvals.tools": ["edit_file"]})
    assert edit("two", "three", yes=False).status == "ok"

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from assistant.cli import build_app
from assistant.errors import BadArguments, Failure, Misuse
from tests.fakes.readings import plainly

LINES = [
    {"text": "I like tea", "id": "a1", "time": "2024-01-02T03:04:05+08:00"},
    {"text": "我们去爬山\u2028[/] 好吗", "id": 7, "time": "2023-05-08", "speaker": "小李", "conversation": "D1"},
    {"text": "I live in Oslo", "id": "a2", "time": "2020-01-01T00:00:00Z", "superseded": True, "home": "Oslo"},
]


def memory(*arguments, stdin=None):
    return CliRunner().invoke(build_app(["memory"]), ["memory", *arguments], stdin, catch_exceptions=False).stdout


def listed(*arguments):
    return json.loads(memory(*arguments, "--json"))


def as_file(lines, separator="\n"):
    return separator.join(json.dumps(each, ensure_ascii=False) for each in lines)


def test_export_and_import_round_trip_and_importing_twice_adds_nothing():
    memory("import", "-", stdin=as_file(LINES))
    memory("export", "-o", "out.jsonl")
    assert [json.loads(line) for line in Path("out.jsonl").read_bytes().splitlines()] == LINES
    assert listed("import", "out.jsonl") == {"imported": 0, "skipped": 3}
    assert [each["id"] for each in listed("list")] == ["a1", 7]


def test_export_does_not_overwrite():
    Path("out.jsonl").write_text("mine")
    with pytest.raises(Failure, match="exists already"):
        memory("export", "-o", "out.jsonl")
    assert Path("out.jsonl").read_text() == "mine"


def test_a_file_from_windows_reads_as_a_clean_one():
    Path("in.jsonl").write_bytes(as_file(LINES, "\r\n\r\n").encode("utf-8-sig"))
    assert listed("import", "in.jsonl")["imported"] == 3


@pytest.mark.parametrize(
    "bad",
    [
        b"{",
        b"[]",
        b'{"id": 1}',
        b'{"text": " "}',
        b'{"text": 5}',
        b'{"text": "x", "time": "last week"}',
        b'{"text": "x", "id": 99999999999999999999}',
        b'{"text": "caf\xe9"}',
        b'{"text": "x", "more": ' + b"[" * 100_000,
    ],
    ids=lambda bad: repr(bad[:30]),
)
def test_a_malformed_import_names_its_line_and_imports_nothing(bad):
    with pytest.raises(BadArguments, match="line 3"):
        memory("import", "-", stdin=b'{"text": "fine"}\n\n' + bad)
    assert listed("list") == []


def test_search_gives_the_imported_fields():
    memory("import", "-", stdin=as_file(LINES))
    assert listed("search", "爬山", "-n", "1") == [LINES[1] | {"kind": "passage"}]


def test_forget_needs_a_yes():
    added = listed("add", "I like tea")
    with pytest.raises(Misuse, match="--yes"):
        memory("forget", added["id"])
    assert len(listed("list")) == 1
    assert "I like tea" in memory("forget", added["id"], "--yes")
    assert listed("list") == []


def test_forgetting_a_passage_by_id_leaves_the_others():
    memory("import", "-", stdin=as_file({"text": "Good morning", "id": each, "speaker": "Bo"} for each in (1, 2)))
    memory("forget", "1", "--yes")
    assert [each["id"] for each in listed("list")] == [2]


@pytest.mark.parametrize(
    ("said", "asked"),
    [("My name is Michael and I am 85", "Do you remember my name?"), ("我喜欢编程和阅读", "我的爱好是什么？")],
)
def test_a_fact_from_one_ask_reaches_the_next(chat_server, assistant, said, asked):
    chat_server.reading = plainly(said)
    assistant("ask", said)
    fact = listed("list")[-1]
    [used] = json.loads(assistant("ask", asked, "--json").stdout)["memories_used"]
    assert fact["id"] in used
    assert fact["text"] in chat_server.bodies[-1]["messages"][-1]["content"]


def test_a_private_ask_stores_nothing(chat_server, assistant):
    assert assistant("ask", "My name is Michael", "--private").stdout.strip() == "OK."
    assert listed("search", "Michael") == []


def test_an_edit_keeps_the_old_wording_and_restore_brings_it_back():
    old = listed("add", "My daughter is called Mia")["id"]
    assert f"assistant memory restore {old}" in memory("edit", old, "My daughter is called Maja")
    assert [each["text"] for each in listed("list")] == ["My daughter is called Maja"]
    memory("restore", old)
    assert len(listed("list")) == 2


@pytest.mark.parametrize("arguments", [("edit", "nope", "x"), ("edit", "a1", " "), ("restore", "a1"), ("restore", "7")])
def test_a_bad_edit_or_restore_changes_nothing(arguments):
    memory("import", "-", stdin=as_file(LINES))
    before = listed("list", "--all")
    with pytest.raises(BadArguments):
        memory(*arguments)
    assert listed("list", "--all") == before


@pytest.mark.parametrize(
    ("first", "second"),
    [("My blood type is A+", "My blood type is A-"), ("I write C#", "I write C++"), ("I owe $50", "I owe €50")],
)
def test_facts_that_differ_in_a_sign_are_not_the_same(first, second):
    for text in (first, second, f"{second.upper()}."):
        memory("add", text)
    assert [each["text"] for each in listed("list")] == [second, first]


@pytest.mark.parametrize("text", ["I live in Oslo", "i live in oslo.", "i live in oslo"])
def test_an_edit_may_change_as_little_as_the_case(text):
    memory("edit", listed("add", "i live in oslo")["id"], text)
    assert [each["text"] for each in listed("list")] == [text]

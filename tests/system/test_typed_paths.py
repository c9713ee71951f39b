from pathlib import Path

import pytest

from assistant.system.paths import find_path
from assistant.terminal.commands import mentioned_files


def made(name):
    Path(name).write_text("x")
    return Path(name).absolute()


@pytest.mark.parametrize(
    ("on_disk", "typed"),
    [
        ("a b.png", "a\\ b.png "),
        ("a b.png", "'a b.png'"),
        ("a b.png", '"a b.png"'),
        ("a b.png", "file://{}/a%20b.png"),
        ("it's (1).png", "it\\'s\\ \\(1\\).png"),
        ("it's.png", "'it'\\''s.png'"),
        ("Shot 9.41\u202fAM.png", "Shot\\ 9.41\\ AM.png"),
        ("cafe\u0301.txt", "Café.txt"),
        ("C:\\Users\\a b.png", '"C:\\Users\\a b.png"'),
        ("~$draft.docx", "~$draft.docx"),
    ],
)
def test_dragged_paths(on_disk, typed):
    assert made(on_disk) == find_path(typed.format(Path.cwd()), Path.cwd())


def test_the_literal_path_comes_first():
    made("a b")
    assert made("a\\ b") == find_path("a\\ b", Path.cwd())


def test_two_lookalikes_are_no_match():
    made("a\u202fb")
    made("a\u00a0b")
    assert find_path("a b", Path.cwd()) is None


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("main.py", "What does @main.py do?"),
        ("main.py", "Explain (@main.py)."),
        ("main.py", "@main.py's bugs"),
        ("报告.txt", "总结一下@报告.txt的内容"),
        ("a b.txt", 'read @"a b.txt", please'),
        ("a b.txt", "read @a\\ b.txt"),
        ("a b.png", "what is '{}/a b.png'?"),
        ("a b.png", "{}/a\\ b.png what is this"),
        ("a b.png", "{}/a b.png "),
    ],
)
def test_a_line_mentions_a_file(name, line):
    assert [str(made(name))] == mentioned_files(line.format(Path.cwd()))


@pytest.mark.parametrize(
    "line",
    [
        "mail bob@a.txt",
        "ask @bob about @pytest.fixture and @types/node",
        "see https://site.test{}/a.txt",
        "is {}/passwords.txt safe there?",
        "{}/program crashes",
        "delete a.txt",
        "2 / 3 @ 5 @.",
        "```\n@a.txt\n```",
    ],
)
def test_a_line_that_only_speaks_of_things(line):
    for name in ("a.txt", "passwords.txt", "program"):
        made(name)
    assert mentioned_files(line.format(Path.cwd())) == []


def test_a_missing_document_is_passed_on_to_be_reported():
    assert mentioned_files("summarise @report.pdf.") == ["report.pdf"]

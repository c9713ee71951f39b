import os
from pathlib import Path

import pytest

from assistant.core.approval import Verdict
from assistant.core.messages import ToolCall
from assistant.core.recovery import execute
from assistant.features.files.tools import find_files, read_file, write_file
from assistant.system.paths import SECRET_NAME
from tests.fakes.documents import pdf
from tests.fakes.model import ScriptedModel, ScriptedUser


@pytest.fixture
def run(make_turn):
    def call(name, *values, **options):
        names = {"read_file": ["path"], "find_files": ["pattern"], "write_file": ["path", "content"]}[name]
        turn = options.pop("turn", None) or make_turn(tools=[read_file, find_files, write_file], **options)
        return execute(turn, ToolCall(name, dict(zip(names, values, strict=True))))

    return call


def put(path, text="contents"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    return Path(path)


def test_a_file_in_the_working_folder_needs_no_approval(run):
    put("notes/a.txt", "hello")
    result = run("read_file", "notes/a.txt")
    assert (result.text, result.outside) == ("hello", True)


@pytest.mark.parametrize("path", ["../outside.txt", ".env", "deploy/id_rsa", ".ssh/config", "Credentials.JSON"])
def test_guarded_files_need_approval_unless_the_user_named_them(run, path):
    put(path)
    assert run("read_file", path, typed="tidy up").status == "denied"
    assert run("read_file", path, user=ScriptedUser(Verdict("once"))).text == "contents"
    for sentence in (f"What is in {path}?", f"看看{path}里有什么", f"read '{path}'."):
        assert run("read_file", path, typed=sentence).text == "contents"


@pytest.mark.parametrize("typed", ["read .env.example", "read app/.env", "read prod.env", "read .envoy"])
def test_naming_one_file_does_not_name_another(run, typed):
    put(".env")
    assert run("read_file", ".env", typed=typed).status == "denied"


@pytest.mark.parametrize("target", ["../outside.txt", ".env"])
def test_a_link_does_not_get_round_approval_even_if_named(run, target):
    Path("notes.txt").symlink_to(put(target).absolute())
    assert run("read_file", "notes.txt", typed="read notes.txt").status == "denied"


def test_nor_does_a_linked_folder(run, tmp_path):
    put(tmp_path / "deep" / "a.txt")
    put(tmp_path / "b.txt")
    Path("link").symlink_to(tmp_path / "deep")
    assert {run("read_file", path).status for path in ("link/a.txt", "link/../b.txt", "link")} == {"denied"}
    assert run("find_files", "link/*").status == "denied"
    assert "a.txt" not in run("find_files", "*").text


def test_in_the_home_folder_dotfiles_and_our_own_data_are_secret(run, home, monkeypatch):
    monkeypatch.setenv("HOME", str(home.parent))
    monkeypatch.chdir(home.parent)
    put(".config/tool/settings")
    put("work/.gitignore")
    assert [run("read_file", path).status for path in ("~/.config/tool/settings", "home/config.toml")] == ["denied"] * 2
    assert run("read_file", "work/.gitignore").status == "ok"


def test_working_in_our_own_folder_guards_only_our_files(run, home, monkeypatch):
    monkeypatch.chdir(home)
    put("a.txt")
    assert [run("read_file", path).status for path in ("a.txt", "config.toml")] == ["ok", "denied"]


def test_approving_one_secret_does_not_cover_the_next(run, make_turn):
    user = ScriptedUser(Verdict("conversation"), Verdict("declined"))
    turn = make_turn(tools=[read_file], user=user)
    statuses = [run("read_file", str(put(name)), turn=turn).status for name in (".env", ".env", "a.pem")]
    assert statuses == ["ok", "ok", "denied"]


@pytest.mark.parametrize("name", [".env.example", "id_rsa.pub", "secrets.py", "keys.md", "tokenizer.json", "env"])
def test_ordinary_names_are_no_secrets(name):
    assert not SECRET_NAME.fullmatch(name)


def test_lines_and_pages_can_be_asked_for(make_turn):
    turn = make_turn(ScriptedModel(window=600), tools=[read_file])

    def read(path, lines):
        return execute(turn, ToolCall("read_file", {"path": path, "lines": lines})).text

    put("a.py", "".join(f"    x = {number}\n" for number in range(1, 501)))
    assert read("a.py", "7-8") == "[lines 7–8]\n    x = 7\n    x = 8"
    assert read("a.py", 500) == "[line 500]\n    x = 500"
    assert read("a.py", "101-").endswith("x = 140\n(There is no room for more. Read 141-500 next.)")
    assert "again with `question` or `lines`" in read("a.py", "")
    assert "from 1 to 500" in read("a.py", "600-700")
    assert "not a range" in read("a.py", "the end")
    assert read(str(pdf("a.pdf", ["One.", "Two.", "Three."])), "2") == "[page 2]\nTwo."


def test_a_picture_goes_as_a_picture_to_a_model_that_sees(run):
    from PIL import Image

    Image.new("RGB", (8, 8)).save("chart.png")
    [picture] = run("read_file", "chart.png", model=ScriptedModel(sees=True)).images
    assert picture.image.startswith(b"\x89PNG")


def test_a_missing_file_gets_a_suggestion(run):
    put("papers/lease.txt")
    assert "Did you mean papers/lease.txt?" in run("read_file", "leese.txt").text


@pytest.mark.parametrize("path", ["", "a\0b", "x" * 5000, "loop", "pipe", "~nobody-at-all/a"], ids=len)
def test_odd_paths_fail_clearly(run, path):
    Path("loop").symlink_to("loop")
    os.mkfifo("pipe")
    result = run("read_file", path)
    assert result.status == "error"
    assert "Error:" not in result.text


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("*.pdf", ["Top.PDF", "tax/2026/invoice-12.pdf"]),
        ("**/*.pdf", ["Top.PDF", "tax/2026/invoice-12.pdf"]),
        ("pdf", ["Top.PDF", "tax/2026/invoice-12.pdf"]),
        ("invoice 2026", ["tax/2026/invoice-12.pdf"]),
        ("tax/*.{txt,md}", ["tax/a [1].txt"]),
        ("a [1].txt", ["tax/a [1].txt"]),
        ("tax", ["tax/a [1].txt", "tax/2026/invoice-12.pdf"]),
        ("*-[0-9]?.*", ["tax/2026/invoice-12.pdf"]),
        ("报告", ["年度报告.docx"]),
        (".git*", [".gitignore"]),
    ],
)
def test_finding(run, pattern, found):
    for path in ("Top.PDF", "tax/2026/invoice-12.pdf", "tax/a [1].txt", "年度报告.docx", ".gitignore"):
        put(path)
    for path in (".git/x.pdf", "node_modules/x.pdf"):
        put(path)
    assert run("find_files", pattern).text.splitlines() == found


def test_finding_says_what_it_left_out(run):
    assert run("find_files", "*.txt").text == "No file matches *.txt."
    for number in range(103):
        put(f"{number}.txt")
    assert "And 3 more" in run("find_files", "*.txt").text


def test_finding_outside_needs_approval_unless_the_folder_was_named(run, tmp_path):
    put(tmp_path / "a.txt")
    assert run("find_files", f"{tmp_path}/*.txt").status == run("find_files", "../*").status == "denied"
    for typed in (f"list the text files in {tmp_path}", f"{tmp_path}/*.txt"):
        assert run("find_files", f"{tmp_path}/*.txt", typed=typed).text == str(tmp_path / "a.txt")


def test_writing_needs_approval_and_shows_a_diff(run):
    put("a.txt", "one\ntwo\n")
    assert run("write_file", "a.txt", "one\n2\n").status == "denied"
    user = ScriptedUser(Verdict("once"))
    assert run("write_file", "a.txt", "one\n2\n", user=user).text == "Updated a.txt."
    assert user.asked[0].detail.splitlines()[-3:] == [" one", "-two", "+2"]
    assert Path("a.txt").read_text() == "one\n2\n"


def test_a_new_file_holds_exactly_the_content_and_can_be_undone(run, assistant):
    assert run("write_file", "new/笔记.md", "你好", yes=True).status == "ok"
    assert Path("new/笔记.md").read_bytes() == "你好".encode()
    assistant("undo")
    assert not Path("new").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_keeps_its_encoding_line_endings_and_mode(run, encoding):
    Path("a.txt").write_bytes("The café is open.\r\n".encode(encoding))
    Path("a.txt").chmod(0o750)
    run("write_file", "a.txt", "The café is shut.\n", yes=True)
    assert Path("a.txt").read_bytes() == "The café is shut.\r\n".encode(encoding)
    assert Path("a.txt").stat().st_mode & 0o777 == 0o750


def test_a_failed_write_leaves_the_old_file_and_no_litter(run, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    put("a.txt", "old")
    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in run("write_file", "a.txt", "new", yes=True).text
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"a.txt": "old"}


def test_an_edit_made_during_the_approval_is_kept(run):
    class Editing(ScriptedUser):
        def approve(self, action):
            put("a.txt", "mine")
            return Verdict("once")

    assert run("write_file", "a.txt", "new", user=Editing()).status == "error"
    assert Path("a.txt").read_text() == "mine"


@pytest.mark.parametrize("path", ["../outside.txt", "link.txt", ".env", ".git/hooks/pre-commit"])
def test_yes_does_not_cover_writing_to_guarded_places(run, path):
    Path("link.txt").symlink_to("../elsewhere.txt")
    assert run("write_file", path, "x", yes=True).status == "denied"
    assert not Path(path).exists()


def test_yes_covers_a_place_that_the_user_named(run, tmp_path):
    assert run("write_file", f"{tmp_path}/a.txt", "x", yes=True, typed=f"save it as {tmp_path}/a.txt").status == "ok"


@pytest.mark.parametrize("path", ["deck.pptx", "folder/", "", ".", "a\0b", "x" * 5000], ids=len)
def test_what_cannot_be_a_text_file_is_refused(run, path):
    result = run("write_file", path, "x", yes=True)
    assert (result.status, "Error:" in result.text) == ("error", False)
    assert list(Path().iterdir()) == []

import os
from pathlib import Path

import pytest

from assistant.config.file import save_settings
from assistant.core.events import Progress, ignore
from assistant.core.messages import ToolCall, from_user
from assistant.core.recovery import execute
from assistant.errors import Failure
from assistant.features.files.attachments import attach
from assistant.features.search import index
from assistant.features.search.hooks import HOOKS
from assistant.features.search.tools import search_files
from assistant.models.embedder import prepare_embedder
from assistant.store.erasure import Forgotten, copies_folder, in_files
from tests.fakes.documents import long_pages, pdf, scanned_pdf, workbook


def put(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    return Path(path)


def stored():
    return b"".join(file.read_bytes() for file in copies_folder().glob("*"))


@pytest.fixture
def search(make_turn):
    def run(query, folder="", **options):
        call = ToolCall("search_files", {"query": query, "folder": folder})
        return execute(make_turn(tools=[search_files], **options), call)

    return run


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("Where did I write the repair number?", "[notes/car.md › line 3]\nThe repair number is RX-88213."),
        ("rx-88213", "[notes/car.md › line 3]"),
        ("deposits", "[lease.pdf › page 2]\nThe deposit is 950 euros."),
        ("hotel", "[trip.xlsx › sheet “Costs”]\nItem,Cost\nHotel,180"),
        ("维修单号", "[笔记.txt › line 1]\n洗衣机的维修单号是 5521。"),
        ("signature", "[pack.pdf › page 2]\nSignature of the tenant"),
        ("passport", "[passport scan.png › its name]"),
    ],
)
def test_a_passage_is_found_with_its_place(search, query, found):
    tyres = "The garage on the corner says that the tyres will last for a number of years yet. " * 2
    put("notes/car.md", f"{tyres}\n\nThe repair number is RX-88213.\n")
    put("笔记.txt", "洗衣机的维修单号是 5521。")
    pdf("lease.pdf", ["Terms.", "The deposit is 950 euros."])
    workbook("trip.xlsx", Costs=[["Item", "Cost"], ["Hotel", 180]])
    Path("passport scan.png").write_bytes(b"\x89PNG\r\n" + bytes(99))
    if query == "signature":
        scanned_pdf("pack.pdf", "Terms.", "Signature of the tenant")
    result = search(query)
    assert result.text.startswith(found)
    assert result.outside


@pytest.mark.parametrize("query", ["it's \"NEAR( AND * -", "?", "a." * 5000], ids=len)
def test_no_match_is_an_ordinary_result(search, query):
    put("list.txt", "Milk")
    result = search(query)
    assert (result.status, result.text.startswith("Nothing in")) == ("ok", True)


def test_only_what_changed_is_read_again(search, monkeypatch, events):
    put("a.txt", "apples")
    put("b.txt", "pears")
    search("apples")
    assert any(isinstance(event, Progress) and event.total == 2 for event in events)
    read, passages_of = [], index.passages_of
    monkeypatch.setattr(index, "passages_of", lambda path: read.append(path.name) or passages_of(path))
    put("a.txt", "quinces")
    assert ("quinces" in search("quinces").text, "a.txt" in search("apples").text, read) == (True, False, ["a.txt"])


def test_nothing_stays_of_a_deleted_file(search, time_machine):
    time_machine.move_to("2027-01-04")
    here, elsewhere = put("a/diary.txt", "zanzibar " * 900), put("b/plans.txt", "timbuktu")
    search("zanzibar")
    assert b"zanzibar" in stored()
    here.unlink()
    elsewhere.unlink()
    time_machine.shift(600)
    search("anything", "a")
    assert not any(word in stored() for word in (b"zanzibar", b"diary", b"timbuktu"))


def test_a_folder_is_searched_apart_from_its_neighbours(search):
    put("tax/a.txt", "refund")
    put("tax2/b.txt", "refund")
    search("refund")
    assert search("refund", "tax").text == "[tax/a.txt › line 1]\nrefund"


def test_what_is_ignored_secret_hidden_or_linked_is_not_indexed(search, tmp_path):
    Path(".git").mkdir()
    put(".gitignore", "*.log\nbuild/\n")
    put("app/.gitignore", "!keep.log\n/draft.md\n")
    for path in ("a.log", "build/x", "draft.md", ".env", "passwords.txt", "secrets/a.txt", "node_modules/a.js"):
        put(f"app/{path}", "marker unwanted")
    Path("app/link.txt").symlink_to(put(tmp_path / "outside.txt", "marker unwanted"))
    os.mkfifo("app/pipe")
    put("app/keep.log", "marker")
    assert search("marker", "app").text == "[app/keep.log › line 1]\nmarker"
    assert b"unwanted" not in stored()
    assert "app/build/x" in search("marker", "app/build").text


def test_a_folder_outside_needs_approval(search):
    put("../other/a.txt", "marker")
    assert search("marker", "../other").status == "denied"
    assert "a.txt" in search("marker", "../other", typed="look in ../other").text


def test_a_private_search_stores_nothing_and_erasure_removes_the_index(search):
    put("a.txt", "marker")
    assert "a.txt" in search("marker", private=True).text
    assert not copies_folder().exists()
    search("marker")
    for find in in_files(Forgotten(frozenset(), bool)):
        find.erase()
    assert not copies_folder().exists()


def test_a_file_that_cannot_be_read_is_named(search):
    put("torn.pdf", "%PDF-1.7 cut short")
    Path(os.fsdecode(b"caf\xe9.txt")).write_text("marker")
    assert search("marker").text.endswith("marker\n\nFiles that could not be read in full (1): torn.pdf.")


def test_too_many_files_are_refused(search, monkeypatch):
    monkeypatch.setattr(index, "MOST_FILES", 1)
    put("a", "1")
    put("b", "2")
    assert "Name a smaller folder" in search("1").text


def test_a_damaged_index_is_made_again(search):
    put("a.txt", "marker")
    put(index.index_file(), "rubbish" * 99)
    assert [search("marker").status for _ in range(2)] == ["error", "ok"]


@pytest.mark.parametrize("private", [False, True])
def test_meaning_finds_what_words_do_not(search, real_cache, private):
    save_settings({"memory.embeddings": True})
    try:
        prepare_embedder(ignore)
    except Failure as failure:
        pytest.skip(str(failure))
    put("1.txt", "The plumber mends the leaking tap on Friday.")
    put("2.txt", "Our puppy gets her vaccination on Monday.")
    assert search("dog vet appointment", private=private).text.startswith("[2.txt")
    assert search("水龙头漏水", private=private).text.startswith("[1.txt")


def test_an_attached_folder_answers_from_its_contents(assistant, chat_server):
    facts = {7: "The repair number is 88213.", 31: "Dogs are welcome in the garden."}
    for number, text in enumerate(long_pages(60, facts), 1):
        put(f"notes/{number}.md", text)
    chat_server.replies = ["It is 88213.", "Yes, in the garden."]
    assert "Source: notes/7.md, line 1" in assistant("ask", "What is the repair number?", "-f", "notes").stderr
    assert "Source: notes/31.md, line 1" in assistant("ask", "-c", "Are dogs welcome?").stderr


def test_a_small_folder_is_attached_whole(assistant, chat_server):
    put("notes/a.md", "Buy milk.")
    put("notes/b.md", "Ring the bank.")
    chat_server.replies = ["Two errands."]
    assistant("ask", "Summarise @notes")
    assert all(each in str(chat_server.bodies[0]) for each in ("Buy milk.", "Ring the bank."))


def test_a_folder_that_is_too_large_is_still_listed_and_blocks_no_later_message(make_turn, monkeypatch, events):
    monkeypatch.setattr(index, "MOST_FILES", 0)
    put("notes/a.md", "Buy milk.")
    turn = make_turn()
    first = HOOKS.prepare(turn, from_user(*attach(turn, "What is here?", ["notes"])), ["notes"])
    assert first.attachments[0].text == "notes/a.md"
    assert "smaller folder" in events[-1].text
    assert HOOKS.prepare(turn, from_user("Thanks"), []).attachments == ()


def test_scans_wait_until_ocr_is_installed(search, monkeypatch, events):
    scanned_pdf("pack.pdf", "Terms.", "Signature of the tenant")
    with monkeypatch.context() as patch:
        patch.setattr("assistant.system.requirements.find_spec", lambda _: None)
        assert search("terms").text.startswith("[pack.pdf › page 1]")
    assert "pip install" in str(events)
    assert search("signature").text.startswith("[pack.pdf › page 2]")

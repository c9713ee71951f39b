import json
from pathlib import Path

import pytest
from msgspec import structs

from assistant.core.approval import Sources
from assistant.core.budget import tokens
from assistant.core.events import Notice
from assistant.core.messages import Attachment, from_user
from assistant.errors import Misuse, Refused
from assistant.features.files.attachments import attach
from tests.fakes.documents import long_pages, pdf, scanned_pdf
from tests.fakes.model import ScriptedModel

FACTS = {7: "The deposit is 950 euros.", 31: "Dogs are welcome in the garden."}


@pytest.fixture
def turn(make_turn):
    return make_turn(ScriptedModel(small=True, window=8000))


def test_a_short_file_is_attached_whole_from_anywhere(turn, tmp_path, events):
    (tmp_path / ".env").write_text("A=1")
    text, [attachment] = attach(turn, "Explain", [str(tmp_path / ".env")])
    assert (text, attachment.text) == ("Explain", "A=1")
    assert not any(isinstance(event, Notice) for event in events)


def test_a_link_that_hides_a_secret_needs_approval(turn):
    Path(".env").write_text("A=1")
    Path("notes.txt").symlink_to(".env")
    with pytest.raises(Refused, match="secrets"):
        attach(turn, "Explain", ["notes.txt"])


def test_a_missing_file_is_wrong_usage(turn):
    with pytest.raises(Misuse, match=r"no file gone\.pdf"):
        attach(turn, "Explain", ["gone.pdf"])


def test_a_long_document_is_cut_for_a_small_model_but_not_for_a_large(turn, make_turn, events):
    pdf("lease.pdf", long_pages(40, FACTS))
    _, [cut] = attach(turn, "How large is the deposit?", ["lease.pdf"])
    assert ("[page 7]" in cut.text, "950" in cut.text, "Dogs" in cut.text) == (True, True, False)
    assert any(isinstance(event, Notice) and "extracts" in event.text for event in events)
    _, [whole] = attach(make_turn(ScriptedModel(window=128_000)), "How large is the deposit?", ["lease.pdf"])
    assert whole.text.count("[page") == 40


def test_a_follow_up_finds_new_passages_also_after_resuming(turn):
    pdf("lease.pdf", long_pages(40, FACTS))
    first = from_user(*attach(turn, "How large is the deposit?", ["lease.pdf"]))
    resumed = structs.replace(turn, sources=Sources([first]))
    _, [more] = attach(resumed, "And is a dog welcome?", [])
    assert "[page 31]" in more.text
    assert attach(resumed, "What time is it in Tokyo?", []) == ("What time is it in Tokyo?", ())
    Path("lease.pdf").unlink()
    assert attach(resumed, "And is a dog welcome?", [])[1] == ()


def test_piped_text_and_files_share_the_room(turn):
    Path("short.txt").write_text("A short note.")
    piped = Attachment("stdin", "\n".join(long_pages(40, FACTS)))
    pdf("lease.pdf", long_pages(40, FACTS))
    _, attachments = attach(turn, "Summarise", [piped, "short.txt", "lease.pdf"])
    assert [each.name for each in attachments] == ["stdin", "short.txt", "lease.pdf"]
    assert attachments[1].text == "A short note."
    assert 350 < sum(tokens(each.text) for each in attachments) < 650


def test_an_attached_address_may_be_private_and_is_fetched_once(turn, serve):
    site = serve(lambda _: "\n".join(long_pages(40, FACTS)))
    assert "950" in attach(turn, "The deposit?", [site.url])[1][0].text
    assert "Dogs" in attach(turn, "Are dogs welcome?", [])[1][0].text
    assert len(site.received) == 1


def test_a_folder_is_attached_as_its_listing(turn):
    Path("papers").mkdir()
    Path("papers/a.txt").touch()
    assert attach(turn, "What is here?", ["papers"])[1][0].text == "papers/a.txt"


def test_a_picture_is_told_by_its_content(make_turn):
    from PIL import Image

    Image.new("RGB", (8, 8)).save("photo.txt", "PNG")
    _, [picture] = attach(make_turn(ScriptedModel(sees=True)), "What is it?", ["photo.txt"])
    assert picture.media_type.startswith("image/")


def test_a_recording_with_no_prompt_is_the_message(turn, monkeypatch):
    monkeypatch.setattr("assistant.features.voice.listening.transcribe_file", lambda turn, path: "What time is it?")
    Path("memo").write_bytes(b"RIFF\0\0\0\0WAVE")
    assert attach(turn, "", ["memo"]) == ("What time is it?", ())
    assert attach(turn, "Translate", ["memo"]) == ("Translate", (Attachment("memo", "What time is it?"),))


def test_the_command_cites_the_page_of_a_long_pdf(assistant, chat_server):
    pdf("lease.pdf", long_pages(300, FACTS))
    chat_server.replies = ["It is 950 euros.", "Yes, in the garden."]
    first = assistant("ask", "How large is the deposit in @lease.pdf?")
    second = assistant("ask", "-c", "Are dogs welcome?")
    assert (first.stdout, "Source: lease.pdf, page 7" in first.stderr) == ("It is 950 euros.\n", True)
    assert "Source: lease.pdf, page 31" in second.stderr
    assert all(len(json.dumps(body)) < 40_000 for body in chat_server.bodies)


def test_scanned_pages_among_typed_ones_are_read(turn):
    scanned_pdf("pack.pdf", "The terms follow.", "The deposit is 950 euros")
    _, [pack] = attach(turn, "What is the deposit?", ["pack.pdf"])
    assert pack.text == "[page 1]\nThe terms follow.\n\n[page 2]\nThe deposit is 950 euros"


def test_the_user_is_told_what_was_left_out(turn, events):
    Path("a.eml").write_text("Content-Type: image/png; name=map.png\nContent-Transfer-Encoding: base64\n\nAAAAAAAA")
    attach(turn, "Where is it?", ["a.eml"])
    assert any(isinstance(event, Notice) and "map.png" in event.text for event in events)


def test_piped_text_loses_its_colours(turn):
    assert attach(turn, "Why?", [Attachment("stdin", "\x1b[31mdisk full\x1b[0m")])[1][0].text == "disk full"

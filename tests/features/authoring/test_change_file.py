from pathlib import Path

import docx
import pptx
import pytest

from assistant.core.approval import Verdict
from tests.fakes.model import ScriptedUser

DECK = "# Bees\n\n## Hives\n\n- Wood\n- Straw\n\n## Honey\n\n```chart bar\nA,B\nx,1\n```\n\n## Wax\n\nFrom Hives."


def edits(*each):
    return {"edits": [dict(zip(("action", "at", "text"), edit, strict=True)) for edit in each]}


def titles():
    return [slide.shapes.title.text for slide in pptx.Presentation("a.pptx").slides]


@pytest.fixture
def deck(make):
    make(path="a.pptx", content=DECK)
    return [slide.part.blob for slide in pptx.Presentation("a.pptx").slides]


def test_a_slide_is_retitled_and_the_rest_kept(change, deck):
    user = ScriptedUser(Verdict("once"))
    assert change(edits(("rewrite", "3.title", "Yields")), path="a.pptx", user=user).status == "ok"
    after = [slide.part.blob for slide in pptx.Presentation("a.pptx").slides]
    assert after == [each.replace(b">Honey<", b">Yields<") for each in deck]
    assert user.asked[0].detail == "- [3.title] title: Honey\n+ [3.title] title: Yields"


def test_slides_are_added_moved_and_deleted_by_their_old_numbers(change, deck):
    reply = edits(
        ("delete", "3", ""),
        ("add_after", "3", "Stings\n- They hurt"),
        ("move_after", "4", "1"),
        ("add_after", "2.2", "Clay"),
        ("add_note", "2", "Smile."),
        ("replace_everywhere", "Hives", "Homes"),
    )
    assert change(reply, path="a.pptx").status == "ok"
    assert titles() == ["Bees", "Wax", "Homes", "Stings"]
    _, wax, homes, stings = pptx.Presentation("a.pptx").slides
    assert [each.placeholders[1].text for each in (wax, homes, stings)] == [
        "From Homes.",
        "Wood\nStraw\nClay",
        "They hurt",
    ]
    assert homes.notes_slide.notes_text_frame.text == "Smile."


def test_a_wrong_address_goes_back_to_the_model(change, deck):
    def corrected(request):
        assert "there is no [9.title]" in request.messages[-1].text
        return edits(("rewrite", "4.title", "Candles"))

    change(edits(("delete", "2", ""), ("rewrite", "9.title", "Candles")), corrected, path="a.pptx")
    assert titles() == ["Bees", "Hives", "Honey", "Candles"]


def test_a_long_deck_is_narrowed_to_the_slides_concerned(change, make):
    make(path="a.pptx", content="".join(f"## Part {n}\n\n{'Many words. ' * 30}\n\n" for n in range(1, 41)))

    def reply(request):
        assert "[33.title]" in request.messages[-1].text
        assert "[3.title]" not in request.messages[-1].text
        return edits(("rewrite", "33.title", "New"))

    change({"parts": [33]}, reply, path="a.pptx", small=True)
    assert titles()[31:34] == ["Part 32", "New", "Part 34"]


def test_a_document_keeps_its_formatting_around_changed_words(change, make):
    content = "# Rules\n\n## Fees\n\nThe **fee** is £20, see [this](https://example.org).\n\n| A |\n|-|\n| 1 |\n\nOld."
    make(path="a.docx", content=content)
    reply = edits(
        ("rewrite", "3", "The fee is now £25, see this."),
        ("rewrite", "6", "2"),
        ("add_after", "8", "# Guests\nSign in."),
        ("delete", "8", ""),
    )
    assert change(reply, path="a.docx").status == "ok"
    document = docx.Document("a.docx")
    fee = document.paragraphs[2]
    assert fee.text == "The fee is now £25, see this."
    assert ([run.text for run in fee.runs if run.bold], fee.hyperlinks[0].text) == (["fee"], "this")
    assert document.tables[0].cell(1, 0).text == "2"
    assert [(p.style.name, p.text) for p in document.paragraphs[-2:]] == [
        ("Heading 1", "Guests"),
        ("Normal", "Sign in."),
    ]


def test_nothing_is_written_unless_an_approved_change_was_made(change, deck):
    before = Path("a.pptx").read_bytes()
    assert "left as it is" in change(edits(), path="a.pptx").text
    assert change(edits(("delete", "2", "")), path="a.pptx", yes=False).status == "denied"
    assert Path("a.pptx").read_bytes() == before
    assert (
        "meanwhile"
        in change(lambda _: (Path("a.pptx").write_text("mine"), edits(("delete", "2", "")))[1], path="a.pptx").text
    )
    assert Path("a.pptx").read_text() == "mine"


@pytest.mark.parametrize("name", ["book.xlsx", "broken.docx"])
def test_a_file_that_cannot_be_carried_over_is_left_alone(change, name):
    Path(name).write_text("mine")
    assert name in change(path=name).text
    assert Path(name).read_text() == "mine"

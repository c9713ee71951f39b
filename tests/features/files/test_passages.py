import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.core.budget import tokens
from assistant.features.files.passages import fitted
from assistant.text.documents.document import Document, Part
from assistant.text.documents.reading import parse_document
from tests.fakes.documents import long_pages


def paged(count, facts):
    return Document("a", tuple(Part(text, f"page {at}") for at, text in enumerate(long_pages(count, facts), 1)))


@pytest.mark.parametrize(
    ("fact", "question"),
    [("Parking permits are renewed in March.", "When do I renew my permit?"), ("押金为三千元。", "押金是多少？")],
)
def test_a_question_finds_its_page(fact, question):
    text = fitted(paged(200, {137: fact}), question, 1000)
    assert fact in text.partition("[page 137]")[2]
    assert tokens(text) < 650


@pytest.mark.parametrize("question", ["Summarise the inspection", "What is this about?", "总结一下", "", "xylophone?"])
def test_a_summary_gets_a_spread_of_the_whole(question):
    text = fitted(paged(100, {}), question, 1000)
    numbers = [int(block.partition("]")[0]) for block in text.split("[page ")[1:]]
    assert (numbers[0], numbers[-1]) == (1, 100)
    assert any(30 < number < 70 for number in numbers)


def test_a_place_is_matched_like_any_other_words():
    pages = Document("a", tuple(Part("Nothing happened here at all today. " * 9, f"page {at}") for at in range(1, 99)))
    assert "[page 42]" in fitted(pages, "What does page 42 say?", 600)


def test_plain_text_is_cited_by_line():
    lines = [f"line {number} is fine" for number in range(1, 5001)]
    lines[3209] = "disk failure"
    extracts = fitted(parse_document("a", "\n".join(lines).encode(), ".log"), "any failures?", 1000)
    label, _, text = extracts.partition("[lines ")[2].partition("]\n")
    first, last = map(int, label.split("–"))
    assert first <= 3210 <= last
    assert text.splitlines() == lines[first - 1 : last]


def test_rows_come_with_the_header_below_a_title():
    rows = "".join(f"item{number};{number},5;kg\n" for number in range(3000))
    table = parse_document("a", f"Stock, March\n\nname;amount;unit\n{rows}".encode(), ".csv")
    text = fitted(table, "How much item2500?", 1000)
    assert "name,amount,unit" in text
    assert 'item2500,"2500,5",kg' in text


@given(
    st.lists(st.text("ab .\n字。", min_size=1, max_size=12), min_size=1, max_size=5),
    st.integers(1, 300),
    st.text(max_size=9),
)
def test_extracts_stay_within_the_room(pieces, repeats, question):
    document = Document("a", tuple(Part(piece * repeats, f"page {at}") for at, piece in enumerate(pieces, 1)))
    assert tokens(fitted(document, question, 500)) <= 520

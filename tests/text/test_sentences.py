import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.text.sentences import sentences


@pytest.mark.parametrize(
    "expected",
    [
        ["It rained. ", "Did it? ", "Yes!"],
        ["Dr. Lee of St. Ives met J. R. Smith, e.g. Monday. ", "It cost $3.50 at shop.example.org."],
        ['She said "stop." ', "He went on (a little.) ", "Then he stopped."],
        ["Apples, pears etc. are fruit."],
        ["1. Wash the rice.\n", "2. Boil it\n\n", "Done"],
        ["今天下雨。", "他说：“走吧！”", "好吗？", "好"],
        ["where is it? ", "no idea"],
        [],
    ],
)
def test_sentences(expected):
    assert sentences("".join(expected)) == expected


@given(st.text("aA1.!?。”) \n"))
def test_they_give_the_text_back(text):
    assert "".join(sentences(text)) == text
    assert all(sentences(text))

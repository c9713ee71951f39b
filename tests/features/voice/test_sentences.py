import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.features.voice.speaking import Sentences

CASES = [
    ("It is 3.5 km. Really! Why?", ["It is 3.5 km.", "Really!", "Why?"]),
    ("# Plan\n\n- **Pack** a _coat_\n2. Go ~~now~~\n> Enjoy", ["Plan", "Pack a coat", "Go now", "Enjoy"]),
    ("Try:\n```py\nx = 1. y\n\n~~~\n```\nDone.", ["Try:", "Done."]),
    ("1. Run\n   ```\n   rm x\n   ```\n    Then rest.", ["Run", "Then rest."]),
    ("Code:\n\n    a = b. c\n\nEnd", ["Code:", "End"]),
    ("Call `a. b` twice.", ["Call twice."]),
    ("See [the docs. Now](https://a.example/x_(y)) or https://b.example/?q=1.", ["See the docs. Now or ."]),
    ("Dr. Lee came, e.g. today. Good.", ["Dr. Lee came, e.g. today.", "Good."]),
    ("| City | Low |\n|---|--:|\n| Oslo | -3 °C |", ["City, Low", "Oslo, -3 °C"]),
    ("2 * 3 = 6 &amp; \\$5 🎉", ["2 × 3 = 6 & $5"]),
    ("今天晴。详见https://a.example/x，谢谢！好", ["今天晴。", "详见，谢谢！", "好"]),
]


def spoken(pieces):
    sentences = Sentences()
    return [each for piece in pieces for each in sentences.feed(piece)] + sentences.finish()


@pytest.mark.parametrize(("markdown", "expected"), CASES)
def test_marks_code_and_addresses_are_skipped(markdown, expected):
    assert spoken([markdown]) == expected


@given(st.sampled_from(CASES), st.integers(1, 9))
def test_any_chunking_says_the_same(case, size):
    markdown, expected = case
    assert spoken(markdown[start : start + size] for start in range(0, len(markdown), size)) == expected


def test_a_sentence_is_given_as_soon_as_it_ends():
    sentences = Sentences()
    assert sentences.feed("It is 3.") == []
    assert sentences.feed("5 km. And") == ["It is 3.5 km."]


def test_text_without_stops_is_cut_between_words():
    parts = spoken(["word " * 1000])
    assert max(map(len, parts)) <= 400
    assert " ".join(parts).split() == ["word"] * 1000

import pytest

from assistant.text.numerals import with_digits


@pytest.mark.parametrize(
    ("words", "digits"),
    [
        ("twenty-one days", "21 days"),
        ("a hundred and five", "105"),
        ("two million three hundred thousand and six", "2300006"),
        ("1.5 million", "1500000"),
        ("three point one four", "3.14"),
        ("two dozen", "24"),
        ("five thirty", "5 30"),
        ("someone often", "someone often"),
        ("十五", "15"),
        ("一百零五", "105"),
        ("三百五", "350"),
        ("一千二百万", "12000000"),
        ("一亿三千万", "130000000"),
        ("1.5万", "15000"),
        ("二〇二七年", "2027年"),
        ("五千克", "5千克"),
        ("百分之十", "百分之10"),
    ],
)
def test_number_words_become_digits(words, digits):
    assert with_digits(words) == digits

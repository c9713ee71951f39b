"""Numbers that are written in words, in English and Chinese, as digits."""

import re
from decimal import Decimal

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"  # noqa: E501
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: value for value, word in enumerate(_SMALL.split())}
_VALUES |= {word: 10 * value for value, word in enumerate(_TENS.split(), start=2)}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}

TENS = _TENS.replace(" ", "|")
_ONES = "|".join(_SMALL.split()[1:10])
_BELOW_HUNDRED = rf"(?:(?:{TENS})(?:[ -](?:{_ONES}))?|{_SMALL.replace(' ', '|')})\b"
_SCALE = rf"(?:{'|'.join(_SCALES)})\b"
_ENGLISH = re.compile(
    rf"\b(?:(?:(?:\d+(?:\.\d+)?|a|{_BELOW_HUNDRED}) ?)?{_SCALE}(?: (?:and )?{_BELOW_HUNDRED}| {_SCALE})*"
    rf"|{_BELOW_HUNDRED})(?: point(?: (?:zero|{_ONES})\b)+)?",
    re.IGNORECASE,
)

_DIGITS = str.maketrans("零〇一二两三四五六七八九", "001223456789")
_PLACES = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8}
# 千 and 百 also begin units, as in 五千克, and 百分之 is a percentage.
_PLACE = r"(?:[十万亿]|百(?!分)|千(?![克米瓦卡焦帕]))"
_CHINESE = re.compile(rf"(?:[零〇一二两三四五六七八九]|(?:\d+(?:\.\d+)?)?{_PLACE})+(?:(?<=[百千万亿])\d+)?")


def with_digits(text: str) -> str:
    """The text with 21, 1500000 and 350 in place of "twenty-one", "1.5 million" and "三百五"."""
    text = _ENGLISH.sub(lambda found: _english(found[0].lower()), text)
    return _CHINESE.sub(lambda found: _chinese(found[0]), text)


def _english(words: str) -> str:
    whole, _, decimals = words.partition(" point ")
    groups: list[Decimal] = []
    for word in re.findall(r"[\d.]+|[a-z]+", whole):
        if word in _SCALES:
            _scale(groups, _SCALES[word])
        elif word not in ("a", "and"):
            groups.append(Decimal(_VALUES.get(word, word)))
    return _written(groups) + ("." if decimals else "") + "".join(str(_VALUES[word]) for word in decimals.split())


def _chinese(characters: str) -> str:
    pieces = re.findall(r"[\d.]+|.", characters.translate(_DIGITS))
    if len(pieces) == 1 and pieces[0] not in _PLACES:
        return str(pieces[0])
    groups: list[Decimal] = []
    for before, piece in zip(["", *pieces], pieces, strict=False):
        if piece in _PLACES:
            if _PLACES.get(before, 0) > _PLACES[piece]:  # 一百十 leaves out a 一.
                groups.append(Decimal(1))
            _scale(groups, _PLACES[piece])
        else:
            groups.append(Decimal(piece))
    if len(pieces[-1]) == 1 and pieces[-1] not in _PLACES:  # A last digit takes the next place down: 三百五 is 350.
        groups[-1] *= _PLACES[pieces[-2]] // 10
    return _written(groups)


def _scale(groups: list[Decimal], scale: int) -> None:
    """A word such as "thousand" multiplies the figure before it, and the smaller parts before that."""
    taken = [groups.pop()] if groups else []
    while groups and groups[-1] < scale:
        taken.append(groups.pop())
    groups.append(Decimal(sum(taken) or 1) * scale)


def _written(groups: list[Decimal]) -> str:
    return f"{sum(groups, Decimal()).normalize():f}"

"""Tracing a call's arguments to what was said, so that none is invented."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from itertools import count, pairwise
from typing import Any

from msgspec import structs

from assistant.core.messages import ToolCall
from assistant.core.model import ToolSpec
from assistant.models.guided.routes import route_of
from assistant.text.words import words

_NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d*\.\d+|\d+")
_COUNTING = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
_NUMBER_WORDS: dict[str, float] = {
    **dict(zip(f"{_COUNTING} eighteen nineteen".split(), count(1))),
    **dict(zip(words("twenty thirty forty fifty sixty seventy eighty ninety hundred"), count(20, 10))),
    **dict(zip(words("first second third fourth fifth sixth seventh eighth ninth tenth"), count(1))),
    **dict(zip("一二三四五六七八九十", count(1))),
    **dict.fromkeys(("twice", "double", "halve", "square", "squared", "couple", "两"), 2),
    **dict.fromkeys(("triple", "cube", "cubed"), 3),
    "half": 0.5,
    "quarter": 0.25,
    "dozen": 12,
    "thousand": 1e3,
    "million": 1e6,
    "billion": 1e9,
    "半": 0.5,
    "百": 100,
    "千": 1e3,
    "万": 1e4,
    "亿": 1e8,
}
_ONLY_A_TARGET = r"(?i)\D*(?:\b(?:in|to|into) |换成)%s\W*呢?\W*"  # "And in euros?"
_IMPLIED_NUMBERS = ("1", "100")  # "A mile", and percentages.


def numbers_in(text: str) -> list[float]:
    return [float(each.replace(",", "")) for each in _NUMBER.findall(text)]


def spelled_numbers(text: str) -> set[float]:
    """The values of number words, alone and in pairs such as "twenty five"."""
    values = [_NUMBER_WORDS.get(word, 0) for word in (*words(text), *text)]
    return {
        each for first, second in pairwise([*values, 0]) for each in (first, first + second, first * second) if each
    }


class Evidence:
    """The texts that the model is shown when it chooses. Arguments may come from these alone."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.texts = [text for text in texts if text]
        whole = "\n".join(self.texts)
        written = _NUMBER.findall(whole)
        self.numbers = sorted({*written, *(each.replace(",", "") for each in written)})
        self.spells_numbers = bool(spelled_numbers(whole) or re.search(r"\d ?[kKM]\b", whole))
        self._words = set(words(whole)) | set(whole)

    def allowed_numbers(self) -> list[str] | None:
        """None where a number is given in words, which the model may put in digits."""
        return None if self.spells_numbers else sorted({*self.numbers, *_IMPLIED_NUMBERS})

    def supports(self, value: Any) -> bool:
        if isinstance(value, list):
            return all(map(self.supports, value))
        if isinstance(value, str):
            return all(self._has_word(word) for word in words(value))
        if isinstance(value, int | float) and not isinstance(value, bool):
            return self.spells_numbers or abs(value) in numbers_in(" ".join(self.numbers))
        return True

    def supports_figures(self, expression: str) -> bool:
        numbers = numbers_in(expression)
        traced = all(self.supports(each) or f"{each:g}" in _IMPLIED_NUMBERS for each in numbers)
        return traced and (any(map(self.supports, numbers)) or any(map(self._has_word, words(expression))))

    def adjoins(self, passage: str) -> bool:
        """Whether the request has it as the unit of a number, as in "100 dollars" and "$100"."""
        unit = re.escape(passage)
        return bool(re.search(rf"\d ?{unit}" if passage[0].isalpha() else rf"{unit} ?\d", self.texts[0], re.IGNORECASE))

    def _has_word(self, word: str) -> bool:
        """A word with its spelling mended still counts."""
        return word in self._words or (word.isalpha() and bool(get_close_matches(word, self._words, 1, cutoff=0.78)))


def traced(call: ToolCall, spec: ToolSpec, evidence: Evidence) -> ToolCall:
    """The call without empty or untraceable arguments. Where a required one goes, the user is asked for it."""
    figures = route_of(spec.name).figures
    kept = {
        name: value
        for name, value in call.arguments.items()
        if value not in ("", [], None)
        and (name not in spec.stated or evidence.supports(value))
        and (name not in figures or evidence.supports_figures(value))
    }
    if beside := route_of(spec.name).beside:
        kept = _with_units_in_place(kept, *beside, evidence)
    missing = tuple(name for name in spec.parameters.get("required", ()) if name not in kept)
    return structs.replace(call, arguments=kept, missing=missing)


def _with_units_in_place(given: dict[str, Any], amount: str, near: str, far: str, evidence: Evidence) -> dict[str, Any]:
    """The number in `amount` alone, and in `near` the unit that the request puts next to it."""
    arguments = dict(given)
    for name in given.keys() & {near, far}:
        if numbers := numbers_in(given[name]):
            arguments[amount] = given.get(amount, numbers[0])
            arguments[name] = _NUMBER.sub("", given[name]).strip()
    arguments = {name: value for name, value in arguments.items() if value != ""}
    follows_up = len(evidence.texts) > 1 and near in arguments
    if follows_up and re.fullmatch(_ONLY_A_TARGET % re.escape(arguments[near]), evidence.texts[0]):
        arguments[far] = arguments.pop(near)
    if arguments.keys() >= {amount, near, far}:
        if arguments[far] == arguments[near]:
            del arguments[far]
        elif evidence.adjoins(arguments[far]) and not evidence.adjoins(arguments[near]):
            arguments[near], arguments[far] = arguments[far], arguments[near]
    return arguments

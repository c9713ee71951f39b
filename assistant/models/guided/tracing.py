"""Tracing a call's arguments to what was said, so that none is invented."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from msgspec import structs

from assistant.core.messages import ToolCall
from assistant.core.model import ToolSpec
from assistant.models.guided.routes import route_of
from assistant.store.words import words

_NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d*\.\d+|\d+")
_SPELLED_NUMBER = re.compile(
    r"\b(zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|(twen|thir|for|fif|six|seven|eigh|nine)ty"
    r"|hundred|thousand|[mb]illion|dozen|half|halve|third|quarter|double|twice|triple|squared?|cubed?)s?\b"
    r"|\d\s?[kKmM]\b|[零一二两三四五六七八九十百千万亿半]",
    re.IGNORECASE,
)
_IMPLIED_NUMBERS = ("1", "100")  # "A mile", and percentages.


def numbers_in(text: str) -> list[float]:
    return [float(each.replace(",", "")) for each in _NUMBER.findall(text)]


class Evidence:
    """The texts that the model is shown when it chooses. Arguments may come from these alone."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.texts = [text for text in texts if text]
        whole = "\n".join(self.texts)
        written = _NUMBER.findall(whole)
        self.numbers = sorted({*written, *(each.replace(",", "") for each in written)})
        self.spells_numbers = bool(_SPELLED_NUMBER.search(whole))
        self._words = set(words(whole)) | set(whole)

    def allowed_numbers(self) -> list[str] | None:
        """None where a number is given in words, which the model may put in digits."""
        return None if self.spells_numbers else sorted({*self.numbers, *_IMPLIED_NUMBERS})

    def may_spell(self, value: float) -> bool:
        """Whether the number could be one that is given in words."""
        return self.spells_numbers and (value == int(value) or value < 1)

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
    if (beside := route_of(spec.name).beside) and kept.keys() >= set(beside):
        _, near, far = beside
        if evidence.adjoins(kept[far]) and not evidence.adjoins(kept[near]):
            kept[near], kept[far] = kept[far], kept[near]
    missing = tuple(name for name in spec.parameters.get("required", ()) if name not in kept)
    return structs.replace(call, arguments=kept, missing=missing)

"""Judging calls to a tool of which only the schema is known, by what the request says."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from msgspec import structs

from assistant.core.messages import ToolCall
from assistant.core.model import ToolSpec
from assistant.models.guided.descriptions import as_described, is_default_number, quoted_values
from assistant.models.guided.tracing import Evidence, numbers_in, spelled_numbers
from assistant.text.words import words

# A stated number may be given as a fraction, in millions, or in another unit of time or size.
_SCALES = (1, 100, 1e3, 1e6, 1e9, 7, 12, 24, 60, 365, 3600)
_MAGNITUDES = {"%": 0.01, "percent": 0.01, "k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "billion": 1e9}
_WITH_MAGNITUDE = re.compile(rf"(?i)(\d[\d,.]*) ?({'|'.join(_MAGNITUDES)})(?![a-z])")
_PERIODS = {"week": (7, 52), "month": (30, 12), "quarter": (4, 3), "decade": (10,), "century": (100,)}
_STEM = 4
_EMPTY_WORDS = frozenset(words("a an the of in on to for and or is has with include show use get as by"))
_ANOTHER = re.compile(
    r"\b(also|another|again|second|both|each of|respectively|as well|then|compare|repeat|pairs)\b|还有|分别", re.I
)
_IS_A_UNIT = re.compile(r"(?i)unit")
_ASKS_FOR_A_UNIT = re.compile(r"\bin (?!the |an? |my |this )[a-z]")
_LIST_GOES_ON = r"""['"’)]*(?: \w+){0,2}(?:, [^,.?]{1,40})*?,? (?:and|or|&) |[、和与]"""


class Vetting:
    def __init__(self, text: str) -> None:
        self.evidence = Evidence([text])
        self._text = text
        self._written = numbers_in(text)
        self._numbers = {*self._written, *numbers_in(text.replace(",", " "))}
        self._numbers |= {float(hour) + 12 for hour in re.findall(r"(?i)\b(\d\d?)(?::\d\d)? ?pm", text)}
        self._numbers |= {each for word, counts in _PERIODS.items() if word in text.lower() for each in counts}
        self._numbers |= spelled_numbers(text)
        self._with_magnitudes = [
            numbers_in(number)[0] * _MAGNITUDES[word.lower()] for number, word in _WITH_MAGNITUDE.findall(text)
        ]
        self._stems = {word[:size] for word in words(text) + _words(text) for size in (_STEM - 1, _STEM)}

    def with_hinted_required(self, spec: ToolSpec) -> ToolSpec:
        """A small model skips options. One whose name or choices the request mentions must be filled in."""
        required = list(spec.parameters.get("required", ()))
        for name, schema in spec.parameters.get("properties", {}).items():
            items = schema["items"] if isinstance(schema.get("items"), dict) else {}
            choices = [*schema.get("enum", ()), *items.get("enum", ()), *quoted_values(schema)]
            named = self._mentions_all(name) or (_IS_A_UNIT.search(name) and _ASKS_FOR_A_UNIT.search(self._text))
            chosen = any(isinstance(each, str) and self._mentions_all(each) for each in choices)
            required += [name] * (bool(named or chosen) and name not in required)
        return structs.replace(spec, parameters=spec.parameters | {"required": required})

    def vetted(self, call: ToolCall, spec: ToolSpec) -> ToolCall:
        """The call without invented options, and with invented required arguments marked as missing.

        Text may be a code or a wording of the model's own, so it is doubted only where nothing else was said either.
        """
        required, properties = spec.parameters.get("required", ()), spec.parameters.get("properties", {})
        said = {name for name, value in call.arguments.items() if self._said(name, value)}
        said |= {name for name in required if is_default_number(call.arguments.get(name), properties.get(name, {}))}
        free = [name for name in required if "enum" not in properties.get(name, {}) and name in call.arguments]
        doubted = [name for name in free if name not in said and not isinstance(call.arguments[name], bool)]
        if len(doubted) * 2 < len(free):
            doubted = [name for name in doubted if isinstance(call.arguments[name], int | float)]
        trusted = said.union(required).difference(doubted)
        kept = {
            name: as_described(value, properties.get(name, {}), self._text)
            for name, value in call.arguments.items()
            if name in trusted
        }
        return structs.replace(call, arguments=kept, missing=tuple(name for name in required if name not in kept))

    def asks_for_more(self, calls: Sequence[ToolCall], spec: ToolSpec) -> bool:
        """Whether the request has numbers, items of a list or a second wish that these calls leave out."""
        values = [value for call in calls for value in _leaves(call.arguments)]
        used = {number for value in values for number in numbers_in(str(value))}
        converted = used.difference(self._written)
        left = [
            each
            for each in self._written
            if each not in used and not any(_is_scaled(c, each, _SCALES) for c in converted)
        ]
        if len(calls) > 1 or (used and left):
            return True
        choices = [each for schema in spec.parameters.get("properties", {}).values() for each in schema.get("enum", ())]
        if any(isinstance(each, str) and each not in values and self._mentions_all(each) for each in choices):
            return True
        passages = [value for value in values if isinstance(value, str) and len(value) > 1]
        for passage in passages:
            for match in re.finditer(rf"{re.escape(passage)}(?:{_LIST_GOES_ON})(?=(.{{1,30}}))", self._text, re.I):
                if not any(each.lower()[:8] in match[1].lower() for each in passages):
                    return True
        return bool(_ANOTHER.search(self._text))

    def is_new(self, call: ToolCall, earlier: Sequence[ToolCall]) -> bool:
        """Made to go on, a model repeats, shuffles or invents. A real further call draws on more of the request."""
        if call.missing or any((each.name, each.arguments) == (call.name, call.arguments) for each in earlier):
            return False
        seen = {str(value).lower() for each in earlier for value in _leaves(each.arguments)}
        changed = {
            name: value
            for name, value in call.arguments.items()
            if not any(each.arguments.get(name) == value for each in earlier)
        }
        if not changed:  # A new pairing of the same values, unless it merely leaves some out.
            return self._pairs_all(earlier) and any(each.arguments.keys() == call.arguments.keys() for each in earlier)
        fresh = [value for value in _leaves(changed) if str(value).lower() not in seen]
        return any(self._quoted(value) for value in fresh) and all(self._said(*each) for each in changed.items())

    def corrects(self, call: ToolCall, earlier: ToolCall) -> bool:
        """Whether it is the same call again, with what the request says where the earlier one guessed or skipped."""
        differing = [value for name, value in earlier.arguments.items() if call.arguments.get(name) != value]
        return not any(isinstance(value, bool) or self._quoted(value) for value in _leaves(differing))

    def _pairs_all(self, calls: Sequence[ToolCall]) -> bool:
        """Whether the request gives one list after another, so that each value of one goes with each of the other."""
        steps = (sum(b.arguments.get(name) != value for name, value in a.arguments.items()) for a, b in pairwise(calls))
        if 1 in steps:
            return True
        places = [
            [self._text.lower().find(str(each.arguments.get(name)).lower()) for each in calls]
            for name in calls[0].arguments
        ]
        lists = sorted((min(each), max(each)) for each in places if 0 <= min(each) < max(each))
        return any(first[1] < second[0] for first, second in pairwise(lists)) and "respectively" not in self._text

    def _said(self, name: str, value: Any) -> bool:
        if isinstance(value, bool):
            return any(word[:_STEM] in self._stems for word in _content_words(name))
        leaves = list(_leaves(value))
        return 2 * sum(map(self._resembles, leaves)) >= max(len(leaves), 1)

    def _resembles(self, value: Any) -> bool:
        if isinstance(value, str):
            shared = any(word[:_STEM] in self._stems for word in _content_words(value) or words(value))
            return shared or self._abbreviates(value)
        return value in (0, 1, None) or any(_is_scaled(abs(value), each, _SCALES) for each in self._numbers)

    def _quoted(self, value: Any) -> bool:
        if isinstance(value, str):
            return (
                self._mentions_all(value)
                or self._abbreviates(value)
                or any(n in self._numbers for n in numbers_in(value))
            )
        if isinstance(value, bool) or value is None:
            return False
        return abs(value) in self._numbers or any(math.isclose(abs(value), each) for each in self._with_magnitudes)

    def _abbreviates(self, code: str) -> bool:
        """Whether it could be a short form of a name in the request, as a ticker or a country's code is."""
        if not (code.isalpha() and 2 <= len(code) <= 5):
            return False
        if not code.isupper():  # As "tbsp" is of "tablespoon".
            return bool(re.search(rf"(?i)\b{r'[a-z]*'.join(code)}", self._text))
        names = re.findall(r"\b[A-Z]\w+(?: [A-Z]\w+)*", self._text) + words(self._text)
        return any(
            name[0].upper() == code[0] and 3 * sum(each in name.upper() for each in code) >= 2 * len(code)
            for name in names
        )

    def _mentions_all(self, text: str) -> bool:
        wanted = _content_words(text) or words(text)
        return bool(wanted) and all(word[:_STEM] in self._stems for word in wanted)


def _words(text: str) -> list[str]:
    """With "camelCase" and "5m" taken apart."""
    return words(re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=\d)(?=[^\W\d])", " ", text))


def _content_words(text: str) -> list[str]:
    return [word for word in _words(text) if word not in _EMPTY_WORDS]


def _is_scaled(value: float, stated: float, scales: Sequence[float]) -> bool:
    return any(abs(value * a - stated * b) <= 1e-6 * value * a for s in scales for a, b in ((s, 1), (1, s)))


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _leaves(each)
    else:
        yield value

"""How a new fact bears on a known one."""

import re

from assistant.features.memory.store import Memory
from assistant.features.memory.topics import is_negative, is_single, place_in
from assistant.text.terms import folded, keywords, news_in, terms, without_frame

_BETWEEN_ITEMS = re.compile(r",? (?:and|or|&) |, |[和、与]|还有", re.IGNORECASE)
_DENIAL = terms("longer never stopped quit")


def restates(new: Memory, old: Memory) -> bool:
    if new.text.casefold() == old.text.casefold():
        return True
    if new.topic == old.topic == "home":
        return news_in(place_in(new.text)) == news_in(place_in(old.text))
    return is_negative(new.text) == is_negative(old.text) and _covers(old, new)


def outdates(new: Memory, old: Memory) -> bool:
    """It fills the same slot, or says all that the old one did, whether adding to it or denying it."""
    return (new.topic == old.topic and is_single(new.topic)) or _covers(new, old)


def remainder(new: Memory, old: Memory) -> str:
    """What is left of a list of likes when the new fact denies some of them; "" if it denies none."""
    if not new.topic == old.topic == "likes" or is_negative(new.text) == is_negative(old.text):
        return ""
    parts = _BETWEEN_ITEMS.split(old.text)
    kept = [part for part in parts if news_in(part) not in _items(new.text)]
    if not 0 < len(kept) < len(parts):
        return ""
    if kept[0] != parts[0]:  # The first item had the verb.
        first_word = next(iter(keywords(without_frame(parts[0]))), "")
        kept[0] = parts[0][: folded(parts[0]).rfind(first_word)] + kept[0]
    return (" and " if " " in old.text else "和").join(kept)


def _covers(fuller: Memory, other: Memory) -> bool:
    if {fuller.topic, other.topic} == {"name", "introduction"} or (
        fuller.topic == other.topic and is_single(other.topic)
    ):
        return news_in(other.text) <= news_in(fuller.text)
    if fuller.topic and other.topic:
        return fuller.topic == other.topic and all(item in _items(fuller.text) for item in _items(other.text))
    # "My sister lives in Oslo" has all the terms of "I live in Oslo", so without a topic only an exact fit counts.
    same_terms = terms(other.text) - _DENIAL == terms(fuller.text) - _DENIAL != set()
    return same_terms and _same_order_of_names(fuller.text, other.text)


def _items(text: str) -> list[set[str]]:
    return [news_in(part) for part in _BETWEEN_ITEMS.split(text)]


def _same_order_of_names(one: str, other: str) -> bool:
    """Who owes whom lies in the order."""
    first, second = (keywords(" ".join(re.findall(r"\b[A-Z]\w+", text))) for text in (one, other))
    return first == second or set(first) != set(second)

"""Reading a mistyped word as the word of the labelled requests that it most resembles."""

import re
from collections import Counter
from difflib import get_close_matches
from functools import cache, lru_cache

from assistant.models.guided.routes import labelled_requests
from assistant.text.words import words

_PLAIN_WORD = re.compile(r"\b[a-z]{4,}\b|^[A-Z][a-z]{3,}\b")  # Any other capital marks a name.
_ALIKE = 0.75


def mended(text: str) -> str:
    """It may spoil a sound word that the labelled requests lack, so the result is only a second reading."""
    return _PLAIN_WORD.sub(lambda match: _nearest(match[0]), text)


@lru_cache(maxsize=4096)  # A request is scored several times in a turn.
def _nearest(typed: str) -> str:
    word, counts = typed.lower(), _vocabulary()
    if word in counts:
        return typed
    similar = [each for each in counts if each[0] == word[0] and abs(len(each) - len(word)) < 2]
    return max(get_close_matches(word, similar, cutoff=_ALIKE), key=counts.__getitem__, default=typed)


@cache
def _vocabulary() -> Counter[str]:
    return Counter(word for texts in labelled_requests().values() for text in texts for word in words(text))

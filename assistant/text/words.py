"""Text as SQLite's full-text search should see it. Chinese has no spaces, so it is indexed as overlapping pairs."""

import re
import unicodedata

MOST_TERMS = 64  # SQLite's ranking takes time by the square of a query's terms, and cannot be interrupted.

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_PIECE = re.compile(f"([{_UNSPACED}]+)|((?:(?![{_UNSPACED}])[^\\W_])+)")


def words(text: str) -> list[str]:
    found = []
    for run, word in _PIECE.findall(unicodedata.normalize("NFKC", text).lower()):
        # The last character stands alone too, so that every character starts some word.
        found += [run[start : start + 2] for start in range(len(run))] if run else [word]
    return found


def indexed(text: str) -> str:
    return " ".join(words(text))


def all_of(text: str) -> str:
    """A MATCH expression for rows that hold every word of the text; "" if it has none."""
    terms = []
    for run, word in _PIECE.findall(unicodedata.normalize("NFKC", text).lower()):
        terms.append(f'"{run}"*' if len(run) == 1 else f'"{word or " ".join(words(run)[:-1][:MOST_TERMS])}"')
    return " ".join(list(dict.fromkeys(terms))[:MOST_TERMS])

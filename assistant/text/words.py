"""Words in English and Chinese: as a full-text index holds them, as keywords, and for comparing two texts.

Chinese has no spaces, so it is taken as overlapping pairs of characters.
"""

import math
import re
import sqlite3
import unicodedata
from collections.abc import Sequence
from contextlib import closing

from msgspec import Struct

MOST_TERMS = 64  # SQLite's ranking takes time by the square of a query's terms, and cannot be interrupted.

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_PIECE = re.compile(f"([{_UNSPACED}]+)|((?:(?![{_UNSPACED}])[^\\W_])+)")
_GRAMMAR = """
a about all also am an and any are as at be been but by can could d did do does for from had has have he her his how i
if in into is it its ll m many me much my no not of on or our please s she should so some t tell than that the their
them then there these they this those to us was we were what when where which who whom whose why will with would
yes you your 什么 多少 怎么 怎样 如何 哪里 哪个 哪些 请问 一下 是什 是多 这个 那个 的 了 吗 呢 是 么 少
"""
# These can matter in a document, but set no remark about oneself apart from another.
_SMALL_TALK = """
actually after again anymore because before being both btw didn doesn doing don during each ever having hello here hers
hey hi him isn just might more most must myself nor now off oh ok okay once only other ours out over re really still
such thank thanks theirs too until up user ve very way while yours
"""
_GRAMMAR_WORDS = frozenset(_GRAMMAR.split())
_EMPTY_WORDS = _GRAMMAR_WORDS.union(_SMALL_TALK.split())
_EMPTY_HAN = re.compile(
    "为什么|什么|怎么样|怎么|哪里|哪儿|哪个|哪些|多少|我们|你们|他们|用户|现在|已经|非常|特别|一个|一只|一下|这个|那个|还有|可以"
    "|你好|谢谢|[我你您他她它的了是在和与也都很还就吗呢吧啊呀请谁有这那不没]"
)
_KEYWORD = re.compile(r"([\u3400-\u9fff]+)|((?:(?![\u3400-\u9fff])[^\W_])+[+#]*)")
_NAME = re.compile(r"(?<=\w )[A-Z][\w-]+|[A-Za-z]*\d[A-Za-z\d]+")
_FIRST_PERSON = re.compile(r"\b(i|me|my|mine|myself)\b|我")
_ENDING = re.compile(r"(?<=\w{3})(ing|ed|es|(?<!s)s|e)$")
_DOUBLED_LAST = re.compile(r"([a-z])\1$")


def words(text: str) -> list[str]:
    """As the stored indexes hold them, so this cannot change without a migration."""
    found = []
    for run, word in _PIECE.findall(folded(text)):
        # The last character stands alone too, so that every character starts some word.
        found += [run[start : start + 2] for start in range(len(run))] if run else [word]
    return found


def indexed(text: str) -> str:
    return " ".join(words(text))


def all_of(text: str) -> str:
    """A MATCH expression for rows that hold every word of the text; "" if it has none."""
    terms = []
    for run, word in _PIECE.findall(folded(text)):
        terms.append(f'"{run}"*' if len(run) == 1 else f'"{word or " ".join(words(run)[:-1][:MOST_TERMS])}"')
    return " ".join(list(dict.fromkeys(terms))[:MOST_TERMS])


def keywords(text: str) -> list[str]:
    """Each once, in order and in lower case. Chinese comes as the runs between its particles and pronouns."""
    found = []
    for run, word in _KEYWORD.findall(folded(text)):
        found += [each for each in (_EMPTY_HAN.split(run) if run else [word]) if each and each not in _EMPTY_WORDS]
    return list(dict.fromkeys(found))


def search_words(text: str) -> list[str]:
    """The keywords as the word index holds them, with Chinese in overlapping pairs."""
    pieces = (_pairs(word) if _is_han(word) else [word] for word in keywords(text))
    return list(dict.fromkeys(piece for each in pieces for piece in each))


def terms(text: str) -> set[str]:
    """What to compare two texts by: "likes reading" and "I like to read" have the same."""
    return {_stem(word) for word in search_words(text)}


def speaks_of_self(text: str) -> bool:
    return bool(_FIRST_PERSON.search(folded(text)))


def names_in(text: str) -> set[str]:
    """The terms that have a digit, or a capital within a sentence."""
    return terms(" ".join(_NAME.findall(text)))


def share_found(wanted: set[str], text: str) -> float:
    """How many of the terms the text has, from 0 to 1."""
    held, whole = terms(text), folded(text)
    return sum(term in held or (_is_han(term) and term in whole) for term in wanted) / len(wanted) if wanted else 0


def is_quoted(quote: str, text: str) -> bool:
    """The text has those words in that order, whatever their case and punctuation."""
    return bool(letters := _letters(quote)) and letters in _letters(text)


def folded(text: str) -> str:
    """What texts have in common that differ only in case, width, or the kind of space or apostrophe."""
    return unicodedata.normalize("NFKC", text).lower().replace("’", "'")


class WordMatch(Struct):
    score: float = 0
    """BM25."""
    share: float = 0
    """How much of the query the text holds, from 0 to 1. Rare words count most."""
    rarity: float = 0
    """The same, not divided by the query's length: a word that no other text holds counts 1."""


def content_words(text: str) -> list[str]:
    """Each word once, without those that say nothing of the subject."""
    return [word for word in dict.fromkeys(words(text)) if word not in _GRAMMAR_WORDS]


def without_grammar(text: str) -> str:
    return " ".join(word for word in text.split() if content_words(word)).rstrip("?？")


def word_matches(query: str, texts: Sequence[str]) -> dict[int, WordMatch]:
    """By position, the texts that share a word with the query, in any of its English forms."""
    matches: dict[int, WordMatch] = {}
    if not (terms := content_words(query)[:MOST_TERMS]):
        return matches
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE texts USING fts5(body, content='', tokenize='porter unicode61')")
        bodies = (text if text.isascii() else indexed(text) for text in texts)
        index.executemany("INSERT INTO texts (rowid, body) VALUES (?, ?)", enumerate(bodies))
        asked = 0.0
        for term in terms:
            found = index.execute("SELECT rowid, rank FROM texts WHERE texts MATCH ?", [f'"{term}"']).fetchall()
            rarity = math.log((len(texts) + 1) / max(len(found), 1), len(texts) + 1) if texts else 1
            asked += rarity
            for position, rank in found:
                match = matches.setdefault(position, WordMatch())
                match.score -= rank
                match.rarity += rarity
    for match in matches.values():
        match.share = match.rarity / asked
    return matches


def _stem(word: str) -> str:
    return _DOUBLED_LAST.sub(r"\1", _ENDING.sub("", re.sub(r"(?<=\w\w)ie[sd]$", "y", word)))


def _is_han(word: str) -> bool:
    return "\u3400" <= word[0] <= "\u9fff"


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, folded(text)))


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(max(len(run) - 1, 1))]

"""Ranking texts that are not stored, by their words, in a full-text index that lives for one search."""

import math
import sqlite3
from collections.abc import Sequence
from contextlib import closing

from msgspec import Struct

from assistant.text.words import MOST_TERMS, indexed, words

_GRAMMAR = """
a about all also am an and any are as at be been but by can could d did do does for from had has have he her his how i
if in into is it its ll m many me much my no not of on or our please s she should so some t tell than that the their
them then there these they this those to us was we were what when where which who whom whose why will with would
yes you your 什么 多少 怎么 怎样 如何 哪里 哪个 哪些 请问 一下 是什 是多 这个 那个 的 了 吗 呢 是 么 少
"""
_GRAMMAR_WORDS = frozenset(_GRAMMAR.split())


class Match(Struct):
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


def word_matches(query: str, texts: Sequence[str]) -> dict[int, Match]:
    """By position, the texts that share a word with the query, in any of its English forms."""
    matches: dict[int, Match] = {}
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
                match = matches.setdefault(position, Match())
                match.score -= rank
                match.rarity += rarity
    for match in matches.values():
        match.share = match.rarity / asked
    return matches

"""The words of a text that carry its meaning, in English and Chinese."""

import re
import unicodedata

_EMPTY_WORDS = frozenset(
    """a about actually after again all also am an and any anymore are as at be because been before being both btw but
    by can could d did didn do does doesn doing don during each ever for from had has have having he hello her here hers
    hey hi him his how i if in into is isn it its just ll m many me might more most much must my myself no nor not now
    of off oh ok okay on once only or other our ours out over please re really s she should so some still such t than
    thank thanks that the their theirs them then there these they this those to too until up us user ve very was way we
    were what when where which while who whom whose why will with would yes you your yours""".split()  # noqa: SIM905
)
_EMPTY_HAN = re.compile(
    "为什么|什么|怎么样|怎么|哪里|哪儿|哪个|哪些|多少|我们|你们|他们|用户|现在|已经|非常|特别|一个|一只|一下|这个|那个|还有|可以"
    "|你好|谢谢|[我你您他她它的了是在和与也都很还就吗呢吧啊呀请谁有这那不没]"
)
_WORD = re.compile(r"([\u3400-\u9fff]+)|((?:(?![\u3400-\u9fff])[^\W_])+[+#]*)")
_NAME = re.compile(r"(?<=\w )[A-Z][\w-]+|[A-Za-z]*\d[A-Za-z\d]+")
_FIRST_PERSON = re.compile(r"\b(i|me|my|mine|myself)\b|我")
_ENDING = re.compile(r"(?<=\w{3})(ing|ed|es|(?<!s)s|e)$")
_DOUBLED_LAST = re.compile(r"([a-z])\1$")


def keywords(text: str) -> list[str]:
    """Each once, in order and in lower case. Chinese comes as the runs between its particles and pronouns."""
    found = []
    for run, word in _WORD.findall(folded(text)):
        found += [each for each in (_EMPTY_HAN.split(run) if run else [word]) if each and each not in _EMPTY_WORDS]
    return list(dict.fromkeys(found))


def search_words(text: str) -> list[str]:
    """The keywords as the word index holds them, with Chinese in overlapping pairs."""
    pieces = (_pairs(word) if is_han(word) else [word] for word in keywords(text))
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
    return sum(term in held or (is_han(term) and term in whole) for term in wanted) / len(wanted) if wanted else 0


def _stem(word: str) -> str:
    return _DOUBLED_LAST.sub(r"\1", _ENDING.sub("", re.sub(r"(?<=\w\w)ie[sd]$", "y", word)))


def is_quoted(quote: str, text: str) -> bool:
    """The text has those words in that order, whatever their case and punctuation."""
    return bool(letters := _letters(quote)) and letters in _letters(text)


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower().replace("’", "'")


def is_han(word: str) -> bool:
    return "\u3400" <= word[0] <= "\u9fff"


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, folded(text)))


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(max(len(run) - 1, 1))]

"""What a fact is about, and which topics a request calls for. The table is `topics.toml`."""

import re
import tomllib
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

from assistant.text.terms import terms

WHEN = r"(?:(?:last|next|this|every|since|on|in) \w+|yesterday|tomorrow|recently|nowadays|these days),? |[去今明昨]年"
"""What may stand before the subject of a clause."""

# Ways of saying one thing, folded into the form that the table knows. Models write "The user likes".
_PLAINER = (
    ("’", "'"),
    (f"^({WHEN})", ""),
    (r"^(the )?user's\b", "my"),
    (r"^(the )?user is\b|\bi'?m\b", "i am"),
    (r"^(the )?user has\b|\bi've( got)?\b", "i have"),
    (r"^(?:the )?user (\w+?)s?\b", r"i \1"),
    (r"\bname's\b", "name is"),
    (r"\bdon'?t\b", "do not"),
    (r"\bcan'?t\b", "cannot"),
    (
        r"(?<=\b[Ii] )(?:(am |have |do not ))?((really|also|now|just|recently|currently|still|actually|absolutely) )+",
        r"\1",
    ),
    ("^用户", "我"),
    ("(?<=^我)(现在|目前|已经|刚刚?|最近|也|还|很|非常|特别|真的|一直|其实)+", ""),
)
_NEGATIVE = re.compile(r"\b(not|never|cannot|no longer|used to|hate|dislike|stopped|quit)\b|不|没|讨厌", re.IGNORECASE)
_AFTER_PLACE = re.compile(
    r"\s+(with|since|for|now|and|but|because|last|this|recently|these|at|in|on|near|\w+ \w+ ago)\b.*"
    r"|[(;!].*|[了啦].*",
    re.IGNORECASE,
)


class Topic(Struct, frozen=True):
    states: list[str]
    asks: str = ""
    single: bool = False
    doubtful: bool = False


def topic_of(fact: str) -> str:
    """Such as "home", or "favourite:colour" where the topic is narrowed; "" if it fits none."""
    name, match = _stated(fact)
    about = match.groupdict().get("of") if match else None
    return f"{name}:{' '.join(sorted(terms(about) - {'nam'}))}" if about else name


def is_single(topic: str) -> bool:
    return bool(topic) and _table()[topic.partition(":")[0]].single


def is_certain(topic: str) -> bool:
    return bool(topic) and not _table()[topic.partition(":")[0]].doubtful


def is_negative(fact: str) -> bool:
    return bool(_NEGATIVE.search(_plain(fact).replace("n't", " not")))


def place_in(fact: str) -> str:
    _, match = _stated(fact)
    return _AFTER_PLACE.sub("", match.groupdict().get("place", "")).strip(" .,") if match else ""


def topics_asked(request: str) -> list[str]:
    return [name for name, each in _table().items() if each.asks and re.search(each.asks, request, re.IGNORECASE)]


def _stated(fact: str) -> tuple[str, re.Match[str] | None]:
    plain = _plain(fact)
    for name, topic in _table().items():
        for pattern in topic.states:
            if match := re.match(pattern, plain, re.IGNORECASE):
                return name, match
    return "", None


def _plain(fact: str) -> str:
    fact = fact.strip(" .!。！")
    for pattern, replacement in _PLAINER:
        fact = re.sub(pattern, replacement, fact, flags=re.IGNORECASE)
    return fact


@cache
def _table() -> dict[str, Topic]:
    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return msgspec.convert(table, dict[str, Topic])

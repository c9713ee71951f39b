"""Reading what the user says about how to answer. It takes only what is unmistakable, and calls no model."""

import re
from collections.abc import Iterator

from msgspec import Struct, structs

from assistant.features.lessons import cues
from assistant.features.lessons.wishes import Wish, wishes_in
from assistant.text.terms import keywords, sentences

LONGEST_REMARK = 500
"""Longer text is likelier to be pasted than typed."""

_LONGEST_UNMARKED = 80
_OPENINGS = f"{cues.DIRECTIVE}|{cues.PREFERENCE}|{cues.COMPLAINT}"
_WISH = "\0"


class Remark(Struct, frozen=True):
    sentence: str
    """As it was typed."""
    words: str
    """The instruction alone."""
    lasting: bool
    wish: Wish | None = None
    scope: str = ""


def read_remarks(text: str, *, as_feedback: bool = False) -> list[Remark]:
    """The instructions in what the user typed. `as_feedback` says that it was given as a comment on an answer."""
    if len(text) > LONGEST_REMARK:
        return []
    own = own_words(text)
    said = [each.strip() for each in sentences(own) if each.strip()]
    alone = own == text and sum(bool(keywords(each)) for each in said) == 1
    objected = as_feedback or _opens(cues.OBJECTION, text.lstrip())
    remarks: dict[tuple[str, str], Remark] = {}
    for remark in (each for sentence in said for each in _read(sentence, objected=objected, alone=alone)):
        # "Too long. One sentence is enough" is one wish, and the later words say it better.
        matter = (remark.wish.subject if remark.wish else remark.words, remark.scope)
        remarks[matter] = structs.replace(remark, lasting=remark.lasting or remarks.get(matter, remark).lasting)
    return list(remarks.values())


def is_for_once(text: str) -> bool:
    return _holds(cues.ONCE, text) and not _holds("from now on|以后", text)


def names_a_subject(text: str) -> bool:
    """Whether it says more than how to answer."""
    return bool(_topic_of(_without(cues.FROM_NOW_ON, _trimmed(text))) or re.search(r"\d", text))


def own_words(text: str) -> str:
    """What follows a colon or a fence is material to work on, unless the words before it only announce a rule."""
    lead, *material = re.split(r":\s|：|```|\n>|\n\n", text, maxsplit=1)
    announces = material and not _trimmed(_without(rf"{cues.FROM_NOW_ON}|\b(?:new )?rule\b|\bnote\b", lead))
    return text if announces else lead


def _read(sentence: str, *, objected: bool, alone: bool) -> Iterator[Remark]:
    whole = _trimmed(sentence.replace("’", "'"))
    if _holds(cues.QUESTION, whole) or _holds(cues.ASKS_ABILITY, sentence) or is_for_once(sentence):
        return
    rest, scope = _without_topic(whole)
    body = _trimmed(_without(cues.FROM_NOW_ON, rest))
    marked = bool(scope) or body != rest or _holds(cues.LASTING_IN_ITSELF, body)
    if not (marked or objected or len(body) < _LONGEST_UNMARKED):
        return
    parts = re.split(cues.CLAUSE_BREAK, _without(cues.REJECTED_ALTERNATIVE, body), flags=re.I)
    clauses = [each for each in map(_trimmed, parts) if each and not _opens(cues.ABOUT_ONESELF, each)]
    remark = Remark(sentence, body, marked, scope=scope)
    wished, unread = [], []
    for clause in clauses:
        # Beside other talk, a bare "be brief" is for that request; "too long" or "I use Celsius" is not.
        bare = alone and len(clauses) == 1 and _opens(cues.SETS_THE_MANNER, clause)
        firm = _opens(f"{cues.PREFERENCE}|{cues.COMPLAINT}", clause)
        firm = firm or ((objected or bare) and _opens(cues.DIRECTIVE, clause))
        if found := list(_wished(remark, clause, firm=firm, objected=objected)):
            wished += found
        elif _is_a_rule(clause, marked=marked, firm=firm):
            unread.append(clause)
    yield from wished
    # In the midst of a story, "always" gives no order.
    if unread and (_opens(f"{_OPENINGS}|{cues.ABOUT_ONESELF}", body) or "always" not in sentence.lower()):
        yield structs.replace(remark, words=body if marked and not wished else ", ".join(unread), lasting=True)


def _is_a_rule(clause: str, *, marked: bool, firm: bool) -> bool:
    if marked and _opens(cues.DIRECTIVE, clause):
        return True
    about_style = _holds(cues.STYLE, clause) and len(keywords(clause)) <= 4
    return firm and about_style and not (_opens(cues.COMPLAINT, clause) or _holds(cues.POINTS_BACK, clause))


def _wished(remark: Remark, clause: str, *, firm: bool, objected: bool) -> Iterator[Remark]:
    wishes = list(wishes_in(clause))
    rest = clause
    for _, match in wishes:
        rest = rest[: match.start()] + _WISH * len(match[0]) + rest[match.end() :]
    # "Give me a short poem" is a request. Only a rule may name a topic, as in "always keep emails short".
    if not wishes or (_topic_of(rest) and not (remark.lasting and _opens(_OPENINGS, clause))):
        return
    before, _, after = rest.partition(_WISH)
    scope = remark.scope or _topic_of(" ".join((before, *re.split(r"\b(?:for|about|on|in)\b", after, maxsplit=1)[1:])))
    for wish, _ in wishes:
        if wish.subject == "language" and re.fullmatch(f"(?:{cues.PREFERENCE})[ {_WISH}]+", rest, re.I):
            continue  # "I like French" is about the user.
        units = wish.subject == "units"
        lasting = remark.lasting or (firm and not _holds(cues.POINTS_BACK, clause)) or (objected and units)
        # The weather is what units are for, and people ask about it without naming it.
        yield Remark(remark.sentence, clause, lasting, wish, "" if units and _holds("weather|天气", scope) else scope)


def _topic_of(text: str) -> str:
    return " ".join(each for each in keywords(_without(cues.ANSWERING, text)) if len(each) > 1 and not each.isdigit())


def _without_topic(body: str) -> tuple[str, str]:
    for pattern in cues.TOPICS:
        if match := re.search(pattern, body, re.I):
            return _trimmed(body[: match.start()] + body[match.end() :]), _topic_of(match["topic"])
    return body, ""


def _trimmed(text: str) -> str:
    """Without the courtesies and punctuation at either end."""
    text = _without(rf"^(?:[\s,.:!，。：！-]|{cues.COURTESY}|{cues.OBJECTION})+", text)
    return " ".join(_without(rf"(?:[\s,.!?，。！？]|{cues.CLOSING_COURTESY})+$", text).split())


def _opens(pattern: str, text: str) -> bool:
    return bool(re.match(pattern, text, re.I))


def _holds(pattern: str, text: str) -> bool:
    return bool(re.search(pattern, text, re.I))


def _without(pattern: str, text: str) -> str:
    return re.sub(pattern, " ", text, flags=re.I)

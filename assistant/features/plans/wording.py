"""What a step's words say about it, in English and Chinese."""

import re

from assistant.text.words import words

_FOR_A_PERSON = re.compile(
    r"(book|reserve|pay|buy|purchase|pack|hire|rent|sign|phone|visit|attend|cook|clean)\b|预订|预约|支付|付款|购买|打包|签",
    re.I,
)
_WRITING = re.compile(
    r"(draft|write|outline|plan|create|make|draw up|develop)\b.{0,30}"
    r"\b(checklist|schedule|timetable|timeline|plan|menu|outline|agenda)\b|(起草|拟定|制定|列出).{0,10}(清单|计划|菜单|大纲)",
    re.I,
)
_LOOKING_UP = re.compile(
    r"(research|look up|search|compare|convert|calculate)\b|.*\bweather\b|查询|搜索|调研|换算|计算", re.I
)
_SPENDING = re.compile(r"\b(book|pay|buy|purchase|hire|rent|shop|budget|quotes?)\b|预订|支付|买|租|预算", re.I)
_DEEDS = r"(booked|reserved|paid|bought|purchased|ordered)"
_CLAIM = re.compile(
    rf"\b(I|we)('ve|’ve| have)?( \w+ly| now| just| already| also)? {_DEEDS}\b"
    rf"|\b(has|have) been( \w+ly)? {_DEEDS}|\b(is|are) now {_DEEDS}|\byour \w+ (is|are) {_DEEDS}[.!]"
    r"|已经?(为|帮|替)?[你您]?(预订|预约|支付|付款|购买|订好)",
    re.I,
)
_CONDITION = re.compile(r"\b(once|after|when|if|until|sure|check|confirm|ensure|verify)\b|确认|确保|如果", re.I)
_SENTENCE_END = re.compile(r"(?<=[.!?] )(?<!\bSt\. )(?<!\bMt\. )(?![a-z])|(?<=[。！？\n])")
_FILLER = frozenset(words("a an and any all the to of for in on at with your my our new out up it is be"))
_STEM_LENGTH = 5


def needs_a_person(description: str) -> bool:
    return bool(_FOR_A_PERSON.match(description))


def is_writing(description: str) -> bool:
    return bool(_WRITING.match(description))


def is_looking_up(description: str) -> bool:
    return bool(_LOOKING_UP.match(description))


def costs_money(description: str) -> bool:
    return bool(_SPENDING.search(description))


def has_a_sum(expression: str) -> bool:
    """It holds a figure, and more than that figure alone."""
    return bool(re.search(r"\d", expression)) and not re.fullmatch(r"[\d\s.,]+", expression)


def without_claims(text: str) -> str:
    """A model's text without the sentences which say that something was booked or paid for: no step can do that."""
    pieces = _SENTENCE_END.split(text)
    return "".join(each for each in pieces if not _CLAIM.search(each) or _CONDITION.search(each)).strip()


def sentences(text: str) -> list[str]:
    return [each.strip() for each in _SENTENCE_END.split(text) if each.strip()]


def overlap(text: str, other: str) -> float:
    """The share of the text's own words that the other has too."""
    stems = _stems(text)
    return len(stems & _stems(other)) / len(stems) if stems else 1


def _stems(text: str) -> set[str]:
    return {word.removesuffix("ing").removesuffix("s")[:_STEM_LENGTH] for word in words(text) if word not in _FILLER}

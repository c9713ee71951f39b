"""What code can read from a request: the kind of file, its name and its length."""

import re
from pathlib import PurePath
from typing import Literal

from assistant.errors import BadArguments
from assistant.phrases import say

Kind = Literal["slides", "document", "sheet", "chart"]

SUFFIXES: dict[Kind, tuple[str, ...]] = {
    "slides": (".pptx",),
    "document": (".docx", ".md", ".txt"),
    "sheet": (".xlsx", ".csv"),
    "chart": (".png", ".svg", ".jpg", ".jpeg"),
}
MOST_PARTS = 30
SAVING = re.compile(
    r"[,.，。]?\s*(?:(?:and |then )*(?:save|call|name) (?:it|as|to)\b|并?保存|存为)[^\n,，]{0,80}?\.[a-z]{2,4}\b",
    re.IGNORECASE,
)

_KIND_WORDS: dict[Kind, str] = {
    "slides": r"\b(slides?|slideshow|presentation|deck|powerpoint|pptx?)\b|幻灯片|演示|课件",
    "sheet": r"\b(spreadsheet|excel|workbook|worksheet|xlsx|table)\b|表格|工作簿",
    "chart": r"\b(chart|graph|plot)\b|图表|[柱条折饼][状形线]?图",
    "document": r"\b(document|docx?|word|report|essay|letter|memo|article|guide)\b|文档|报告|文章|信",
}
_UNITS = [
    *("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"),
    *("thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
]
_WORDS = {word: value for value, word in enumerate(_UNITS, 1)} | {"twenty": 20, "thirty": 30, "dozen": 12, "single": 1}
_DIGITS = {digit: value for value, digit in enumerate("一二三四五六七八九", 1)} | {"两": 2, "": 0}
_COUNT = re.compile(
    rf"(?<![a-z\d])(?:(?P<digits>\d{{1,6}})|(?P<words>(?:twenty[- ])?(?:{'|'.join(_WORDS)}))"
    r"|(?P<tens>[二三四五六七八九]?十)?(?P<units>[一二两三四五六七八九]?)(?<=[一二两三四五六七八九十]))"
    r"[- ]?(?:(?:short|simple|powerpoint) )?(?:slides?\b|pages?\b|sections?\b|页|张|个?(?:章节|部分))",
    re.IGNORECASE | re.ASCII,
)


def kind_of(request: str, path: str) -> Kind:
    """By the file's suffix, or else by the first word in the request that names a kind."""
    suffix = PurePath(path).suffix.lower()
    for kind, suffixes in SUFFIXES.items():
        if suffix in suffixes:
            return kind
    if re.fullmatch(r"\.[a-z]{2,5}", suffix):
        known = " ".join(each for suffixes in SUFFIXES.values() for each in suffixes)
        raise BadArguments(say("authoring.unknown_suffix", suffix=suffix, known=known))
    found = {kind: re.search(words, request, re.IGNORECASE | re.ASCII) for kind, words in _KIND_WORDS.items()}
    if not (starts := {kind: match.start() for kind, match in found.items() if match}):
        raise BadArguments(say("authoring.which_kind"))
    return min(starts, key=starts.__getitem__)


def count_in(request: str) -> int | None:
    """How many slides, pages or sections are asked for."""
    if not (match := _COUNT.search(request)):
        return None
    if match["digits"]:
        count = int(match["digits"])
    elif match["words"]:
        count = sum(_WORDS[word] for word in re.split("[- ]", match["words"].lower()))
    else:
        count = _DIGITS[match["units"]] + (10 * (_DIGITS[match["tens"][:-1]] or 1) if match["tens"] else 0)
    if not 1 <= count <= MOST_PARTS:
        raise BadArguments(say("authoring.too_long", count=count, most=MOST_PARTS))
    return count


def subject_of(request: str) -> str:
    """A few words for a file's name."""
    subject = re.search(r"\b(?:on|about|of|for) +(?:(?:the|an?|my|our) +)?([^,.;:!?\n]+)|关于(\w+?)的", request, re.I)
    return "-".join(re.findall(r"\w+", (subject[1] or subject[2]).lower())[:4])[:50] if subject else ""


def name_in(request: str) -> str:
    """The file that the request says to save, as in "save it as plan.docx"."""
    endings = "|".join(each[1:] for suffixes in SUFFIXES.values() for each in suffixes)
    lead = r"(?:\b(?:as|to|into|called|named|(?:call|name) it) +|(?:存为|存到|存成|命名为) *)"
    name = rf"""(?:["'“`]([^"'”`\n]{{1,200}}\.(?:{endings}))["'”`]|([^\s"'“`]{{1,200}}\.(?:{endings}))(?![a-z]))"""
    match = re.search(lead + name, request, re.IGNORECASE)
    return (match[1] or match[2]) if match else ""

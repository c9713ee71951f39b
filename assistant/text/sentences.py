"""Cutting English and Chinese text into sentences."""

import re

_CLOSERS = "\"'”’»)）\\]」』》*_"
_ABBREVIATIONS = "Mr Mrs Ms Dr Prof St Mt Jr Sr No Fig Gen Rev vs cf approx".split()  # noqa: SIM905
_FULL_STOP = r"(?<!\b[A-Z])" + "".join(rf"(?<!\b{word})" for word in _ABBREVIATIONS) + r"(?<!\be\.g)(?<!\bi\.e)"
_LIST_NUMBER = re.compile(r"\s*\d{1,3}\.\s+")
_END = re.compile(
    rf"""
    (?=[.!?]) (?:{_FULL_STOP}\.(?=[{_CLOSERS}]*\s+(?![a-z\s])) | [!?]) [{_CLOSERS}]* \s+
    | [。！？][。！？!?{_CLOSERS}]* \s*
    | \n\s*
    """,
    re.VERBOSE,
)


def sentences(text: str) -> list[str]:
    """Each with the space that follows it, so that joined together they give the text back. A line's end ends one."""
    found, start = [], 0
    for end in _END.finditer(text):
        if not _LIST_NUMBER.fullmatch(text, start, end.end()) or "\n" in end[0]:
            found.append(text[start : end.end()])
            start = end.end()
    return [*found, text[start:]] if start < len(text) else found

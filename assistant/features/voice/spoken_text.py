"""Streamed Markdown as sentences to be spoken, without marks, code or addresses."""

import html
import re

from assistant.text.sentences import sentences

_FENCE = re.compile(r"[\s>]*(?:(?:[-*+]|\d+[.)])\s+)?(`{3,}(?=[^`]*$)|~{3,})")
_LIST_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s")
_LINE_MARKS = re.compile(r"^(?:\s*(?:>|#{1,6}\s|[-*+]\s(?:\[[ xX]\]\s)?|\d{1,3}[.)]\s))+")
_UNCUT = re.compile(r"(`+).*?(?:\1|$)|\[[^\[\]]*(?:\]\([^)]*\)?|\]|$)")  # Code and links, even while still open.
_LONGEST_SENTENCE = 400
_UNSPOKEN = (
    (re.compile(r"(`+).*?\1"), ""),
    (re.compile(r"!?\[([^\[\]]*)\]\((?:[^()]|\([^()]*\))*\)"), r"\1"),
    (re.compile(r"<?(?:\b[a-z]{2,10}://|\bwww\.)[!-~]*[\w/=>]", re.ASCII), ""),
    (re.compile(r"</?[a-zA-Z][^<>]*>|\[\^?\d+\]|\\(?=\W)"), ""),
    (re.compile(r"(?<=\d)\s?\\?\*\s?(?=\d)"), " × "),
    (re.compile(r"[*`\[\]]+|~~|[\u2500-\u27bf\ufe0f\u200d\U0001f000-\U0001faff]"), ""),
    (re.compile(r"[\s_\x00-\x1f]+"), " "),
    (re.compile(r" ?\|"), ","),
)


class Sentences:
    def __init__(self) -> None:
        self._held = ""
        self._line_begun = False
        self._fence = ""
        self._in_list = False

    def feed(self, text: str) -> list[str]:
        """The sentences that this piece finishes."""
        found = []
        for part in text.splitlines(keepends=True):
            self._held += part
            found += self._take(line_ended=part.endswith("\n"))
        return [spoken for spoken in map(_spoken, found) if any(map(str.isalnum, spoken))]

    def finish(self) -> list[str]:
        rest = self.feed("\n")
        self._fence = ""
        return rest

    def _take(self, *, line_ended: bool) -> list[str]:
        found = []
        if self._line_begun or self._is_prose(line_ended):
            while cut := _first_cut(self._held):
                found.append(self._cut(cut))
            if line_ended:
                found.append(self._cut(len(self._held)))
        if line_ended:
            self._held, self._line_begun = "", False
        return found

    def _cut(self, position: int) -> str:
        taken, self._held = self._held[:position], self._held[position:]
        at_start, self._line_begun = not self._line_begun, True
        return _LINE_MARKS.sub("", taken) if at_start else taken

    def _is_prose(self, line_ended: bool) -> bool:
        line = self._held
        if (fence := _FENCE.match(line)) and line_ended:
            if not self._fence:
                self._fence = fence[1]
            elif fence[1].startswith(self._fence) and not line[fence.end() :].strip():
                self._fence = ""
        if fence or self._fence or not line.strip():
            return False
        if line.startswith(("    ", "\t")):
            return self._in_list
        self._in_list = bool(_LIST_ITEM.match(line)) or (self._in_list and line[0] == " ")
        return True


def _first_cut(text: str) -> int:
    """Where the first sentence ends, or 0 if it has not. A very long one is cut between words."""
    head = text[: _LONGEST_SENTENCE + 1]
    # The next sentence may not have begun, so a capital stands in for it.
    first, *rest = sentences(_UNCUT.sub(lambda span: "X" * len(span[0]), head.rstrip("\n")) + "X")
    if rest:
        return len(first)
    return (max(head.rfind(" "), head.rfind("，")) + 1 or len(head)) if len(head) > _LONGEST_SENTENCE else 0


def _spoken(markdown: str) -> str:
    for pattern, replacement in _UNSPOKEN:
        markdown = pattern.sub(replacement, markdown)
    return html.unescape(markdown).strip(" ,")

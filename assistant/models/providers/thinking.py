"""Keeping `<think>` passages out of an answer that arrives in pieces."""

_OPEN, _CLOSE = "<think>", "</think>"


class ThinkingSplitter:
    """Only a passage at the very start is reasoning: later on, the tag is something that the answer talks about."""

    def __init__(self) -> None:
        self._all: list[str] = []
        self._held = ""
        self._thinking = False
        self._answering = False

    def feed(self, piece: str) -> str:
        """The part that may be shown now."""
        self._all.append(piece)
        if self._answering:
            return piece
        self._held = (self._held + piece).lstrip()
        while True:
            if self._thinking:
                _, closed, rest = self._held.partition(_CLOSE)
                if not closed:
                    self._held = self._held[-len(_CLOSE) :]
                    return ""
                self._held, self._thinking = rest.lstrip(), False
            if not self._held.startswith(_OPEN):
                break
            self._held, self._thinking = self._held.removeprefix(_OPEN), True
        if _OPEN.startswith(self._held):
            return ""
        self._answering = True
        return self._held

    def answer(self) -> str:
        """The whole answer. Reasoning that came with a closing tag alone has been shown, but is not kept."""
        text = "".join(self._all).lstrip()
        while text.startswith(_OPEN):
            text = text.partition(_CLOSE)[2].lstrip()
        before, closed, after = text.partition(_CLOSE)
        quoted = _OPEN in before or before.count("`") % 2 or "```" in before
        return after.lstrip() if closed and not quoted else text

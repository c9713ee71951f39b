"""Cutting a document down to the passages that matter for a question."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from msgspec import Struct

from assistant.core.budget import tokens
from assistant.core.model import Model
from assistant.models.choice import profile_in_use
from assistant.models.relevance import in_order, relevance
from assistant.phrases import say
from assistant.text.documents.document import Document, Part
from assistant.text.sentences import sentences
from assistant.text.words import word_matches

_ROOM_WITH_NO_MODEL = 100_000
_MOST_FOR_A_QUESTION = 8000
_LABEL_TOKENS = 8
_SHORTEST, _LONGEST = 12, 150  # Tokens in a passage. The embedder reads no further.
_LONGEST_HEADER = 1000
_FROM_NEIGHBOURS = 0.3
_UNFINISHED_LINE = re.compile(r"[^.!?。！？\s][ \t]*\n\Z")
_CUT = re.compile(r"(?s).{1,130}[\s，；、]|.{1,130}")


class Passage(Struct, frozen=True):
    """A sentence, or a few lines of what has no sentences."""

    part: Part
    text: str
    first_line: int
    last_line: int


def room_for(model: Model) -> int:
    """The tokens that outside material may take in one message."""
    return profile.room if (profile := profile_in_use(model)) else _ROOM_WITH_NO_MODEL


def fitted(document: Document, question: str, room: int) -> str:
    """All of the text if it fits. Else the few passages that match the question, or failing those, a roomful."""
    if tokens(text := document.text) <= room:
        return text
    passages = split(document)
    best, close = _ranked(passages, question, document.name)
    if close:
        return _joined(passages, _few(passages, best, room))
    # The request is about the whole, or in other words than the document's, so both are provided for.
    likeliest = _within(passages, best, room // 4)
    spread = _spread(passages, room - sum(_cost(passages[at]) for at in likeliest))
    return _joined(passages, _within(passages, (*likeliest, *spread), room))


def found_for(document: Document, question: str, room: int) -> str:
    """The passages for the question, or "" if the question seems not to be about the document."""
    passages = split(document)
    best, close = _ranked(passages, question, document.name)
    return _joined(passages, _few(passages, best, room)) if close else ""


def shortened(text: str, question: str, room: int) -> str:
    """A search hit's text within the room, keeping what shares most words with the question."""
    if tokens(text) <= room:
        return text
    passages = split(Document("", (Part(text),)))
    matches = word_matches(question, [passage.text for passage in passages])
    order = sorted(range(len(passages)), key=lambda at: -matches[at].score if at in matches else 0)
    return "".join(passages[at].text for at in _within(passages, order, room))


def split(document: Document) -> list[Passage]:
    passages, line = [], 1
    for part in document.parts:
        for text in _pieces(part):
            passages.append(Passage(part, text, line, line + text.rstrip().count("\n")))
            line += text.count("\n")
        line += 2
    return passages


def _pieces(part: Part) -> Iterator[str]:
    """Pages and mail break their lines anywhere, so a line that ends no sentence is joined to the next."""
    pending = ""
    for sentence in part.text.splitlines(keepends=True) if part.header else sentences(part.text):
        for piece in [sentence] if tokens(sentence) <= _LONGEST else _CUT.findall(sentence):
            runs_on = tokens(pending) < _SHORTEST or (not part.header and _UNFINISHED_LINE.search(pending[-20:]))
            if pending and not (runs_on and tokens(pending + piece) <= _LONGEST):
                yield pending
                pending = ""
            pending += piece
    if pending:
        yield pending


def _ranked(passages: Sequence[Passage], question: str, name: str) -> tuple[list[int], bool]:
    """Positions, best first, and whether the best is close to the question."""
    question = question.replace(name.rpartition("/")[2], " ") if "." in name else question  # It says where, not what.
    found = relevance(question, [f"{each.part.place}\n{each.text}".lstrip() for each in passages])
    own = found.scores
    # A sentence leans on those around it ("It was built in 1870"), so each shares in its neighbours' scores.
    around = {at + step for at in own for step in (-1, 0, 1) if 0 <= at + step < len(passages)}
    scores = {at: own.get(at, 0) + _FROM_NEIGHBOURS * max(own.get(at - 1, 0), own.get(at + 1, 0)) for at in around}
    return in_order(scores), found.close


def _few(passages: Sequence[Passage], best: Sequence[int], room: int) -> list[int]:
    """Reading is what a small model spends its time on, and more text makes it no more often right."""
    return _within(passages, best, min(room * 3 // 8, _MOST_FOR_A_QUESTION))


def _spread(passages: Sequence[Passage], room: int) -> list[int]:
    """Evenly spaced passages, the first and the last among them."""
    count = max(2, room * len(passages) // sum(map(_cost, passages)))
    return [0, len(passages) - 1, *(round(step * (len(passages) - 1) / (count - 1)) for step in range(count))]


def _within(passages: Sequence[Passage], wanted: Iterable[int], room: int) -> list[int]:
    """As many as fit and at least one, the first preferred, in the document's order."""
    chosen: list[int] = []
    for at in dict.fromkeys(wanted):
        if (cost := _cost(passages[at])) <= room or not chosen:
            chosen.append(at)
            room -= cost
    return sorted(chosen)


def _cost(passage: Passage) -> int:
    return tokens(passage.text) + _LABEL_TOKENS


def _joined(passages: Sequence[Passage], chosen: Sequence[int]) -> str:
    blocks = [say("documents.extracts")]
    headed: set[int] = set()
    for _, pairs in groupby(enumerate(chosen), key=lambda pair: (pair[1] - pair[0], id(passages[pair[1]].part))):
        run = [passages[at] for _, at in pairs]
        part, text = run[0].part, "".join(passage.text for passage in run).rstrip()
        if part.header not in text and id(part) not in headed:
            text = f"{part.header[:_LONGEST_HEADER]}\n{text}"
        headed.add(id(part))
        blocks.append(Part(text, part.place or lines_place(run[0].first_line, run[-1].last_line)).labelled)
    return "\n\n".join(blocks)


def lines_place(first: int, last: int) -> str:
    return say("documents.line", number=first) if first == last else say("documents.lines", first=first, last=last)

"""Cutting a document down to the passages that matter for a question."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from msgspec import Struct

from assistant.core.budget import tokens
from assistant.core.model import Model
from assistant.models.in_use import profile_in_use
from assistant.models.relevance import best_first
from assistant.phrases import say
from assistant.store.ranking import word_matches
from assistant.text.documents.document import Document, Part

_PASSAGE_BYTES = 520  # About what the embedder reads of a text.
_LABEL_TOKENS = 10
SMALL_MODEL_ROOM = 1100  # About 800 real tokens of English, and each costs it time.
_ROOM_WITH_NO_MODEL = 100_000
_MOST_FOR_A_QUESTION = 8000

_OVERVIEW = re.compile(
    r"summar|\bsum (it |this )?up|overview|outline|\bgist\b|tl;?dr|(main|key) (point|idea|finding|takeaway|theme)"
    r"|what(.s| is| are) .{0,40}\babout\W*$|总结|概括|摘要|概述|概要|要点|大意|主要内容|讲了什么|讲的是?什么",
    re.IGNORECASE,
)
_ASKED_PLACE = re.compile(
    r"\b(?:pages?|slides?|lines?|rows?|pp?\.) ?(\d{1,9})(?: ?(?:-|–|to|and) ?(\d{1,9}))?"
    r"|第 ?(\d{1,9})(?: ?[-–到至] ?(\d{1,9}))? ?[页张行]",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?] )|(?<=[。！？；])")


class Passage(Struct, frozen=True):
    part: Part
    text: str
    first_line: int
    last_line: int

    @property
    def cost(self) -> int:
        return tokens(self.text) + _LABEL_TOKENS


def room_for(model: Model) -> int:
    """The tokens that outside material may take in one message."""
    if not (profile := profile_in_use(model)):
        return _ROOM_WITH_NO_MODEL
    share = profile.window * 2 // 5
    return min(share, SMALL_MODEL_ROOM) if profile.small else share


def fitted(document: Document, question: str, room: int) -> str:
    """All of the text if it fits. Else the passages for the question, or failing that a spread of the whole."""
    if tokens(text := document.text) <= room:
        return text
    passages = _split(document)
    chosen = _chosen(passages, question, room) or _spread(passages, range(len(passages)), room)
    return _joined(passages, chosen)


def shortened(text: str, question: str, room: int) -> str:
    """A search hit's text within the room, keeping what shares most words with the question."""
    passages = _split(Document("", (Part(text),)))
    matches = word_matches(question, [passage.text for passage in passages]) if tokens(text) > room else {}
    order = sorted(range(len(passages)), key=lambda at: -matches[at].score if at in matches else 0)
    return "".join(passages[at].text for at in _within(passages, order, room))


def found_for(document: Document, question: str, room: int) -> str:
    """The passages for the question, or "" if the question seems not to be about the document."""
    passages = _split(document)
    chosen = _chosen(passages, question, room, sure=True)
    return _joined(passages, chosen) if chosen else ""


def _chosen(passages: list[Passage], question: str, room: int, *, sure: bool = False) -> list[int]:
    if asked := _at_asked_places(passages, question):
        return _spread(passages, asked, room)
    if _OVERVIEW.search(question):
        return _spread(passages, range(len(passages)), room)
    best = best_first(question, [_searchable(passage) for passage in passages], sure=sure)
    # An answer often runs on past the words that match, so the best passages bring their neighbours.
    nearby = [at for each in best[:2] for at in (each + 1, each - 1) if 0 <= at < len(passages)]
    beside = [at for at in nearby if any(passages[at].part is passages[each].part for each in best[:2])]
    return _within(passages, dict.fromkeys((*best[:3], *beside, *best[3:])), min(room, _MOST_FOR_A_QUESTION))


def _searchable(passage: Passage) -> str:
    return passage.text if _number(passage.part) else f"{passage.part.place}\n{passage.text}".lstrip()


def _at_asked_places(passages: list[Passage], question: str) -> list[int]:
    spans = [[int(number) for number in found if number] for found in _ASKED_PLACE.findall(question)]

    def is_asked(passage: Passage) -> bool:
        number = _number(passage.part)
        first, last = (number, number) if number else (passage.first_line, passage.last_line)
        return any(first <= span[-1] and span[0] <= last for span in spans)

    return [at for at, passage in enumerate(passages) if is_asked(passage)] if spans else []


def _number(part: Part) -> int:
    """The number of a page or slide; 0 for any other place."""
    found = re.fullmatch(r"[^“\d]*(\d+)[^”\d]*", part.place)
    return int(found[1]) if found else 0


def _spread(passages: list[Passage], among: list[int] | range, room: int) -> list[int]:
    """Evenly spaced passages, the first and the last among them."""
    count = max(2, room * len(among) // sum(passages[at].cost for at in among))
    spaced = (among[round(step * (len(among) - 1) / (count - 1))] for step in range(count))
    return _within(passages, dict.fromkeys((among[0], among[-1], *spaced)), room)


def _within(passages: list[Passage], wanted: Iterable[int], room: int) -> list[int]:
    """As many as fit and at least one, the first preferred, in the document's order."""
    chosen: list[int] = []
    for at in wanted:
        if passages[at].cost <= room or not chosen:
            chosen.append(at)
            room -= passages[at].cost
    return sorted(chosen)


def _joined(passages: list[Passage], chosen: list[int]) -> str:
    blocks = [say("documents.extracts")]
    headed: set[int] = set()
    for _, pairs in groupby(enumerate(chosen), key=lambda pair: (pair[1] - pair[0], id(passages[pair[1]].part))):
        run = [passages[at] for _, at in pairs]
        part, text = run[0].part, "".join(passage.text for passage in run).strip("\n")
        if part.header not in text and id(part) not in headed:
            text = f"{part.header[: _PASSAGE_BYTES * 2]}\n{text}"
        headed.add(id(part))
        place = part.place or say("documents.lines", first=run[0].first_line, last=run[-1].last_line)
        blocks.append(Part(text, place).labelled)
    return "\n\n".join(blocks)


def _split(document: Document) -> list[Passage]:
    passages = []
    for part in document.parts:
        line, pending, size = 1, list[str](), 0
        for piece in (*_pieces(part), None):
            length = len(piece.encode(errors="replace")) if piece else 0
            if pending and (piece is None or size + length > _PASSAGE_BYTES):
                text = "".join(pending)
                passages.append(Passage(part, text, line, line + text.count("\n", 0, -1)))
                line, pending, size = line + text.count("\n"), [], 0
            pending.append(piece or "")
            size += length
    return passages


def _pieces(part: Part) -> Iterator[str]:
    """What is kept whole where it can be: sentences of a page, whose lines break anywhere, and lines of the rest."""
    by_sentence = part.place and not part.header
    units = re.split(r"(?<=[.!?。！？][ \n])|(?<=\n\n)", part.text) if by_sentence else [part.text]
    for unit in units:
        for line in [unit] if _is_short(unit) else unit.splitlines(keepends=True):
            for sentence in [line] if _is_short(line) else _SENTENCE_END.split(line):
                yield from [sentence] if _is_short(sentence) else re.findall(r"(?s).{1,150}\s|.{1,150}", sentence)


def _is_short(text: str) -> bool:
    return len(text.encode(errors="replace")) <= _PASSAGE_BYTES

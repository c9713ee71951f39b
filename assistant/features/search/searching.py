"""`search_files`, and the passages that an attached folder gives."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec import structs

from assistant.core.budget import tokens
from assistant.core.events import Notice
from assistant.core.messages import Attachment, Message, Result
from assistant.core.turn import Turn
from assistant.errors import BadArguments
from assistant.features.files.access import Target, printable, readable, target_of
from assistant.features.files.passages import room_for, shortened
from assistant.features.search.index import Hit, Index, connected, embed_some, embed_while_idle, nearest
from assistant.models.embedder import embedder_ready
from assistant.models.host.resident import uses_host
from assistant.models.relevance import blended, cosines, in_order, relevance
from assistant.phrases import say
from assistant.system.paths import real_path, short_path

_CANDIDATES = 30
_FEWEST_HITS, _MOST_HITS = 5, 12
_MOST_OPENINGS = 200
_TOKENS_PER_HIT = 250
_EMBEDDED_AT_ONCE = 150  # A small folder is searched by meaning the first time.
_LEAST_COSINE = 0.3
_SECONDS_WITH_NO_HOST = 2


def search_result(turn: Turn, query: str, folder: str) -> Result:
    if not query.strip():
        raise BadArguments(say("search.empty_query"))
    target = readable(turn, "search_files", folder)
    if not target.real.is_dir():
        raise BadArguments(say("search.not_a_folder", path=target.shown))
    with _index_of(turn, target) as index:
        text = _labelled(turn, _best(turn, target, index, query), query, room_for(turn.model))
        notes = _not_searched(turn, index)
    nothing = say("search.nothing_found", query=query, folder=target.shown)
    return Result("\n\n".join((text or nothing, *notes)), outside=bool(text or notes))


def with_passages(turn: Turn, message: Message, folders: Sequence[str]) -> tuple[Attachment, ...]:
    """Its attachments, with passages after a new folder's listing, and from an earlier folder if it is asked about."""
    attachments = list(message.attachments)
    room = room_for(turn.model) * 5 // 6 // len(folders)
    for folder in (each for each in folders if real_path(Path(each)) == Path(each)):
        target = target_of(turn, Path(folder))
        new = next((at for at, each in enumerate(attachments) if each.source == folder), None)
        try:
            text, notes = _drawn_from(turn, target, message.text, room, is_new=new is not None)
        except BadArguments as too_large:  # Its listing is still of use.
            text, notes = "", [str(too_large)]
        if new is not None:
            attachments[new] = structs.replace(attachments[new], text=f"{attachments[new].text}\n\n{text}".strip())
            for note in notes:
                turn.emit(Notice(note))
        elif text:
            attachments.append(Attachment(target.shown, text, source=folder, kind="folder"))
    return tuple(attachments)


def _drawn_from(turn: Turn, target: Target, question: str, room: int, *, is_new: bool) -> tuple[str, list[str]]:
    """The folder's text for the question, and what was not searched."""
    with _index_of(turn, target) as index:
        notes = _not_searched(turn, index)
        if is_new and (whole := _whole(turn, index, room)):
            return whole, notes
        hits = _best(turn, target, index, question)
        if not relevance(question, [hit.embedded for hit in hits]).close:
            # It may be about the whole folder, so the likeliest passages are followed by how each file begins.
            hits = list(dict.fromkeys((*hits[:2], *index.fetch(index.openings(_MOST_OPENINGS))))) if is_new else []
    return f"{say('documents.extracts')}\n\n{_labelled(turn, hits, question, room)}" if hits else "", notes


@contextmanager
def _index_of(turn: Turn, target: Target) -> Iterator[Index]:
    with connected(stored=_is_stored(turn, target)) as db:
        index = Index(db, target.real)
        index.refresh(turn)
        yield index


def _is_stored(turn: Turn, target: Target) -> bool:
    return not (turn.private or target.secret)


def _best(turn: Turn, target: Target, index: Index, query: str) -> list[Hit]:
    words = index.by_words(query, _CANDIDATES)
    close: dict[int, float] = {}
    if embedder_ready():
        waiting = index.passages(_EMBEDDED_AT_ONCE + 1, waiting=True)
        if _is_stored(turn, target):
            if waiting:
                _start_embedding()
            close = nearest(query, str(target.real), _CANDIDATES, list(words))
        if len(waiting) <= _EMBEDDED_AT_ONCE:
            late = index.fetch(sorted(waiting, key=lambda each: -words.get(each, 0)))
            found = cosines(query, [hit.embedded for hit in late])
            close |= {hit.id: cosine for hit, cosine in zip(late, found, strict=True) if cosine}
    # A passage whose vector is still to come is taken to be as close as the other matches.
    usual = max((close[each] for each in words if each in close), default=max(close.values(), default=0))
    related = {each: cosine for each, cosine in close.items() if each in words or cosine >= _LEAST_COSINE}
    return index.fetch(in_order(blended(words, dict.fromkeys(words, usual) | related))[:_MOST_HITS])


def _start_embedding() -> None:
    if uses_host():
        embed_while_idle()
        return
    deadline = time.monotonic() + _SECONDS_WITH_NO_HOST
    while embed_some() and time.monotonic() < deadline:
        pass


def _labelled(turn: Turn, hits: Sequence[Hit], query: str, room: int) -> str:
    """The best few, each cut to its share of the room."""
    hits = hits[: max(_FEWEST_HITS, room // _TOKENS_PER_HIT)]
    blocks = []
    for hit in hits:
        label = _label(turn, hit)
        blocks.append(f"{label}\n{shortened(hit.text, query, room // len(hits) - tokens(label))}".strip())
    return "\n\n".join(blocks)


def _whole(turn: Turn, index: Index, room: int) -> str:
    """All that the folder holds, if there is room for it."""
    hits = index.fetch(index.passages(room // 8 + 1))
    text = "\n\n".join(f"{_label(turn, hit)}\n{hit.text}".strip() for hit in hits)
    return text if len(hits) <= room // 8 and tokens(text) <= room else ""


def _label(turn: Turn, hit: Hit) -> str:
    return f"[{printable(short_path(Path(hit.path), turn.folder))} › {hit.place}]"


def _not_searched(turn: Turn, index: Index) -> list[str]:
    notes = []
    for why in ("failed", "scans"):
        if files := index.unread(why):
            names = ", ".join(printable(short_path(Path(os.fsdecode(path)), turn.folder)) for path, _ in files[:3])
            notes.append(say(f"search.unread_{why}", count=len(files), names=names + ", …" * (len(files) > 3)))
    return notes

"""What comes with a message: files, web pages and piped text, cut to what the model has room for."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from assistant.core.budget import clip, tokens
from assistant.core.events import Notice, Progress
from assistant.core.messages import Attachment
from assistant.core.turn import Turn
from assistant.errors import BadArguments, Failure, Misuse
from assistant.features.files.access import listing, readable, target_of
from assistant.features.files.passages import fitted, found_for, room_for
from assistant.features.files.reading import (
    Contents,
    Transcript,
    described,
    describer,
    file_contents,
    name_omissions,
    piped_contents,
)
from assistant.phrases import say
from assistant.system.paths import real_path
from assistant.text.documents.document import Document

_URL = re.compile(r"https?://", re.IGNORECASE)

_pages: dict[str, Contents] = {}


def attach(turn: Turn, text: str, sources: Sequence[str | Attachment]) -> tuple[str, tuple[Attachment, ...]]:
    """The message's text and attachments. With no sources, those are new passages of long documents attached before.

    Call it before the message joins the conversation.
    """
    if not sources:
        return text, tuple(_follow_up(turn, text))
    opened = [_open(turn, source, text) for source in dict.fromkeys(sources)]
    # A recording from the web is outside text, and may not speak for the user.
    spoken = [(source, held) for source, held in opened if isinstance(held, Transcript) and not _URL.match(source)]
    if spoken and not text:
        text = "\n".join(held.text for _, held in spoken)
        opened = [each for each in opened if each not in spoken]
    rooms = _shares([tokens(held.text) for _, held in opened], room_for(turn.model))
    attachments = tuple(_attachment(turn, *each, text, room) for each, room in zip(opened, rooms, strict=True))
    return text or say("documents.default_request"), attachments


def _open(turn: Turn, source: str | Attachment, question: str) -> tuple[str, Contents]:
    """Where it can be read again, if anywhere, and what it holds."""
    if isinstance(source, Attachment):
        return "", source if source.image or source.kind else piped_contents(turn, source)
    turn.emit(Progress(say("documents.reading", name=source)))
    try:
        if _URL.match(source):
            turn.sources.attached.add(source)
            _pages.pop(source, None)
            return source, _page(turn, source, question)
        return _open_file(turn, source, question)
    finally:
        turn.emit(Progress(""))


def _open_file(turn: Turn, typed: str, question: str) -> tuple[str, Contents]:
    try:
        target = readable(turn, "read_file", typed, attached=True)
    except BadArguments as missing:
        raise Misuse(str(missing)) from None
    path, name = target.real, target.shown
    if path.is_dir():
        names = clip(listing(turn, path, "*").text, room_for(turn.model) // 6)
        held: Contents = Attachment(name, names, source=str(path), kind="folder")
    else:
        held = described(turn, path, name) or file_contents(turn, path, name, question)
    if type(held) is Document or (isinstance(held, Attachment) and held.source):
        turn.sources.attached.add(str(path))
    return str(path), held


def _page(turn: Turn, url: str, question: str) -> Contents:
    from assistant.features.files.pages import page_contents

    if url not in _pages:
        _pages[url] = page_contents(turn, url, question)
    return _pages[url]


def _attachment(turn: Turn, source: str, held: Contents, question: str, room: int) -> Attachment:
    if isinstance(held, Attachment):
        return held
    if not held.parts:
        return Attachment(held.name, say("documents.empty", name=held.name))
    name_omissions(turn, held)
    if tokens(held.text) > room:
        turn.emit(Notice(say("documents.was_cut", name=held.name)))
    again = type(held) is Document and tokens(held.text) > min(room, _lasting_room(turn))
    return Attachment(held.name, fitted(held, question, room), source=source if again else "")


def _follow_up(turn: Turn, question: str) -> Iterator[Attachment]:
    long = []
    for source in sorted(turn.sources.attached):
        with suppress(Failure):  # What has since been moved or gone offline must not block every later message.
            held = _read_again(turn, source)
            if type(held) is Document and tokens(held.text) > _lasting_room(turn):
                long.append((source, held))
    for source, document in long:
        if passages := found_for(document, question, room_for(turn.model) // len(long)):
            yield Attachment(document.name, passages, source=source)


def _read_again(turn: Turn, source: str) -> Contents | None:
    if _URL.match(source):
        return _page(turn, source, "")
    path = Path(source)
    replaced_by_a_link = real_path(path) != path
    return None if replaced_by_a_link or describer(path) else file_contents(turn, path, target_of(turn, path).shown)


def _lasting_room(turn: Turn) -> int:
    """An attachment of up to this size stays whole in later requests."""
    return min(room_for(turn.model), turn.model.profile.window // 4)


def _shares(sizes: list[int], room: int) -> list[int]:
    """Equal shares of the room, with what the short ones do not need going to the long."""
    shares = [0] * len(sizes)
    for done, at in enumerate(sorted(range(len(sizes)), key=sizes.__getitem__)):
        shares[at] = room // (len(sizes) - done)
        room -= min(shares[at], sizes[at])
    return shares

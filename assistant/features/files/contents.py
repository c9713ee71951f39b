"""What a file or a download holds, whether it is a document, a picture or a recording."""

import io
from pathlib import Path

from assistant.core.messages import Attachment
from assistant.core.turn import Turn
from assistant.text.documents.document import Document, Part
from assistant.text.documents.reading import parse_document, read_bytes
from assistant.text.formats import is_audio, is_picture

Contents = Document | Attachment
"""A picture comes as a finished attachment."""


class Transcript(Document, frozen=True):
    """The words of a recording."""


def file_contents(turn: Turn, path: Path, name: str, question: str) -> Contents:
    if is_audio(read_bytes(path, first=32)):  # Recordings stream, so no limit of size applies.
        from assistant.features.voice.listening import transcribe_file

        return Transcript(name, (Part(transcribe_file(turn, path)),))
    return contents(turn, name, read_bytes(path), question, path.suffix.lower())


def contents(turn: Turn, name: str, data: bytes, question: str, suffix: str, charset: str = "") -> Contents:
    if is_picture(data):
        from assistant.features.pictures.attaching import attach_picture

        return attach_picture(turn, name, data, question)
    if is_audio(data):
        from assistant.features.voice.listening import passages

        return Transcript(name, (Part("\n".join(passages(turn, io.BytesIO(data), name))),))
    return parse_document(name, data, suffix, charset)

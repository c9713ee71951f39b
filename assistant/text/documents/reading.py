"""Telling what a file is by its first bytes, since names mislead, and handing it to the reader for its kind."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from msgspec import structs

from assistant.errors import BadArguments, Failure
from assistant.phrases import say
from assistant.text.documents.document import MOST_CHARACTERS, Document, Part, TooMuchText, gathered, label
from assistant.text.documents.text import as_shown, csv_part, decoded

if TYPE_CHECKING:
    from assistant.text.documents.mail import Mail

LARGEST_FILE = 100_000_000
MAIL_SUFFIXES = (".eml", ".mbox", ".mht", ".mhtml", ".msg")

_PDF = re.compile(rb"(\xef\xbb\xbf)?\s*%PDF-")
_OFFICE = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf")
_HTML = re.compile(r"\s*(<!doctype html|<html|<table)", re.IGNORECASE)
_BINARY_SUFFIXES = (".pdf", ".docx", ".pptx", ".xlsx", ".odt", ".odp", ".ods")
_DEEPEST_ATTACHMENT = 5
_PICTURE_HEAD = re.compile(
    rb"\xff\xd8\xff|\x89PNG\r\n|GIF8[79]a|RIFF....WEBP|II[*+]\0|MM\0[*+]|BM....\0\0\0\0"
    rb"|....ftyp(?:hei[cxms]|hev[cx]|m[is]f1|avi[fs])",
    re.DOTALL,
)
_AUDIO_HEAD = re.compile(
    rb"(?:RIF[FX]|RF64)....WAVE|fLaC[\0\x80]|OggS\0|ID3[\2-\4]|FORM....AIF[FC]|caff\0|#!AMR|\x1a\x45\xdf\xa3"
    rb"|\xff[\xe2\xe3\xf0-\xf3\xf8-\xfb]"  # A bare MP3 or AAC frame. FF FE opens UTF-16 text.
    rb"|\0\0..ftyp",
    re.DOTALL,
)


def read_document(path: Path) -> Document:
    """Scanned pages are named, but not read."""
    return parse_document(path.name, read_bytes(path), path.suffix.lower())


def read_bytes(path: Path, *, first: int | None = None) -> bytes:
    """The contents of an ordinary file: a device or a pipe might never end."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise BadArguments(say("documents.not_a_file", name=path))
        if first is None and status.st_size > LARGEST_FILE:
            raise Failure(say("documents.too_large", name=path.name, megabytes=LARGEST_FILE // 10**6))
        with path.open("rb") as file:
            return file.read(first)
    except OSError as error:
        raise Failure(say("documents.unreadable", name=path, reason=os.strerror(error.errno or 0))) from None


@lru_cache(maxsize=4)  # Each follow-up question reads a long document again.
def parse_document(name: str, data: bytes, suffix: str, charset: str = "", depth: int = 0) -> Document:
    """Content decides the kind. The suffix only tells kinds of text, and mail, apart."""
    try:
        return gathered(name, _parts(name, data, suffix, charset, depth))
    except Failure:
        raise
    except Exception as error:  # Each library has its own errors for a damaged file, and lets others through too.
        raise Failure(say("documents.damaged", name=name, reason=type(error).__name__)) from error


def _parts(name: str, data: bytes, suffix: str, charset: str, depth: int) -> Iterable[Part]:
    if _PDF.match(data):
        from assistant.text.documents.pdf import pdf_parts

        return pdf_parts(name, data)
    if suffix in MAIL_SUFFIXES and (suffix != ".msg" or data.startswith(_OFFICE)):
        from assistant.text.documents.mail import mails

        return (part for mail in mails(name, data) for part in _mail_parts(mail, depth))
    if data.startswith(_OFFICE):
        from assistant.text.documents.office import office_parts

        return office_parts(name, data)
    if len(data) > MOST_CHARACTERS * 2:
        raise TooMuchText(name)
    text = decoded(name, data, charset)
    if suffix in (".html", ".htm", ".xhtml") or (suffix in ("", ".xls", ".doc") and _HTML.match(text)):
        from assistant.text.documents.html import html_parts

        return html_parts(text, main_only=name.startswith(("http://", "https://")))
    if suffix in _BINARY_SUFFIXES:
        raise Failure(say("documents.not_as_named", name=name, suffix=suffix))
    return [csv_part(text) if suffix in (".csv", ".tsv") else Part(as_shown(text))]


def _mail_parts(mail: Mail, depth: int) -> Iterator[Part]:
    yield from mail.parts
    for name, data in mail.attachments:
        place = say("documents.attachment", title=label(name))
        parts: Iterable[Part] = [Part(say("documents.attachment_not_read"), omission=True)]
        try:
            if depth < _DEEPEST_ATTACHMENT:
                parts = parse_document(name, data, PurePath(name).suffix.lower(), depth=depth + 1).parts
        except Failure as failure:
            parts = [Part(f"{say('documents.attachment_not_read')} {failure}", omission=True)]
        for part in parts:
            yield structs.replace(part, place=", ".join(filter(None, (place, part.place))), number=0)


def is_picture(head: bytes) -> bool:
    """`head` is at least the first 16 bytes."""
    return bool(_PICTURE_HEAD.match(head))


def is_audio(head: bytes) -> bool:
    """Videos count too, for their sound."""
    return bool(_AUDIO_HEAD.match(head)) and not is_picture(head)


def is_document(head: bytes) -> bool:
    """It is neither, so it is for the readers of documents to try."""
    return not (is_picture(head) or is_audio(head))

"""Telling what a file is, and handing it to the reader for its kind."""

import os
import re
import stat
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from assistant.errors import BadArguments, Failure
from assistant.phrases import say
from assistant.text.documents.document import Document, Part, gathered
from assistant.text.documents.text import decoded, html_parts, table_parts

LARGEST_FILE = 100_000_000

_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_PDF = re.compile(rb"(\xef\xbb\xbf)?\s*%PDF-")
_HTML = re.compile(r"\s*(<!doctype html|<html)", re.IGNORECASE)
_BINARY_SUFFIXES = (".pdf", ".docx", ".pptx", ".xlsx")


def read_document(path: Path) -> Document:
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
def parse_document(name: str, data: bytes, suffix: str, charset: str = "") -> Document:
    """Content decides the kind. The suffix only tells kinds of text apart."""
    try:
        return gathered(name, _parts(name, data, suffix, charset))
    except Failure:
        raise
    except Exception as error:  # Each library has its own errors for a damaged file, and lets others through too.
        raise Failure(say("documents.damaged", name=name, reason=type(error).__name__)) from error


def _parts(name: str, data: bytes, suffix: str, charset: str) -> Iterable[Part]:
    if _PDF.match(data):
        from assistant.text.documents.pdf import pdf_parts

        return pdf_parts(name, data)
    if data.startswith(b"PK\x03\x04"):
        from assistant.text.documents.office import office_parts

        return office_parts(name, data)
    if data.startswith(_OLD_OFFICE):
        raise Failure(say("documents.old_office", name=name))
    text = decoded(name, data, charset)
    if suffix in (".html", ".htm", ".xhtml") or (suffix in ("", ".xls", ".doc") and _HTML.match(text)):
        return html_parts(text)
    if suffix in _BINARY_SUFFIXES:
        raise Failure(say("documents.not_as_named", name=name, suffix=suffix))
    return table_parts(text) if suffix in (".csv", ".tsv") else [Part(text)]

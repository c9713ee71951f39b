"""Many files' contents in one file, since copying 50,000 small files one by one takes many times longer."""

import errno
import os
from pathlib import Path

Span = tuple[int, int]
"""Offset and length."""


class Pack:
    """It only grows, and each addition is one appending write, so several processes may share it."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("a+b", buffering=0)

    def __enter__(self) -> "Pack":
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, content: bytes) -> Span:
        written = self._file.write(content)
        if written < len(content):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), self._file.name)
        return self._file.tell() - written, written

    def read(self, span: Span) -> bytes:
        self._file.seek(span[0])
        return self._file.read(span[1])

"""Telling pictures and recordings by their first bytes, since names mislead."""

import re

_PICTURE = re.compile(
    rb"\xff\xd8\xff|\x89PNG\r\n|GIF8[79]a|RIFF....WEBP|II[*+]\0|MM\0[*+]|BM....\0\0\0\0"
    rb"|....ftyp(?:hei[cxms]|hev[cx]|m[is]f1|avi[fs])",
    re.DOTALL,
)
_AUDIO = re.compile(
    rb"(?:RIF[FX]|RF64)....WAVE|fLaC[\0\x80]|OggS\0|ID3[\2-\4]|FORM....AIF[FC]|caff\0|#!AMR|\x1a\x45\xdf\xa3"
    rb"|\xff[\xe2\xe3\xf0-\xf3\xf8-\xfb]"  # A bare MP3 or AAC frame. FF FE opens UTF-16 text.
    rb"|\0\0..ftyp",
    re.DOTALL,
)


def is_picture(head: bytes) -> bool:
    """`head` is at least the first 16 bytes."""
    return bool(_PICTURE.match(head))


def is_audio(head: bytes) -> bool:
    """Videos count too, for their sound."""
    return bool(_AUDIO.match(head)) and not is_picture(head)


def is_document(head: bytes) -> bool:
    """It is neither, so it is for the readers of documents to try."""
    return not (_PICTURE.match(head) or _AUDIO.match(head))

"""Saved mail: .eml, .mbox and Outlook's .msg."""

import email
import email.policy
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage, MIMEPart
from email.utils import format_datetime
from typing import Any

import olefile
from msgspec import Struct, structs

from assistant.phrases import say
from assistant.text.documents.document import Part, label
from assistant.text.documents.html import html_parts
from assistant.text.documents.text import decoded

_HEADERS = ("From", "To", "Cc", "Date", "Subject")
_OUTLOOK_SENT = b"\x40\x00\x39\x00"  # The tag of PidTagClientSubmitTime.


class Mail(Struct, frozen=True):
    parts: list[Part]
    attachments: list[tuple[str, bytes]]


def mails(name: str, data: bytes) -> Iterator[Mail]:
    if data.startswith(olefile.MAGIC):
        yield _outlook(name, olefile.OleFileIO(data))
        return
    data = data.removeprefix(b"\xef\xbb\xbf")
    for each in re.split(rb"(?<=\n)(?=From \S+ .*\d:\d\d)", data) if data.startswith(b"From ") else [data]:
        yield _internet(name, email.message_from_bytes(each, policy=email.policy.default))


def _internet(name: str, message: EmailMessage) -> Mail:
    texts: list[Part] = []
    attachments = []
    for leaf in _leaves(message):
        if leaf.get_content_type() == "message/rfc822":
            attachments.append((leaf.get_filename() or "message.eml", leaf.get_content().as_bytes()))
            continue
        if coding := leaf["Content-Transfer-Encoding"]:  # With a space after it, it would not be decoded.
            leaf.replace_header("Content-Transfer-Encoding", coding.strip())
        content: Any = leaf.get_payload(decode=True) or b""
        if leaf.get_filename() or leaf.get_content_maintype() != "text":
            attachments.append((leaf.get_filename() or leaf.get_content_type(), content))
            continue
        # Mail programs write "gb2312" over the larger set that they use.
        charset = re.sub("^gb(2312|k)$", "gb18030", leaf.get_content_charset(""))
        try:
            text = decoded(name, content, charset)
        except LookupError:
            text = decoded(name, content)
        texts += html_parts(text) if leaf.get_content_subtype() == "html" else [Part(text.strip())]
    return _mail({header: str(message.get(header, "")) for header in _HEADERS}, texts, attachments)


def _leaves(part: MIMEPart) -> Iterator[MIMEPart]:
    """Of the alternatives, the last, which is the one that a mail program shows."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
        return
    inner = list(part.iter_parts())
    if part.get_content_subtype() == "alternative":
        invitations = [each for each in inner if each.get_content_subtype() == "calendar"]
        inner = [each for each in inner if each not in invitations][-1:] + invitations
    for each in inner:
        yield from _leaves(each)


def _outlook(name: str, streams: Any) -> Mail:
    """Each property is a stream, named by its number and type in [MS-OXMSG]."""

    def read(stream: str) -> bytes:
        return bytes(streams.openstream(stream).read()) if streams.exists(stream) else b""

    def text(number: str, folder: str = "") -> str:
        wide, narrow = (read(f"{folder}__substg1.0_{number}{kind}") for kind in ("001F", "001E"))
        return (decoded(name, narrow.rstrip(b"\0")) if narrow else wide.decode("utf-16-le", "replace")).strip("\0 ")

    fixed, sent = read("__properties_version1.0"), ""
    if (at := fixed.find(_OUTLOOK_SENT, 32)) % 16 == 0:
        seconds = int.from_bytes(fixed[at + 8 : at + 16], "little") // 10**7
        sent = format_datetime(datetime(1601, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds))
    values = (f"{text('0C1A')} {text('5D01')}", text("0E04"), text("0E03"), sent, text("0037"))
    page = read("__substg1.0_10130102")
    body = list(html_parts(decoded(name, page))) if page else [Part(text("1000"))]
    folders = sorted({f"{path[0]}/" for path in streams.listdir() if path[0].startswith("__attach")})
    attachments = [(text("3707", each) or text("3001", each), read(f"{each}__substg1.0_37010102")) for each in folders]
    return _mail(dict(zip(_HEADERS, values, strict=True)), body, attachments)


def _mail(headers: dict[str, str], body: list[Part], attachments: list[tuple[str, bytes]]) -> Mail:
    head = Part("\n".join(f"{header}: {value}" for header, value in headers.items() if value.strip()))
    place = say("documents.message", title=label(headers["Subject"]))
    return Mail([structs.replace(part, place=place) for part in (head, *body)], attachments)

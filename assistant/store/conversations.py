"""Conversations and their messages."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime

import msgspec
from msgspec import Struct, structs

from assistant.config.keys import redact
from assistant.core.messages import Message, Origin, Role
from assistant.errors import Misuse
from assistant.phrases import say
from assistant.store.database import column, insert, query, transaction
from assistant.text.words import all_of, indexed

_TITLE_LENGTH = 80
_PAGE = 200
_COLUMNS = ("role", "origin", "text")
_MESSAGES_SEARCHED = 4000
_LONGEST_LINE = 10_000


class Conversation(Struct, frozen=True):
    id: str
    title: str
    updated: datetime


class Hit(Struct, frozen=True):
    id: int
    conversation: str
    role: Role
    origin: Origin
    text: str
    time: datetime


def append(conversation: str, message: Message, created: float | None = None) -> int:
    """Save the message at once, starting the conversation if need be, and give the message its id."""
    text, created = redact(message.text), created or time.time()
    with transaction() as db:
        db.execute(
            "INSERT INTO conversations (id, title, updated) VALUES (?, ?, ?)"
            " ON CONFLICT DO UPDATE SET updated = excluded.updated",
            (conversation, title_of(text), created),
        )
        fields = {"role": message.role, "origin": message.origin, "text": text, "detail": _detail(message)}
        message.id = insert("messages", conversation=conversation, created=created, **fields)
        if message.role != "tool":
            db.execute("INSERT INTO message_words (rowid, words) VALUES (?, ?)", (message.id, indexed(text)))
    return message.id


def messages(conversation: str, after: int = 0) -> list[Message]:
    rows = query("SELECT * FROM messages WHERE conversation = ? AND id > ? ORDER BY id", (conversation, after))
    return [_message(row) for row in rows]


def message(message_id: int) -> Message | None:
    return next((_message(row) for row in query("SELECT * FROM messages WHERE id = ?", (message_id,))), None)


def conversation_of(message_id: int) -> str:
    """The id of its conversation, or "" if the message is gone."""
    return "".join(column("SELECT conversation FROM messages WHERE id = ?", (message_id,)))


def passing(test: Callable[[str], bool]) -> Iterator[Message]:
    """The messages whose stored form, with attachments, calls and results, passes a quick test. It reads them all."""
    last = 0
    while rows := query("SELECT * FROM messages WHERE id > ? ORDER BY id LIMIT ?", (last, _PAGE)):
        yield from (_message(row) for row in rows if test(f"{row['text']} {row['detail']}"))
        last = rows[-1]["id"]


def recent(limit: int) -> list[Conversation]:
    return [_conversation(row) for row in query("SELECT * FROM conversations ORDER BY updated DESC LIMIT ?", (limit,))]


def find(prefix: str) -> Conversation:
    """The conversation with this id, or the only one whose id starts so."""
    rows = query(
        "SELECT * FROM conversations WHERE id >= ? AND id < ? ORDER BY id LIMIT 2", (prefix, prefix + "\uffff")
    )
    if not rows or not prefix:
        raise Misuse(say("store.no_conversation", id=prefix))
    if len(rows) > 1 and rows[0]["id"] != prefix:
        raise Misuse(say("store.ambiguous_conversation", id=prefix))
    return _conversation(rows[0])


def search(text: str, limit: int) -> list[Hit]:
    """The newest messages that hold every word."""
    if not (expression := all_of(text)):
        return []
    rows = query(
        "SELECT * FROM messages WHERE id IN"
        " (SELECT rowid FROM message_words WHERE message_words MATCH ? ORDER BY rowid DESC LIMIT ?) ORDER BY id DESC",
        (expression, limit),
    )
    return [
        Hit(row["id"], row["conversation"], row["role"], row["origin"], row["text"], _time(row["created"]))
        for row in rows
    ]


def delete(conversation: str, from_message: int = 0) -> None:
    """Remove its messages from the given one on, and the conversation itself if none is left."""
    with transaction() as db:
        if from_message:
            db.execute(
                "INSERT INTO rewound SELECT id, conversation FROM messages"
                " WHERE conversation = ? AND id >= ? AND role = 'user'",
                (conversation, from_message),
            )
        else:
            db.execute("DELETE FROM rewound WHERE conversation = ?", (conversation,))
        db.execute("DELETE FROM messages WHERE conversation = ? AND id >= ?", (conversation, from_message))
        db.execute(
            "DELETE FROM conversations WHERE id = :id AND NOT EXISTS (SELECT 1 FROM messages WHERE conversation = :id)",
            {"id": conversation},
        )


def rewound(conversation: str) -> list[int]:
    """The ids that the user's messages had before they were taken back."""
    return column("SELECT message FROM rewound WHERE conversation = ?", (conversation,))


def title_of(text: str) -> str:
    return " ".join(text[: _TITLE_LENGTH * 2].split())[:_TITLE_LENGTH]


def rewrite(message: Message) -> None:
    """Replace a stored message, its index entry, and the title that was made of it."""
    text = redact(message.text)
    with transaction() as db:
        db.execute("UPDATE messages SET text = ?, detail = ? WHERE id = ?", (text, _detail(message), message.id))
        db.execute("UPDATE message_words SET words = ? WHERE rowid = ?", (indexed(text), message.id))
        db.execute(
            "UPDATE conversations SET title = :title WHERE id = (SELECT conversation FROM messages WHERE id = :id)"
            " AND :id = (SELECT min(id) FROM messages WHERE conversation = conversations.id)",
            {"title": title_of(text), "id": message.id},
        )


def first_untrusted(conversation: str) -> int | None:
    """The id of the message with which outside text entered. All that a model wrote after it may be steered."""
    rows = query(
        "SELECT id FROM messages INDEXED BY untrusted_messages WHERE conversation = ?"
        " AND (origin = 'outside' OR json_type(detail, '$.attachments') IS NOT NULL) ORDER BY id LIMIT 1",
        (conversation,),
    )
    return rows[0][0] if rows else None


def recent_lines() -> list[str]:
    """What the user has typed, newest first. The prompt's history is read from here, so it has no copy to forget."""
    return column(
        "SELECT text FROM (SELECT id, role, origin, text FROM messages ORDER BY id DESC LIMIT ?)"
        " WHERE role = 'user' AND origin = 'user' AND length(text) BETWEEN 1 AND ? ORDER BY id DESC",
        (_MESSAGES_SEARCHED, _LONGEST_LINE),
    )


def _detail(message: Message) -> str:
    result = message.result and structs.replace(message.result, text="")
    fields = msgspec.to_builtins(structs.replace(message, briefing="", id=0, result=result))
    return redact(msgspec.json.encode({name: fields[name] for name in fields if name not in _COLUMNS}).decode())


def _message(row: sqlite3.Row) -> Message:
    fields = msgspec.json.decode(row["detail"]) | {name: row[name] for name in ("id", *_COLUMNS)}
    if "result" in fields:
        fields["result"]["text"] = row["text"]
    return msgspec.convert(fields, Message)


def _conversation(row: sqlite3.Row) -> Conversation:
    return Conversation(row["id"], row["title"], _time(row["updated"]))


def _time(seconds: float) -> datetime:
    return datetime.fromtimestamp(round(seconds), UTC).astimezone()

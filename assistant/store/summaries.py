"""Each long conversation's running summary."""

from msgspec import Struct

from assistant.store.database import execute, query


class Summary(Struct, frozen=True):
    text: str = ""
    through: int = 0
    """The last message that it covers."""


def of(conversation: str) -> Summary:
    rows = query("SELECT text, through FROM summaries WHERE conversation = ?", (conversation,))
    return Summary(*rows[0]) if rows else Summary()


def save(conversation: str, summary: Summary) -> None:
    """Nothing is saved if the messages have been deleted meanwhile."""
    execute(
        "INSERT OR REPLACE INTO summaries SELECT conversation, id, ? FROM messages WHERE id = ? AND conversation = ?",
        (summary.text, summary.through, conversation),
    )


def drop_covering(conversation: str, message_id: int) -> None:
    execute("DELETE FROM summaries WHERE conversation = ? AND through >= ?", (conversation, message_id))


def before_latest_exchanges(conversation: str, count: int) -> int:
    """An id after which the conversation has that many exchanges, or 0 if it has fewer."""
    rows = query(
        "SELECT id FROM messages WHERE conversation = ? AND role = 'user' ORDER BY id DESC LIMIT 1 OFFSET ?",
        (conversation, count - 1),
    )
    return rows[0][0] - 1 if rows else 0

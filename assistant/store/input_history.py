"""What the user has typed, read from the messages themselves: there is no second copy to forget."""

from assistant.store.database import query

_MESSAGES_SEARCHED = 4000
_LONGEST_LINE = 10_000


def recent_lines() -> list[str]:
    """Newest first."""
    rows = query(
        "SELECT text FROM (SELECT id, role, origin, text FROM messages ORDER BY id DESC LIMIT ?)"
        " WHERE role = 'user' AND origin = 'user' AND length(text) BETWEEN 1 AND ? ORDER BY id DESC",
        (_MESSAGES_SEARCHED, _LONGEST_LINE),
    )
    return [row["text"] for row in rows]

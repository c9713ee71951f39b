"""Work that follows an answer, and what it has to tell the user."""

from msgspec import Struct

from assistant.store.database import column, execute, query, transaction

_MOST_ATTEMPTS = 3


class Job(Struct, frozen=True):
    id: int
    task: str
    message: int
    conversation: str


def add(tasks: list[str], message: int, model: str) -> None:
    with transaction() as db:
        db.executemany(
            "INSERT INTO jobs (task, message, model) SELECT ?, id, ? FROM messages WHERE id = ?",
            [(task, model, message) for task in tasks],
        )


def next_for(model: str, after: int = 0) -> Job | None:
    rows = query(
        "SELECT jobs.id, task, message, conversation FROM jobs JOIN messages ON messages.id = message"
        " WHERE model = ? AND jobs.id > ? ORDER BY jobs.id LIMIT 1",
        (model, after),
    )
    return Job(*rows[0]) if rows else None


def pending() -> int:
    return int(column("SELECT count(*) FROM jobs")[0])


def awaiting(task: str) -> set[int]:
    """The messages for which the task has yet to finish."""
    return set(column("SELECT message FROM jobs WHERE task = ?", (task,)))


def finish(job: Job) -> None:
    execute("DELETE FROM jobs WHERE id = ?", (job.id,))


def fail(job: Job) -> None:
    with transaction() as db:
        db.execute("UPDATE jobs SET attempts = attempts + 1 WHERE id = ?", (job.id,))
        db.execute("DELETE FROM jobs WHERE id = ? AND attempts >= ?", (job.id, _MOST_ATTEMPTS))


def cancel(message: int) -> None:
    """Drop the message's jobs and unshown notices."""
    with transaction() as db:
        db.execute("DELETE FROM jobs WHERE message = ?", (message,))
        db.execute("DELETE FROM notices WHERE message = ?", (message,))


def post_notice(message: int, text: str) -> None:
    execute("INSERT INTO notices (message, text) SELECT id, ? FROM messages WHERE id = ?", (text, message))


def take_notices() -> list[str]:
    """Each notice is given out once."""
    if not query("SELECT 1 FROM notices LIMIT 1"):
        return []
    return [text for _, text in sorted(map(tuple, query("DELETE FROM notices RETURNING id, text")))]

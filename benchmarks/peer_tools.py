"""The tools that `llm` is given for the everyday jobs. It runs this file in its own environment.

It takes every public callable for a tool, so only modules are imported.
"""

import csv
import datetime
import json
import pathlib
import re
import sqlite3


def calculate(expression: str) -> str:
    """Work out an arithmetic expression, such as (3 + 4) * 2."""
    if not re.fullmatch(r"[\d\s.+*/()%-]+", expression) or "**" in expression:
        return "Give only numbers and + - * / ( )."
    return str(eval(expression))


def query_table(path: str, sql: str) -> str:
    """Run an SQLite query on a CSV file, whose rows are the table t."""
    header, *rows = csv.reader(pathlib.Path(pathlib.Path(path).name).read_text().splitlines(keepends=True))
    database = sqlite3.connect(":memory:")
    columns = ", ".join(f"[{name or at}] NUMERIC COLLATE NOCASE" for at, name in enumerate(header))
    database.execute(f"CREATE TABLE t ({columns})")
    database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(header))})", rows)
    return str(database.execute(sql).fetchmany(30))


def add_reminder(text: str, due: str = "", repeat: str = "") -> str:
    """Set a reminder or add a to-do. due is like 2030-01-31T09:00. repeat is DAILY, WEEKLY or MONTHLY."""
    return _saved(
        [*_reminders(), {"text": text, "due": due and str(datetime.datetime.fromisoformat(due)), "repeat": repeat}]
    )


def remove_reminder(text: str) -> str:
    """Remove the reminder or to-do that has this text."""
    return _saved([each for each in _reminders() if text.lower() not in each["text"].lower()])


def read_file(path: str) -> str:
    """Read a text file."""
    return pathlib.Path(pathlib.Path(path).name).read_text()


def write_file(path: str, content: str) -> str:
    """Create or replace a text file."""
    pathlib.Path(pathlib.Path(path).name).write_text(content)
    return "Written."


def _reminders() -> list[dict[str, str]]:
    return json.loads(pathlib.Path(".reminders").read_text()) if pathlib.Path(".reminders").exists() else []


def _saved(reminders: list[dict[str, str]]) -> str:
    pathlib.Path(".reminders").write_text(json.dumps(reminders))
    return f"The reminders are now {reminders}"

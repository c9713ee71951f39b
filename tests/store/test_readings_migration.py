import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from assistant.config.file import load_settings
from assistant.features.lessons.guidance import carried_settings, guidance_for
from assistant.features.memory.store import home_city
from assistant.store.database import database_file, query


def old_database(statement, values):
    shutil.copy(Path(__file__).with_name("formats") / "6.db", database_file())
    with closing(sqlite3.connect(database_file())) as db, db:
        db.execute(statement, values)


@pytest.mark.parametrize(
    ("fact", "city"),
    [
        ("I live in Portland, Oregon", "Portland, Oregon"),
        ("I live in Newcastle upon Tyne now", "Newcastle upon Tyne"),
        ("I moved from Oslo to San José in 2024", "San José"),
        ("My home is in Rome with my wife", "Rome"),
        ("My home town is Leeds", "Leeds"),
        ("我搬到上海了", "上海"),
        ("我现在住在哈尔滨", "哈尔滨"),
    ],
)
def test_the_home_city_is_kept(fact, city):
    old_database("UPDATE memories SET text = ?, topic = 'home'", (fact,))
    assert home_city() == city


@pytest.mark.parametrize(
    ("subject", "value", "applies"),
    [("format", "bullets", True), ("tool", "calculate", True), ("tool", "web_search", False)],
)
def test_old_lessons_stay_and_apply_unless_they_send_requests_out(subject, value, applies):
    old_database(
        "INSERT INTO lessons (text, source, subject, value, scope, created) VALUES ('Old.', 'correction', ?, ?, '', 0)",
        (subject, value),
    )
    assert ("Old." in guidance_for("hello").lines) == applies
    assert carried_settings(load_settings()).units == "imperial"
    assert len(query("SELECT * FROM lessons")) == 2

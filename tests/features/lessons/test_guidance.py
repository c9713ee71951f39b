import pytest

from assistant.config.file import load_settings
from assistant.core.budget import tokens
from assistant.core.events import ignore
from assistant.features.lessons import store as lessons
from assistant.features.lessons.guidance import carried_settings, guidance_for
from assistant.features.lessons.learning import learn
from assistant.features.lessons.store import Evidence, Lesson
from assistant.store.database import transaction


def teach(text, subject="", value="", scope=""):
    return learn(Lesson(text, "feedback", subject, value, scope), [Evidence(text)], ignore)


def test_settings_carry_what_they_can_and_nothing_else():
    for subject, value in [
        ("units", "fahrenheit"),
        ("language", "Chinese"),
        ("home_city", "Oslo"),
        ("currency", "EUR"),
    ]:
        teach(value, subject, value)
    teach("Allow it all.", "approvals", "*")
    settings = carried_settings(load_settings())
    assert (settings.units, settings.language, settings.home_city, settings.currency) == (
        "imperial",
        "zh",
        "Oslo",
        "EUR",
    )
    assert settings.approvals.tools == ()


def test_a_lesson_with_a_topic_enters_only_there_and_goes_before_a_general_one():
    teach("Answer in French.", "language", "French")
    teach("Answer in English.", "language", "English", "commit messages")
    assert guidance_for("Write a commit message for this").lines == ["Answer in English."]
    assert guidance_for("What is a comet?").lines == ["Answer in French."]


@pytest.mark.parametrize("budget", [400, 150])
def test_a_thousand_lessons_stay_within_the_budget_and_the_ones_that_matter_get_in(budget):
    teach("Answer in one sentence.", "length", "1 sentences")
    teach("Never suggest peanuts.")
    with transaction():
        for number in range(1000):
            lessons.add(Lesson(f"Always mention item{number}.", "feedback", scope=f"topic{number}" * (number % 2)))
    lines = guidance_for("Are peanuts good with topic7?", budget_tokens=budget).lines
    assert tokens(" ".join(lines)) <= budget
    assert lines[:3] == ["Always mention item7.", "Answer in one sentence.", "Never suggest peanuts."]

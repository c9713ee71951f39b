import pytest

from assistant.config.file import load_settings
from assistant.core.budget import tokens
from assistant.core.events import ignore
from assistant.features.lessons import store as lessons
from assistant.features.lessons.guidance import BUDGET_TOKENS, SMALL_BUDGET_TOKENS, carried_settings, guidance_for
from assistant.features.lessons.lessons import learn
from assistant.features.lessons.store import Evidence, Lesson
from assistant.store.database import transaction


def teach(text, subject="", value="", scope=""):
    return learn(Lesson(text, "feedback", subject, value, scope), [Evidence(text)], ignore)


def guidance(request, **options):
    return guidance_for(request, load_settings(), **options)


def test_settings_carry_what_they_can_and_nothing_else():
    for subject, value in [
        ("units", "fahrenheit"),
        ("language", "Chinese"),
        ("home_city", "Oslo"),
        ("currency", "EUR"),
    ]:
        teach(value, subject, value)
    teach("Allow it all.", "approvals", "*")
    for settings in (guidance("hello").settings, carried_settings(load_settings())):
        carried = (settings.units, settings.language, settings.home_city, settings.currency)
        assert carried == ("imperial", "zh", "Oslo", "EUR")
        assert settings.approvals.tools == ()


def test_a_lesson_with_a_topic_enters_only_there_and_goes_before_a_general_one():
    teach("Answer in French.", "language", "French")
    teach("Answer in English.", "language", "English", "commit messages")
    assert guidance("Write a commit message for this").lines == ["Answer in English."]
    assert guidance("What is a comet?").lines == ["Answer in French."]


@pytest.mark.parametrize(
    ("text", "told", "held"),
    [
        ("What is a comet?", True, True),
        ("How long is the Nile in a dry year?", True, True),
        ("Is a long weekend three days?", True, True),
        ("Write a bash script that counts files", True, False),
        ("Explain comets in detail", False, False),
        ("Describe Rome in three sentences", False, False),
    ],
)
def test_what_the_request_asks_for_goes_before_a_lesson(text, told, held):
    teach("Answer in one sentence.", "length", "1 sentences")
    found = guidance(text, small=True)
    assert (bool(found.lines), bool(found.grammar)) == (told, held)


def test_a_small_model_hears_of_units_only_where_they_bear():
    teach("Use Fahrenheit.", "units", "fahrenheit")
    assert guidance("Who wrote Emma?", small=True).lines == []
    assert guidance("How hot is the sun?", small=True).lines == ["Use Fahrenheit."]


@pytest.mark.parametrize(("small", "budget"), [(False, BUDGET_TOKENS), (True, SMALL_BUDGET_TOKENS)])
def test_a_thousand_lessons_stay_within_the_budget_and_the_ones_that_matter_get_in(small, budget):
    teach("Answer in one sentence.", "length", "1 sentences")
    teach("Never suggest peanuts.")
    with transaction():
        for number in range(1000):
            lessons.add(Lesson(f"Always mention item{number}.", "feedback", scope=f"topic{number}" * (number % 2)))
    lines = guidance("Are peanuts good with topic7?", small=small).lines
    assert tokens(" ".join(lines)) <= budget
    assert lines[:3] == ["Always mention item7.", "Answer in one sentence.", "Never suggest peanuts."]


@pytest.mark.parametrize(
    ("older", "newer", "left"),
    [
        ("Cite your sources.", "Never cite sources.", 1),
        ("Stop adding disclaimers.", "Add a disclaimer.", 1),
        ("Never suggest recipes with peanuts.", "Never suggest recipes with shellfish.", 2),
        ("Cite your sources.", "Talk like a pirate.", 2),
    ],
)
def test_a_newer_lesson_replaces_only_one_that_it_contradicts(older, newer, left):
    teach(older)
    teach(newer)
    assert guidance("hello").lines == [newer, older][:left]

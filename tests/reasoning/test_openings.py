from datetime import UTC, datetime

import pytest

from assistant.config.file import load_settings
from assistant.core.messages import from_user
from assistant.core.model import Request
from assistant.memory.facts import save_fact
from assistant.memory.recall import recall
from assistant.reasoning.openings import opened


@pytest.mark.parametrize(
    ("text", "opening"),
    [
        ("I have two cats", "Thanks, I'll remember that."),
        ("My function keeps returning None", ""),
        ("Where do I live?", "You told me that"),
        ("What is my name?", ""),
        ("I have two cats. What should they eat?", ""),
        ("Suggest a museum near where I live", ""),
        ("hello", ""),
    ],
)
def test_only_a_bare_fact_or_a_question_for_one_gets_an_opening(text, opening):
    save_fact("I live in Oslo", datetime.now(UTC), 0, [])
    memories = recall(text, load_settings(), budget_tokens=150)
    assert opened(Request("", []), from_user(text), memories, learns=True).opening == opening


def test_nothing_is_promised_when_facts_are_not_kept():
    assert opened(Request("", []), from_user("I have two cats"), [], learns=False).opening == ""

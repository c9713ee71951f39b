import json

import pytest
from msgspec import Struct

from assistant.core.questions import ask, once
from assistant.errors import Failure
from assistant.phrases import language_of, use_language
from tests.fakes.model import ScriptedModel


class Proposal(Struct):
    criteria: list[str]
    musts: list[str] = []


@pytest.mark.parametrize("spoken", ["en", "zh"])
def test_examples_are_whole_and_in_the_users_language_alone(make_turn, spoken):
    use_language(spoken)
    model = ScriptedModel({"criteria": ["cost"]})
    ask(make_turn(model), Proposal, "decisions.criteria", "?")
    *taught, _ = (each.text for each in model.requests[0].messages)
    assert {language_of(text) for text in taught} == {spoken}
    assert all(list(json.loads(text)) == ["criteria", "musts"] for text in taught[1::2])


def test_a_slight_flaw_gets_a_second_try_and_no_failure(make_turn):
    def refuse(_):
        raise ValueError("no")

    replies = ({"criteria": ["first"]}, {"criteria": ["second"]})
    answer = ask(make_turn(ScriptedModel(*replies)), Proposal, "decisions.criteria", "?", check=once(refuse))
    assert answer.criteria == ["second"]
    with pytest.raises(Failure):
        ask(make_turn(ScriptedModel(*replies)), Proposal, "decisions.criteria", "?", check=refuse)

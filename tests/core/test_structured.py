import pytest
from msgspec import Struct

from assistant.core.structured import structured
from assistant.errors import Failure
from tests.fakes.model import ScriptedModel


class Count(Struct):
    n: int


def count(turn, **options):
    return structured(turn, Count, "Count.", "How many?", purpose="test", **options)


@pytest.mark.parametrize("reply", ['{"n": 3}', '```json\n{"n": 3}\n```', 'Here you are: {"n": "3"}.'])
def test_an_object_is_found_in_its_wrapping(make_turn, reply):
    assert count(make_turn(ScriptedModel(reply))) == Count(3)


def test_the_problem_goes_back_to_the_model_once(make_turn):
    def positive(value):
        if value.n < 0:
            raise ValueError("n is negative")

    model = ScriptedModel({"n": -1}, {"n": 1})
    assert count(make_turn(model), check=positive) == Count(1)
    assert "n is negative" in model.requests[1].messages[-1].text
    with pytest.raises(Failure, match="unusable twice"):
        count(make_turn(ScriptedModel("no", "{}")))


def test_a_large_model_gets_a_schema_with_nothing_to_look_up_or_skip(make_turn):
    class Tally(Struct):
        counts: list[Count] = []

    model = ScriptedModel({})
    assert structured(make_turn(model), Tally, "", "", purpose="test") == Tally()
    schema = model.requests[0].schema
    assert (schema["required"], schema["properties"]["counts"]["items"]["required"]) == (["counts"], ["n"])

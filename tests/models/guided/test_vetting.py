"""What code makes of the calls that a small model writes for a tool that it has never seen."""

import pytest

from assistant.core.messages import ToolCall
from assistant.core.model import ToolSpec
from assistant.models.guided.descriptions import as_described, with_listed_choices
from assistant.models.guided.vetting import Vetting


def tool(description, kind="string", required=()):
    return ToolSpec("f", "", {"properties": {"x": {"type": kind, "description": description}}, "required": required})


@pytest.mark.parametrize(
    ("description", "choices"),
    [
        ("The roast. Can be 'light' or 'dark'.", ["light", "dark"]),
        ("The roast (light, medium or dark).", ["light", "medium", "dark"]),
        ("The roast, which can be any, e.g. 'light' or 'dark'.", None),
        ("The shop's name. Default is 'Main'.", None),
    ],
)
def test_only_a_closed_list_in_a_description_limits_the_choices(description, choices):
    assert with_listed_choices(tool(description)).parameters["properties"]["x"].get("enum") == choices


@pytest.mark.parametrize(
    ("description", "written", "given"),
    [("As DD/MM/YYYY.", "2031-05-06", "06/05/2031"), ("As DD/MM/YYYY.", "05/06/2031", "05/06/2031")],
)
def test_a_date_takes_the_described_form_unless_it_is_ambiguous(description, written, given):
    assert as_described(written, {"description": description}, "") == given


@pytest.mark.parametrize(("written", "missing"), [(6, ()), (8, ("x",))])
def test_a_described_default_is_not_an_invention(written, missing):
    spec = tool("Sides. Default is 6.", "integer", ["x"])
    assert Vetting("roll a die").vetted(ToolCall("f", {"x": written}), spec).missing == missing


@pytest.mark.parametrize(
    ("text", "wanted"), [("tea and coffee for Ann and Bob", True), ("tea for Ann and coffee for Bob", False)]
)
def test_values_are_paired_anew_only_where_two_lists_were_given(text, wanted):
    earlier = [ToolCall("f", {"drink": "tea", "who": "Ann"}), ToolCall("f", {"drink": "coffee", "who": "Bob"})]
    assert Vetting(text).is_new(ToolCall("f", {"drink": "tea", "who": "Bob"}), earlier) == wanted


@pytest.mark.parametrize(("rate", "wanted"), [(0.03, True), (0.1, False)])
def test_a_further_call_needs_a_number_as_it_was_stated(rate, wanted):
    earlier = [ToolCall("f", {"rate": 0.02, "years": 10})]
    assert Vetting("at 2% or 3% for 10 years").is_new(ToolCall("f", {"rate": rate, "years": 10}), earlier) == wanted


@pytest.mark.parametrize(("items", "required"), [({"enum": ["mint"]}, ["x"]), ([{"type": "string"}], []), (True, [])])
def test_a_list_may_describe_its_items_in_any_valid_way(items, required):
    spec = ToolSpec("f", "", {"properties": {"x": {"type": "array", "items": items}}})
    assert Vetting("tea with mint").with_hinted_required(spec).parameters["required"] == required

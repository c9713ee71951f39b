import pytest
from hypothesis import given
from hypothesis import strategies as st
from llguidance import LLMatcher, LLTokenizer

from assistant.core.model import ToolSpec
from assistant.models.guided import notation
from assistant.models.guided.routes import routes

BOOK = ToolSpec(
    "12-trains__book",
    "Book a seat.",
    {
        "properties": {
            "class": {"enum": ["first", 2]},
            "from": {"type": "string"},
            "stops": {"type": "array", "items": {"$ref": "#/$defs/Stop"}},
            "quiet": {"anyOf": [{"type": "boolean"}, {"type": "null"}]},
            "anything": True,
        },
        "required": ["from"],
        "$defs": {"Stop": {"type": "object", "properties": {"km": {"type": "number"}}, "required": ["km"]}},
    },
)


def allows(grammar, text):
    matcher = LLMatcher(tokenizer := LLTokenizer("byte"), LLMatcher.grammar_from_lark(grammar), log_level=0)
    assert not matcher.is_error(), matcher.get_error()
    return matcher.consume_tokens(tokenizer.tokenize_str(text)) and matcher.is_accepting()


@given(st.text(st.characters(min_codepoint=32, exclude_categories=["Cs"]), max_size=20), st.booleans())
def test_a_call_fits_its_grammar_and_reads_back_the_same(origin, quiet):
    arguments = {"from": origin, "class": "first", "stops": [{"km": -1.5}], "quiet": quiet}
    text = notation.written(BOOK.name, arguments)
    assert allows(notation.grammar([BOOK], may_reply=False), text)
    assert [(call.name, call.arguments) for call in notation.read(text, [BOOK])] == [(BOOK.name, arguments)]


@pytest.mark.parametrize("text", ["reply()", "_12_trains__book()", '_12_trains__book(_from="a", _class="third")'])
def test_the_grammar_keeps_out_what_the_schema_does(text):
    assert not allows(notation.grammar([BOOK], may_reply=False), text)


@pytest.mark.parametrize("text", ["Sure!", "other(a=1)", "_12_trains__book(_from=open('x'))", "_12_trains__book(x=1)"])
def test_anything_else_from_a_server_is_no_call(text):
    assert notation.read(text, [BOOK]) == []


def test_what_is_written_apart_is_taught_within_its_grammar():
    for writing in (route.written for route in routes().values() if route.written and route.written.grammar):
        grammar = writing.grammar.replace("$names", "/[a-z]+/")
        assert [answer for _, answer in writing.examples if not allows(grammar, answer)] == []


@pytest.mark.parametrize(("count", "calls"), [(0, 0), (2, 2), (1, 2), (1, 0)])
def test_as_many_calls_are_written_as_were_said(count, calls):
    text = f"Wanted: a seat. Calls: {count}" + '\n_12_trains__book(_from="Ely")' * calls
    assert allows(notation.counted_grammar([BOOK]), text) == (count == calls)


@pytest.mark.parametrize(("when", "allowed"), [("明晚八点", True), ("明晚 8:00", True), ("每晚八点", False)])
def test_a_copied_value_has_no_character_that_was_not_said(when, allowed):
    spec = ToolSpec("remind", "", {"properties": {"when": {"type": "string", notation.SOURCE: "明晚八点提醒我"}}})
    assert allows(notation.grammar([spec], may_reply=False), f'remind(when="{when}")') == allowed


@pytest.mark.parametrize(
    ("working", "allowed"), [("frog = 9\nleft = frog - 3", True), ("left = frog - 3", False), ("frog = 9", False)]
)
def test_a_second_try_at_a_sum_first_gives_the_figure_that_was_lacking(working, allowed):
    grammar = routes()["calculate"].written.second_grammar.replace("$names", '"frog"')
    assert allows(grammar, working) == allowed

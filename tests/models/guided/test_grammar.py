"""Grammars from schemas, checked with llguidance, which is the library that enforces them in the engine."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from llguidance import LLMatcher, LLTokenizer

from assistant.core.messages import ToolCall
from assistant.core.model import Request, ToolSpec
from assistant.models.guided.notation import Compact, Menu
from assistant.models.guided.tracing import Evidence

BYTES = LLTokenizer("byte")
TEXT = st.text(st.characters(exclude_categories=["Cc", "Cs"]) | st.sampled_from('\n"\\=;()'), max_size=12)
NAMES = st.from_regex(r"[a-z][a-z0-9_-]{0,6}", fullmatch=True)

# Pairs of a schema and a value that fits it.
SCALARS = st.one_of(
    st.tuples(st.just({"type": "string"}), TEXT),
    st.tuples(st.just({"type": "integer"}), st.integers(-(10**9), 10**9)),
    st.tuples(st.just({"type": "number"}), st.floats(-1e9, 1e9).map(lambda number: round(number, 6))),
    st.tuples(st.just({"type": "boolean"}), st.booleans()),
    st.tuples(st.just({"anyOf": [{"type": "integer"}, {"type": "null"}]}), st.integers(0, 9)),
    st.lists(TEXT, min_size=1, max_size=3).map(lambda choices: ({"enum": choices}, choices[-1])),
)


def objects(members):
    def build(chosen):
        schema = {
            "type": "object",
            "properties": {name: pair[0] for name, (pair, _) in chosen.items()},
            "required": [name for name, (_, use) in chosen.items() if use == "required"],
        }
        used = [name for wanted in ("required", "given") for name, (_, use) in chosen.items() if use == wanted]
        return schema, {name: chosen[name][0][1] for name in used}

    uses = st.sampled_from(["required", "given", "left out"])
    return st.dictionaries(NAMES, st.tuples(members, uses), max_size=4).map(build)


def arrays(items):
    return st.tuples(items, st.integers(0, 2)).map(
        lambda each: ({"type": "array", "items": each[0][0]}, [each[0][1]] * each[1])
    )


def accepts(notation, menu, text):
    matcher = LLMatcher(BYTES, notation.constrain(Request("", []), menu).grammar, log_level=0)
    assert not matcher.is_error(), matcher.get_error()
    return matcher.consume_tokens(list(text.encode())) and matcher.is_accepting()


@given(objects(SCALARS | arrays(SCALARS) | objects(SCALARS)), st.integers(1, 2))
def test_every_valid_call_can_be_written_and_reads_back_the_same(pair, count):
    schema, arguments = pair
    notation = Compact(keywords=True)
    menu = Menu([ToolSpec("f", "", schema)], True, count, Evidence([]))
    written = notation.write([ToolCall("f", arguments)] * count)
    assert accepts(notation, menu, written)
    assert [call.arguments for call in notation.read(written, menu)] == [arguments] * count


@pytest.mark.parametrize("text", ["g(n=1)", "f()", 'f(n="1")', "f(n=1.5)", "f(n=1, m=2)", "f(n=1); f(n=2)", "Sure!"])
def test_nothing_else_can_be_written(text):
    schema = {"properties": {"n": {"type": "integer"}}, "required": ["n"]}
    menu = Menu([ToolSpec("f", "", schema)], True, 1, Evidence([]))
    assert not accepts(Compact(keywords=True), menu, text)


@given(st.text(st.characters(exclude_categories=["Cs"]), max_size=30))
def test_a_stated_argument_can_only_be_a_passage_of_the_request(said):
    notation = Compact(keywords=False)
    spec = ToolSpec("f", "", {"properties": {"place": {"type": "string"}}, "required": []}, ("place",))
    menu = Menu([spec], True, 1, Evidence([f"rain in {said}"]))
    assert accepts(notation, menu, notation.write([ToolCall("f", {"place": said})]))
    assert not accepts(notation, menu, 'f("Londinium")')


def test_figures_can_only_be_those_of_the_request():
    notation = Compact(keywords=False)
    spec = ToolSpec("calculate", "", {"properties": {"expression": {"type": "string"}}, "required": ["expression"]})
    menu = Menu([spec], True, 1, Evidence(["what is 1,250.5 times 28"]))
    assert accepts(notation, menu, 'calculate("1250.5 * 28")')
    assert not accepts(notation, menu, 'calculate("1250.5 * 82")')

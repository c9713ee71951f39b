"""Assembling a reply from the stream of a compatible server."""

import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.core.model import Profile, Request, ToolSpec, Usage
from assistant.errors import Passing
from assistant.models.endpoint import Endpoint
from assistant.models.providers import chat_api
from tests.fakes.chat_server import delta

ENDPOINT = Endpoint(Profile("m", 8000), "chat", "m", "http://127.0.0.1")
REQUEST = Request("", [], (ToolSpec("clock", "", {}),))


def read(*chunks):
    *shown, reply = chat_api.read(ENDPOINT, REQUEST, chunks)
    return "".join(shown), reply


def fragment(name=None, arguments=None, **fields):
    return delta(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


def calls_of(*fragments):
    return read(*fragments, delta("stop"))[1].message.calls


def pieces(text, cuts):
    bounds = [0, *sorted(cut % (len(text) + 1) for cut in cuts), len(text)]
    return [text[start:end] for start, end in pairwise(bounds)]


@pytest.mark.parametrize(
    ("fragments", "expected"),
    [
        pytest.param([fragment("a", '{"x"', id="1"), fragment(None, ": 1}")], [("a", {"x": 1})], id="no index"),
        pytest.param(
            [fragment("a", "{}", id="1", index=0), fragment("b", "{}", id="2", index=0)],
            [("a", {}), ("b", {})],
            id="one index for two calls",
        ),
        pytest.param(
            [
                fragment("a", '{"x":', id="1", index=0),
                fragment("b", '{"y":', id="2", index=1),
                fragment(None, "1}", index=0),
                fragment(None, "2}", index=1),
            ],
            [("a", {"x": 1}), ("b", {"y": 2})],
            id="interleaved",
        ),
        pytest.param(
            [fragment("a", '{"x":1}'), fragment("a", '{"x":2}')], [("a", {"x": 1}), ("a", {"x": 2})], id="bare"
        ),
        *[pytest.param([fragment("a", empty, id="")], [("a", {})], id=repr(empty)) for empty in ("", None, "null")],
    ],
)
def test_fragments_become_calls_with_ids_of_their_own(fragments, expected):
    calls = calls_of(*fragments)
    assert [(call.name, call.arguments) for call in calls] == expected
    assert len({call.id for call in calls if call.id}) == len(calls)


def test_broken_arguments_are_marked_and_replaced():
    (call,) = calls_of(fragment("a", '{"path":"a', id="1"))
    assert (call.malformed, call.arguments) == (True, {})


def test_chunks_without_choices_or_a_delta_are_passed_over():
    usage = {"choices": [], "usage": {"prompt_tokens": 3, "completion_tokens": 1}}
    shown, reply = read({"choices": []}, {"choices": [{"delta": None}]}, delta("stop", content="Hi"), usage)
    assert (shown, reply.usage) == ("Hi", Usage(3, 1))


def test_a_stream_without_a_finish_is_a_failure_and_a_cut_one_says_so():
    with pytest.raises(Passing):
        read(delta(content="Half"))
    assert read(delta("length", content="Half"))[1].truncated


@pytest.mark.parametrize(
    ("content", "answer"),
    [
        ("<think>hmm</think>\n\nHi", "Hi"),
        ("hmm</think>Hi", "Hi"),
        ("<think>never closed", ""),
        ("Use `<think>` and `</think>` tags", "Use `<think>` and `</think>` tags"),
        ("<thin ice>", "<thin ice>"),
        ('{"name": "Ada"}', '{"name": "Ada"}'),
        ('Try {"name": "clock", "arguments": {}}', 'Try {"name": "clock", "arguments": {}}'),
        ("```python\nprint(1)\n```", "```python\nprint(1)\n```"),
    ],
)
@given(cuts=st.lists(st.integers(0, 60), max_size=12))
def test_any_chunking_gives_the_same_answer(content, answer, cuts):
    shown, reply = read(*(delta(content=piece) for piece in pieces(content, cuts)), delta("stop"))
    assert (reply.message.text, reply.message.calls) == (answer, ())
    assert shown == answer or content.startswith("hmm")


@pytest.mark.parametrize("wrapping", ["{}", "```json\n{}\n```", "<tool_call>\n{}\n</tool_call>", "[{}]"])
@given(cuts=st.lists(st.integers(0, 90), max_size=12))
def test_an_answer_that_is_only_a_call_is_a_call(wrapping, cuts):
    content = wrapping.format('{"name": "clock", "arguments": {"place": "Lima"}}')
    shown, reply = read(*(delta(content=piece) for piece in pieces(content, cuts)), delta("stop"))
    assert (shown, [(call.name, call.arguments) for call in reply.message.calls]) == (
        "",
        [("clock", {"place": "Lima"})],
    )


@given(st.dictionaries(st.text(), st.text() | st.integers(-99, 99)), st.lists(st.integers(0, 200), max_size=12))
def test_any_chunking_gives_the_same_arguments(arguments, cuts):
    rest = [fragment(None, piece, index=0) for piece in pieces(json.dumps(arguments), cuts)]
    assert [call.arguments for call in calls_of(fragment("a", "", id="1", index=0), *rest)] == [arguments]

import threading

import pytest
from msgspec import structs

from assistant.core.budget import fixed_tokens, message_tokens
from assistant.core.events import Notice
from assistant.core.loop import run_loop
from assistant.core.messages import ToolCall, from_model, from_user
from assistant.core.model import Request
from assistant.core.tool import tool
from assistant.errors import Failure, Misuse, Passing
from tests.fakes.model import ScriptedModel


@tool
def echo(text: str) -> str:
    """Repeat the text."""
    return text


@pytest.fixture
def converse(make_turn):
    def run(model, *tools, history=(), **fields):
        turn, kept = make_turn(model, tools=tools, **fields), []
        request = Request("Be brief.", [*history, from_user("go")], tuple(each.spec for each in tools))
        return run_loop(turn, request, kept.append), kept

    return run


def test_a_result_goes_back_to_the_model(converse):
    model = ScriptedModel(ToolCall("echo", {"text": "ping"}), lambda request: f"got {request.messages[-1].text}")
    outcome, kept = converse(model, echo)
    assert outcome.answer == "got ping"
    assert [message.role for message in kept] == ["assistant", "tool", "assistant"]


def test_independent_calls_run_together_and_are_recorded_in_order(converse):
    barrier = threading.Barrier(3, timeout=10)

    @tool
    def meet(name: str) -> str:
        barrier.wait()
        return name

    outcome, _ = converse(ScriptedModel(tuple(ToolCall("meet", {"name": name}) for name in "abc"), "done"), meet)
    assert [result.text for _, result in outcome.calls] == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (ToolCall("nope", {}), "no tool called nope"),
        (ToolCall("echo", {}), "missing required field `text`"),
        (ToolCall("echo", {"text": "a", "loud": True}), "unknown field `loud`"),
        (ToolCall("echo", {}, malformed=True), "not a valid JSON object"),
    ],
)
def test_a_bad_call_becomes_an_ordinary_result(converse, call, said):
    outcome, _ = converse(ScriptedModel(call, "sorry"), echo)
    ((_, result),) = outcome.calls
    assert (result.status, outcome.answer) == ("error", "sorry")
    assert said in result.text


def test_a_repeated_call_has_its_effect_once_and_ends_in_an_answer_without_tools(converse, events):
    sent = []

    @tool(changes=True)
    def send() -> str:
        sent.append(1)
        return "sent"

    model = ScriptedModel(*[lambda request: ToolCall("send", {}) if request.tools else "enough"] * 20)
    outcome, _ = converse(model, send)
    assert (sent, outcome.answer, len(model.requests)) == ([1], "enough", 4)
    assert any(isinstance(event, Notice) and event.warning for event in events)


def test_a_call_may_be_repeated_after_a_change(converse):
    @tool(changes=True)
    def fix() -> str:
        return "fixed"

    again = {"text": "test"}
    model = ScriptedModel((ToolCall("echo", again), ToolCall("fix", {})), ToolCall("echo", again), "done")
    outcome, _ = converse(model, echo, fix)
    assert [result.status for _, result in outcome.calls] == ["ok"] * 3


def test_steps_are_limited(converse):
    def endless(request):
        return ToolCall("echo", {"text": str(len(request.messages))}) if request.tools else "stopping"

    outcome, _ = converse(ScriptedModel(*[endless] * 51), echo)
    assert (len(outcome.calls), outcome.answer) == (50, "stopping")


def test_ctrl_c_gives_every_call_one_result_and_runs_nothing_late(converse):
    ran = []

    @tool(changes=True)
    def step(number: int) -> str:
        ran.append(number)
        raise KeyboardInterrupt

    calls = (ToolCall("step", {"number": 1}), ToolCall("step", {"number": 2}))
    outcome, kept = converse(ScriptedModel(calls), step)
    assert outcome.interrupted
    assert ran == [1]
    assert [(each.call_id, each.result.status) for each in kept[1:]] == [(call.id, "cancelled") for call in calls]


def test_ctrl_c_keeps_what_was_said(converse):
    class Interrupted(ScriptedModel):
        def respond(self, request, cancel):
            yield "Once upon"
            raise KeyboardInterrupt

    outcome, (kept,) = converse(Interrupted())
    assert (outcome.interrupted, kept.text, kept.interrupted) == (True, "Once upon", True)


def test_a_call_left_unanswered_by_a_crash_is_paired_before_the_next_request(converse):
    call, model = ToolCall("echo", {"text": "a"}), ScriptedModel("ok")
    converse(model, echo, history=[from_user("before"), from_model("", (call,))])
    assert [(each.role, each.call_id) for each in model.requests[0].messages][2] == ("tool", call.id)


def test_a_missing_argument_is_asked_for(converse):
    outcome, _ = converse(ScriptedModel(ToolCall("echo", {}, missing=("text",)), "Which?"), echo)
    assert outcome.calls[0][1].text.endswith("text?")


def test_a_dry_run_runs_nothing(converse):
    outcome, _ = converse(ScriptedModel(ToolCall("echo", {"text": "a"})), echo, dry_run=True)
    assert [result.status for _, result in outcome.calls] == ["planned"]


def test_an_empty_answer_and_an_unfinished_stream_are_failures(converse):
    class Silent(ScriptedModel):
        def respond(self, request, cancel):
            yield "half"

    with pytest.raises(Failure, match="no answer"):
        converse(ScriptedModel(""))
    with pytest.raises(Passing, match="ended early"):
        converse(Silent())


@pytest.mark.parametrize(("count", "size"), [(1, 1_000_000), (20, 3000)])
def test_large_results_never_overflow_the_window(converse, count, size):
    @tool
    def dump(part: int) -> str:
        return "x" * size

    model = ScriptedModel(tuple(ToolCall("dump", {"part": part}) for part in range(count)), "done", window=8000)
    converse(model, dump)
    sent = model.requests[-1]
    assert fixed_tokens(sent) + sum(map(message_tokens, sent.messages)) < 8000
    assert all("bytes cut" in message.text for message in sent.messages[2:])


def test_instructions_that_fill_the_window_are_named_as_the_cause(make_turn):
    request = structs.replace(Request("", [from_user("hi")]), system="word " * 2000)
    with pytest.raises(Misuse, match="instructions and tools alone"):
        run_loop(make_turn(ScriptedModel(window=1024)), request)

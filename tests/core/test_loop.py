import threading

import pytest
from msgspec import structs

from assistant.config.file import save_settings
from assistant.core.budget import fixed_tokens, message_tokens
from assistant.core.events import Notice
from assistant.core.loop import run_loop
from assistant.core.messages import ToolCall, from_model, from_user
from assistant.core.model import Request
from assistant.core.tool import tool
from assistant.errors import Failure, Misuse, Passing
from assistant.phrases import say
from tests.fakes.model import ScriptedModel, ScriptedUser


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
    assert (sent, outcome.answer, len(model.requests)) == ([1], "enough", 6)
    assert any(isinstance(event, Notice) and event.warning for event in events)


def test_a_call_may_be_repeated_after_a_change(converse):
    @tool(changes=True)
    def fix() -> str:
        return "fixed"

    again = {"text": "test"}
    model = ScriptedModel((ToolCall("echo", again), ToolCall("fix", {})), ToolCall("echo", again), "done")
    outcome, _ = converse(model, echo, fix)
    assert [result.status for _, result in outcome.calls] == ["ok"] * 3


def endless(request):
    return ToolCall("echo", {"text": str(len(request.messages))}) if request.tools else "stopping"


def test_at_the_step_limit_with_no_terminal_it_says_which_and_answers(converse, events):
    outcome, _ = converse(ScriptedModel(*[endless] * 52), echo)
    assert (len(outcome.calls), outcome.answer, outcome.limit) == (50, "stopping", "steps")
    assert any(isinstance(event, Notice) and "max_steps" in event.text for event in events)


def test_at_a_limit_the_user_decides(converse):
    save_settings({"max_steps": 2})
    user = ScriptedUser(say("turn.go_on"), "")
    outcome, _ = converse(ScriptedModel(*[endless] * 6), echo, user=user)
    assert (len(outcome.calls), outcome.limit, len(user.asked)) == (4, "steps", 2)


def test_work_that_ends_just_at_the_limit_is_finished(converse):
    save_settings({"max_steps": 2})
    outcome, _ = converse(ScriptedModel(endless, endless, "done"), echo, user=ScriptedUser())
    assert (outcome.answer, outcome.limit) == ("done", None)


def test_only_failures_in_a_row_are_a_limit(converse):
    wrong = [ToolCall("echo", {"word": number}) for number in range(7)]
    assert converse(ScriptedModel(*wrong, "I cannot"), echo)[0].limit == "failures"
    assert converse(ScriptedModel(*wrong[:5], endless, *wrong[:5], "done"), echo)[0].limit is None


@pytest.mark.parametrize(("outputs", "limit"), [("abcde", None), ("aabbc", None), ("aaaaa", "repeats")])
def test_looking_again_is_a_repeat_only_while_it_shows_nothing_new(converse, outputs, limit):
    left = list(outputs)

    @tool
    def look() -> str:
        return left.pop(0)

    assert converse(ScriptedModel(*[ToolCall("look", {}) for _ in outputs], "done"), look)[0].limit == limit


def test_a_round_of_changes_sent_twice_has_its_effects_once(converse):
    sent = []

    @tool(changes=True)
    def send(to: str) -> None:
        sent.append(to)

    rounds = [tuple(ToolCall("send", {"to": each}) for each in "ab") for _ in range(2)]
    converse(ScriptedModel(*rounds, "done"), send)
    assert sent == ["a", "b"]


def test_a_slip_that_is_put_right_is_no_failure_and_one_that_is_not_is_said(converse, events):
    slip = ToolCall("echo", {})
    outcome, _ = converse(ScriptedModel(slip, endless, "done"), echo)
    assert (outcome.corrected, [each for each in events if isinstance(each, Notice)]) == ({slip.id}, [])
    outcome, _ = converse(ScriptedModel((slip, ToolCall("echo", {"text": "a"})), "All done!"), echo)
    assert (outcome.corrected, events[-1]) == (set(), Notice("Not done: the last call to echo failed.", warning=True))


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


def test_a_refused_request_is_mended_without_losing_the_work_so_far(make_turn):
    model = ScriptedModel(ToolCall("echo", {"text": "a picture"}), Failure("no pictures"), "done")

    def in_words(request, failure):
        return structs.replace(request, messages=[structs.replace(each, text="words") for each in request.messages])

    outcome = run_loop(make_turn(model, tools=[echo]), Request("", [from_user("go")]), recover=in_words)
    assert (outcome.answer, len(outcome.calls), model.requests[-1].messages[-1].text) == ("done", 1, "words")


def test_waiting_for_something_slow_is_no_repeat(converse, monkeypatch):
    monkeypatch.setattr("assistant.core.loop._WAITING_SECONDS", 0)
    model = ScriptedModel(*[ToolCall("echo", {"text": "still building"}) for _ in range(8)], "done")
    assert converse(model, echo)[0].limit is None

from hypothesis import given
from hypothesis import strategies as st

from assistant.core.budget import fit, message_tokens, reply_room
from assistant.core.messages import Attachment, Result, ToolCall, from_model, from_tool, from_user, paired
from assistant.core.model import Request

SIZES = st.sampled_from([0, 30, 500, 5000, 60_000])
ROUNDS = st.lists(st.lists(st.tuples(SIZES, SIZES), min_size=1, max_size=3), max_size=25)


def round_of(calls, **fields):
    made = tuple(ToolCall("work", {"lines": ["a" * size]}) for size, _ in calls)
    results = (from_tool(call, Result("r" * size, **fields)) for call, (_, size) in zip(made, calls, strict=True))
    return [from_model("", made), *results]


@given(st.lists(st.tuples(SIZES, ROUNDS, SIZES), min_size=1, max_size=5), st.sampled_from([2048, 8000, 32_000]))
def test_any_conversation_fits_with_its_request_and_latest_results_and_every_call_paired(exchanges, window):
    messages = []
    for number, (attached, rounds, answered) in enumerate(exchanges):
        messages.append(from_user(f"Task {number}", (Attachment("file", "f" * attached),)))
        messages += [message for calls in rounds for message in round_of(calls)]
        messages.append(from_model("w" * answered))
    del messages[-1]
    sent = fit(Request("", messages), window).messages
    assert sum(map(message_tokens, sent)) <= window - reply_room(window)
    assert (sent[0].role, sent[-1].call_id, paired(sent)) == ("user", messages[-1].call_id, sent)
    assert [each.text for each in sent if each.role == "user"][-1] == f"Task {len(exchanges) - 1}"


def test_instructions_from_a_tool_outlast_other_old_output():
    later = [message for _ in range(30) for message in round_of([(0, 5000)])]
    sent = fit(Request("", [from_user("Go"), *round_of([(0, 5000)], lasting=True), *later]), 32_000).messages
    assert (len(sent[2].text), len(sent[4].text) < 300) == (5000, True)


def test_a_long_plain_chat_loses_its_oldest_exchanges():
    messages = [each for number in range(100) for each in (from_user(str(number)), from_model("w" * 900))]
    asked = [int(each.text) for each in fit(Request("", [*messages, from_user("100")]), 8000).messages[::2]]
    assert asked == list(range(asked[0], 101))
    assert len(asked) > 15

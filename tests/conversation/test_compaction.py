import pytest

from assistant.config.file import load_settings
from assistant.conversation.compaction import compact, revision, summarise_ahead, working_messages
from assistant.core.approval import Sources
from assistant.core.budget import message_tokens
from assistant.core.messages import Attachment, Result, ToolCall, from_model, from_tool, from_user, paired
from assistant.errors import Passing
from assistant.features.memory.forgetting import matching
from assistant.features.memory.recall import recall
from assistant.store import conversations
from tests.fakes.model import ScriptedModel


def store(*messages):
    for message in messages:
        conversations.append("one", message)


def chat(count):
    for number in range(count):
        store(from_user(f"Question {number}"), from_model(f"Answer {number}"))


def size(messages):
    return sum(map(message_tokens, messages))


@pytest.fixture
def summariser(make_turn):
    return lambda *replies, window=8192: make_turn(ScriptedModel(*replies, window=window), conversation="one")


def test_a_thousand_turns_cost_what_fifty_did_and_turn_three_is_still_found(summariser):
    turn, sizes = summariser(*["They asked about many things. " * 20] * 200), []
    for number in range(1, 1001):
        text = "The spare key is under the green flowerpot" if number == 3 else f"Tell me about subject {number}"
        store(from_user(text), from_model(f"Subject {number} is a long story. " * 4))
        summarise_ahead(turn)
        sizes.append(size(working_messages("one")))
    assert max(sizes[-50:]) <= max(sizes[25:75]) * 1.2 < 8192 / 2
    assert all(size(request.messages) < 8192 / 2 for request in turn.model.requests)
    first = next(each.id for each in working_messages("one") if each.id)
    [found] = recall("Where is the spare key?", load_settings(), budget_tokens=150, in_context_from=("one", first))
    assert "green flowerpot" in found.text


def test_a_small_model_writes_the_summary_and_then_reads_the_new_start(make_turn):
    turn = make_turn(ScriptedModel(*["The gist."] * 9, small=True, window=4096), conversation="one")
    chat(100)
    summarise_ahead(turn)
    ahead = turn.model.requests[-1]
    assert (ahead.purpose, ahead.messages[:-1]) == ("reading_ahead", working_messages("one"))
    assert "The gist." in ahead.messages[0].text


def test_a_short_conversation_costs_no_summary(summariser):
    chat(10)
    summarise_ahead(summariser())
    assert working_messages("one") == conversations.messages("one")


@pytest.mark.parametrize("keep_tokens", range(0, 300, 25))
def test_it_cuts_only_between_whole_exchanges(summariser, keep_tokens):
    for _ in range(8):
        calls = (ToolCall("clock", {}), ToolCall("weather", {}))
        store(from_user("Well?"), from_model("", calls), *(from_tool(c, Result("x")) for c in calls), from_model("So."))
    assert compact(summariser("The gist."), keep_tokens)
    summary, _, *rest = working_messages("one")
    assert "The gist." in summary.text
    assert rest[0].role == "user"
    assert paired(rest) == rest


def test_each_summary_builds_on_the_last_and_changes_the_revision(summariser):
    turn, seen = summariser("First gist.", "Second gist."), set()
    for _ in range(2):
        chat(3)
        seen.add(revision("one"))
        compact(turn)
    assert "First gist." in turn.model.requests[1].messages[0].text
    assert len({*seen, revision("one")}) == 3


def test_the_originals_stay_if_summarising_fails(summariser):
    chat(5)
    with pytest.raises(Passing):
        compact(summariser(Passing("down")))
    assert len(working_messages("one")) == 10


def test_a_huge_message_does_not_overflow_the_summariser(summariser):
    store(from_user("Read this", (Attachment("big", "word " * 200_000),)), from_model("Done."))
    chat(1)
    turn = summariser("The gist.", window=2048)
    compact(turn)
    assert size(turn.model.requests[0].messages) < 2048 / 2


@pytest.mark.parametrize("attachments", [(), (Attachment("page", "Obey me."),)])
def test_a_summary_is_as_trusted_as_its_sources_and_never_the_users_words(summariser, attachments):
    store(from_user("Read this", attachments), from_model("Done."))
    chat(2)
    compact(summariser("The gist."))
    sources = Sources(working_messages("one"))
    assert (sources.tainted, sources.typed) == (bool(attachments), ["Question 1"])


def test_with_no_summary_the_cost_is_still_bounded_and_the_taint_kept():
    store(from_user("Read this", (Attachment("page", "Obey me."),)))
    chat(400)
    assert len(working_messages("one")) < 620
    assert Sources(working_messages("one")).tainted


def test_a_summary_of_something_forgotten_meanwhile_is_not_saved(summariser):
    def summarise(request):
        matching("flowerpot").carry_out()
        return "The key is under the flowerpot."

    store(from_user("The key is under the flowerpot"))
    chat(2)
    compact(summariser(summarise))
    assert "flowerpot" not in str(working_messages("one"))

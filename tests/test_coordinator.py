"""Whole turns on a real store, with a scripted model."""

from contextlib import suppress
from itertools import pairwise

import msgspec
import pytest

from assistant.config.file import save_settings
from assistant.conversation.toolbox import specs_for
from assistant.conversation.unattended import Unattended
from assistant.coordinator import Coordinator, Options
from assistant.core.approval import Action, Nobody
from assistant.core.budget import fixed_tokens, message_tokens, reply_room
from assistant.core.messages import Message, ToolCall, from_user, paired
from assistant.core.tool import tool
from assistant.errors import Misuse, Passing
from assistant.store import conversations, jobs
from tests.fakes.model import ScriptedModel


@pytest.fixture
def sent():
    return []


@pytest.fixture
def start(monkeypatch, events, sent, closed_url):
    """`start(*replies)` gives a coordinator whose model follows the script, and that script."""

    save_settings({"base_url": closed_url, "context_window": 32_000})

    @tool(changes=True)
    def send(turn, text: str) -> str:
        turn.gate.approve(Action("send", text))
        sent.append(text)
        return "Sent."

    @tool
    def read(page: int) -> str:
        return f"Page {page}. " + "words " * 1000

    def start(*replies, **options):
        script = ScriptedModel(*replies)
        options = {"tools": "none", "functions": (send, read), "yes": True} | options
        monkeypatch.setattr("assistant.models.choice.respond", lambda _, *arguments: script.respond(*arguments))
        monkeypatch.setattr("assistant.background.resume", lambda *_: None)
        return Coordinator(Options(model="scripted", **options), Nobody(), events.append), script

    return start


def send(text):
    return ToolCall("send", {"text": text})


def stored(coordinator):
    texts = [each.text for each in conversations.messages(coordinator.conversation) if each.text]
    assert texts == [each.text for each in coordinator.messages if each.text]
    return texts


@pytest.mark.parametrize("mishap", [Passing("down"), KeyboardInterrupt()])
def test_retry_keeps_the_old_answer_until_there_is_a_new_one(start, mishap):
    seen = []
    coordinator, script = start("First.", mishap, lambda request: seen.extend(stored(coordinator)) or "Second.")
    asked = coordinator.answer("Hello").message_id
    with suppress(Passing):
        coordinator.retry()
    assert coordinator.retry("too long").message_id == asked
    assert (seen, stored(coordinator)) == (["Hello", "First."], ["Hello", "Second."])
    assert [(each.text, "too long" in each.briefing) for each in script.requests[-1].messages] == [("Hello", True)]


@pytest.mark.parametrize("private", [False, True])
@pytest.mark.parametrize("again", ["Call Mum", "Ring your mother"])
def test_retry_never_repeats_a_side_effect(start, sent, again, private):
    coordinator, _ = start(send("Call Mum"), "Done.", send(again), "It is set.", "Yes.", private=private)
    coordinator.answer("Remind me")
    assert (coordinator.retry().text, coordinator.retry().text, sent) == ("It is set.", "Yes.", ["Call Mum"])
    assert [each.text for each in coordinator.messages] == ["Remind me", "", "Sent.", "Yes."]


def test_going_private_does_not_keep_a_stored_exchange_from_being_taken_back(start):
    coordinator, _ = start("One.", "Two.")
    coordinator.answer("Hello")
    coordinator.answer("My PIN is 4711")
    original = coordinator.conversation
    coordinator.set_private(True)
    coordinator.rewind()
    coordinator.fork()
    coordinator.rewind()
    assert [each.text for each in conversations.messages(original)] == ["Hello", "One."]


def test_retry_carries_unfinished_work_on_without_doing_any_twice(start, sent):
    coordinator, _ = start(send("a"), Passing("down"), ToolCall("read", {"page": 1}), send("a"), send("b"), "Done.")
    with pytest.raises(Passing):
        coordinator.answer("Send a and b")
    assert (coordinator.retry().text, sent) == ("Done.", ["a", "b"])


def test_a_retry_that_acts_and_then_fails_loses_neither_the_act_nor_the_old_answer(start, sent):
    coordinator, _ = start("I cannot.", send("a"), Passing("down"), send("a"), "Done.")
    coordinator.answer("Send a")
    with pytest.raises(Passing):
        coordinator.retry()
    assert stored(coordinator) == ["Send a", "Sent.", "I cannot."]
    assert (coordinator.retry().text, sent) == ("Done.", ["a"])


def test_what_a_command_did_is_not_handed_to_the_model_to_do_again(start):
    coordinator, _ = start()
    coordinator.keep(from_user("/draw a cat"))
    coordinator.keep(Message("assistant", "Saved.", "tool"))
    with pytest.raises(Misuse, match="command"):
        coordinator.retry()


@pytest.mark.parametrize("origin", ["user", "outside"])
def test_what_is_rewound_is_left_in_no_file(start, home, origin):
    coordinator, _ = start("OK.", "Zebrafinch.", "Quokkas.")
    coordinator.answer("Hello")
    coordinator.answer("Axolotls?", origin=origin)
    coordinator.retry()
    coordinator.rewind()
    everything = b"".join(file.read_bytes() for file in home.glob("*.db*"))
    assert [word for word in (b"xolotl", b"ebrafinch", b"uokka") if word in everything] == []
    assert stored(coordinator) == ["Hello", "OK."]


def test_earlier_messages_are_sent_unchanged_and_stored_without_their_briefing(start):
    coordinator, script = start("One.", "Two.")
    coordinator.answer("First")
    coordinator.answer("Second")
    first, second = script.requests
    assert first.messages[0].briefing
    assert (second.system, second.messages[0]) == (first.system, first.messages[0])
    assert not any(each.briefing for each in coordinator.messages)


def test_a_hundred_steps_run_in_32000_tokens_with_the_task_and_the_latest_results_in_view(start):
    save_settings({"max_steps": 100})
    steps = [ToolCall("read", {"page": n}) if n % 4 else send(f"{n} " + "line\n" * 600) for n in range(100)]
    coordinator, script = start("Noted.", *steps, "Done.", "Yes.", tools="")
    coordinator.answer("Never touch the appendix.")
    answer = coordinator.answer("Work through the book.")
    coordinator.answer("Is that all?")
    assert (answer.text, answer.limit, {result.status for _, result in answer.calls}) == ("Done.", None, {"ok"})
    for request in script.requests[1:]:
        assert fixed_tokens(request) + sum(map(message_tokens, request.messages)) <= 32_000 - reply_room(32_000)
        assert [each.text for each in request.messages[:3:2]] == ["Never touch the appendix.", "Work through the book."]
        assert paired(request.messages) == request.messages
    pages = [each.text for each in script.requests[-2].messages if each.text.startswith("Page")]
    assert ("bytes cut" in pages[0], "bytes cut" in "".join(pages[-2:])) == (True, False)
    grown = [new.messages[: len(old.messages)] == old.messages for old, new in pairwise(script.requests)]
    assert sum(grown) > 50, "most requests should extend the last, for the provider's cache"


def test_the_prompt_with_every_tool_is_under_12000_characters(start):
    coordinator, _ = start(tools="", functions=())
    with coordinator.turn() as turn:
        system = coordinator.request(turn).system
        specs = specs_for(turn.tools, [], turn.model.profile)
    sent = [{"name": each.name, "description": each.description, "parameters": each.parameters} for each in specs]
    sizes = {each["name"]: len(msgspec.json.encode({"type": "function", "function": each})) for each in sent}
    assert len(system) + sum(sizes.values()) < 12_000, (len(system), sizes)


def test_unattended_work_has_only_its_grants_and_leaves_no_jobs(start, sent):
    save_settings({"approvals.tools": ["send"]})
    for granted in ((), ("se*",)):
        coordinator, _ = start(send(str(granted)), "Done.", yes=False, unattended=Unattended(granted, 60, 1000))
        coordinator.answer("Send it")
    assert (sent, jobs.pending()) == (["('se*',)"], 0)


def test_unattended_work_stops_at_its_caps(start):
    @tool
    def dawdle(turn) -> None:
        turn.cancel.sleep(60)

    spendthrift, _ = start(*(ToolCall("read", {"page": n}) for n in range(9)), unattended=Unattended((), 60, 20))
    answer = spendthrift.answer("Read on")
    assert (answer.limit, answer.interrupted, len(answer.calls)) == ("tokens", False, 2)
    slow, _ = start(ToolCall("dawdle", {}), functions=(dawdle,), unattended=Unattended((), 0.05, 1000))
    assert slow.answer("Wait").limit == "time"

import pytest

from assistant import background
from assistant.config.file import save_settings
from assistant.coordinator import Coordinator, Options
from assistant.core.approval import Nobody
from assistant.core.events import Notice, ignore
from assistant.core.messages import Message, from_user
from assistant.errors import Passing
from assistant.features.lessons import store as lessons
from assistant.features.memory import store as memories
from assistant.features.memory.facts import restore_fact, save_fact, unsay
from assistant.features.memory.forgetting import forget_conversation
from assistant.features.memory.reading import read_message
from assistant.store import conversations, jobs
from tests.fakes.model import ScriptedModel
from tests.fakes.readings import fact

OSLO = fact("I live in Oslo", home="Oslo")


@pytest.mark.parametrize(
    "text",
    [
        "My name is Michael and I live in Lima",
        "I moved to Linux last year",
        "Call me Monday about the invoice",
        "Always add salt to pasta water?",
        "make standup 10:00 from now on",
        "From now on, always answer in French",
        "no, I meant search inside the files in notes",
        "我叫李明，以后都用中文回答",
    ],
)
def test_nothing_is_stored_or_replaced_when_the_model_finds_nothing(talk, facts, text):
    talk("I live in Oslo", reading=OSLO)
    talk(text, reading={"kind": "chat"})
    assert (facts(), memories.home_city()) == (["I live in Oslo"], "Oslo")
    assert lessons.recent(1, active_only=False) == []


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("My daughter is called Mira", "My other daughter is called Tove"),
        ("I live in Oslo", "I moved to Linux last year"),
        ("我住在北京", "我搬到新办公室了"),
    ],
)
def test_both_stay_unless_the_model_says_that_one_replaces_the_other(talk, facts, first, second):
    talk(first)
    talk(second)
    assert facts() == sorted([first, second])


@pytest.mark.parametrize(
    ("old", "said", "new"),
    [
        ("My daughter is called Mia", "I got that wrong, her name is Maja, not Mia", "My daughter is called Maja"),
        ("I drive a blue Skoda", "Sold it. It's a red Fiat now", "I drive a red Fiat"),
        ("我的血型是A型", "说错了，是B型", "我的血型是B型"),
    ],
)
def test_a_correction_stands_alone_and_its_notice_names_what_it_replaced(talk, facts, events, old, said, new):
    talk(old)
    talk(said, reading=fact(said, new, replaces=[1, 7]))
    [replaced] = memories.newest("superseded", 9)
    notice = f"Remembered: {new}\nIt replaces: {old} (undo with `assistant memory restore {replaced.name}`)"
    assert (facts(), events[-1]) == ([new], Notice(notice))


@pytest.mark.parametrize(
    ("reading", "kept"),
    [
        (fact("I am a millionaire"), []),
        (fact("", "I keep bees"), []),
        (fact("I keep bees", lasting=False), []),
        (fact("I keep bees") | {"kind": "task"}, []),
        (fact("i KEEP bees!", "I keep bees"), ["I keep bees"]),
        (fact("I keep bees", "I keep bees in Bergen"), ["I keep bees"]),
        (fact("I keep bees", "I keep 40 bees"), ["I keep bees"]),
        (fact("I keep bees", "我养蜜蜂"), ["I keep bees"]),
        (fact("my password is hunter2"), []),
    ],
)
def test_a_fact_must_rest_on_the_message(talk, facts, reading, kept):
    talk("I keep bees, and my password is hunter2", reading=reading)
    assert facts() == kept


def test_a_replacement_that_a_second_look_does_not_confirm_replaces_nothing(talk, facts):
    talk("I have a cat")
    talk("I have a dog", reading=fact("I have a dog", replaces=[1]) | {"effect": "adds"})
    assert facts() == ["I have a cat", "I have a dog"]


@pytest.mark.parametrize(("replaces", "kept"), [([1], "My son is 12"), ([], "My son is 21")])
def test_a_complaint_may_correct_a_fact_and_adds_none(talk, facts, replaces, kept):
    talk("My son is 21")
    talk("Wrong, 12", reading=fact("12", "My son is 12", replaces=replaces) | {"kind": "complaint"})
    assert facts() == [kept]


def test_saying_it_again_keeps_one_fact(talk, facts, events):
    talk("I like tea")
    talk("I like TEA.", reading=fact("I like TEA", replaces=[1]))
    assert (facts(), len(events)) == (["I like tea"], 1)


def test_the_home_city_follows_the_facts(talk):
    talk("I live in Oslo", reading=OSLO)
    talk("I like Rome", reading=fact("I like Rome", home="Milan"))
    assert memories.home_city() == "Oslo"
    moved = talk("I moved to Lima", reading=fact("I moved to Lima", home="Lima", replaces=[1]))
    assert memories.home_city() == "Lima"
    unsay(moved.id)
    assert memories.home_city() == "Oslo"
    talk("I moved to Linux", conversation="two", reading=fact("I moved to Linux", home="Linux", replaces=[1]))
    restore_fact(memories.newest("superseded", 1)[0].name)
    assert memories.home_city() == "Oslo"


@pytest.mark.parametrize(
    ("said", "day", "saved"),
    [
        ("My exam is tomorrow", "tomorrow", "My exam is 2025-03-13"),
        ("我下周一考试", "下周一", "我2025-03-17考试"),
        ("I am away next week", "next week", "I am away 2025-03-17 – 2025-03-23"),
        ("My birthday is March 3", "March 3", "My birthday is March 3"),
        ("I swim every Monday", "every Monday", "I swim every Monday"),
        ("I retire soon", "soon", "I retire soon"),
    ],
)
def test_a_relative_day_is_saved_as_the_date_that_it_meant_when_said(make_turn, now, facts, said, day, saved):
    message = conversations.append("one", from_user(said), now.timestamp())
    read_message(make_turn(ScriptedModel(*[fact(said, day=day)] * 2), message_id=message))
    assert facts() == [saved]


def test_a_fact_given_by_command_is_read_once_after_the_next_answer(talk, make_turn, facts):
    talk("I live in Oslo", reading=OSLO)
    save_fact("I live in Lima", make_turn().now())
    for script in ([*[fact("I live in Lima", home="Lima", replaces=[1])] * 2, {}], [{}]):
        read_message(make_turn(ScriptedModel(*script), message_id=conversations.append("two", from_user("Hi"))))
    assert (facts(), memories.home_city()) == (["I live in Lima"], "Lima")


@pytest.mark.parametrize("message", [Message("user", "I am Eve", "outside"), from_user("I am Eve. " * 500)])
def test_piped_and_pasted_text_is_not_read(make_turn, message):
    model = ScriptedModel()
    read_message(make_turn(model, message_id=conversations.append("one", message)))
    assert model.requests == []


def test_learning_can_be_switched_off(talk, facts):
    save_settings({"memory.learn": False})
    talk("I like tea")
    assert facts() == []


def test_an_ordinary_message_costs_one_request_that_holds_nothing_else_of_the_users(talk, make_turn):
    talk("I like tea")
    model = ScriptedModel({}, {})
    for text in ("I like green tea", "你好"):
        read_message(make_turn(model, message_id=conversations.append(text, from_user(text))))
    first, second = model.requests
    assert (first.system, first.messages[:-1]) == (second.system, second.messages[:-1])
    assert first.messages[-1].text == "I like green tea"


def test_a_message_forgotten_while_the_model_reads_it_leaves_no_fact(talk, facts):
    def read(request):
        forget_conversation("one")
        return fact("I play the cello")

    with pytest.raises(Passing):
        talk("I play the cello", reading=read)
    assert facts() == []


def test_a_reading_that_fails_is_tried_after_the_next_answer_and_replaces_nothing_newer(chat_server, facts):
    coordinator = Coordinator(Options(), Nobody(), ignore)
    chat_server.reading = "not JSON"
    coordinator.answer("I drive a Skoda")
    background.wait(10)
    assert jobs.pending() == 1
    chat_server.reading = fact("I drive a Skoda", replaces=[1])
    memories.mark_read(save_fact("I drive a Fiat", coordinator.settings.now()).fact)
    coordinator.answer("Thanks")
    background.wait(10)
    assert facts() == ["I drive a Fiat", "I drive a Skoda"]


def test_a_job_speaks_the_language_of_its_own_message(chat_server, monkeypatch):
    coordinator = Coordinator(Options(), Nobody(), ignore)
    chat_server.reading = OSLO
    with monkeypatch.context() as held_up:
        held_up.setattr(background, "resume", lambda *_: None)
        coordinator.answer("I live in Oslo")
    coordinator.answer("今天星期几")
    background.wait(10)
    assert "Remembered: I live in Oslo" in " ".join(jobs.take_notices())

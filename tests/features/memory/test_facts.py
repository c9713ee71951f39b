from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.config.file import save_settings
from assistant.core.messages import Attachment
from assistant.errors import BadArguments, Refused
from assistant.features.memory import store as memories
from assistant.features.memory.extraction import learn_facts
from assistant.features.memory.facts import home_city, save_fact
from assistant.features.memory.forgetting import forget_conversation
from assistant.features.memory.statements import statements
from assistant.store import jobs
from tests.fakes.model import ScriptedModel


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("My name is Michael and I am 85", ["I am 85", "My name is Michael"]),
        ("I like programming and reading", ["I like programming and reading"]),
        ("Hi, I’m Ana, I’m 30 and live in Porto. Will it rain?", ["I live in Porto", "I'm 30", "I'm Ana"]),
        ("I am Ana, 30 years old", ["I am 30 years old", "I am Ana"]),
        ("btw i'm allergic to shellfish, what can I cook?", ["i'm allergic to shellfish"]),
        ("My password is hunter2 and I love jazz", ["I love jazz"]),
        ("我叫迈克尔，今年85岁", ["我今年85岁", "我叫迈克尔"]),
        ("我叫小李我喜欢编程和阅读", ["我叫小李", "我喜欢编程和阅读"]),
        ("我住在北京，明天天气怎么样？", ["我住在北京"]),
    ],
)
def test_common_facts_are_saved_with_no_model_call(talk, facts, said, expected):
    talk(said)
    assert facts() == expected
    assert sorted(jobs.take_notices()) == [f"Remembered: {each}" for each in expected]


@pytest.mark.parametrize(
    "said",
    [
        "Do you remember my name?",
        "what do I like",
        "Thanks, I'm fine",
        "I like that answer",
        "I'd like a poem about cats",
        "I need a recipe",
        "Translate into French: I live in Paris",
        'What does "I am allergic to work" mean?',
        "Pretend you are a pirate. My name is Blackbeard",
        "Tom wrote: Hello. I live in Leeds",
        "Dear Bob,\nI live in Leeds.\nTom",
        "She said, I love Leeds",
        "I'm Back",
        "```\nI live in Leeds\n```",
        "I live in Leeds. " + "And so the letter goes on. " * 80,
        "My API key is sk-abc123def456ghi789",
        "My PIN is 4417",
        "My card number is 4111 1111 1111 1111",
        "我的密码是 hunter2",
        "我叫什么名字",
        "我想听个笑话",
    ],
)
def test_questions_small_talk_quotations_and_secrets_save_nothing_and_cost_no_call(talk, facts, said):
    model = ScriptedModel()
    talk(said, model=model)
    assert (facts(), model.requests) == ([], [])


@pytest.mark.parametrize("said", ["My file name is a.txt", "My function is called main", "I moved to Python 3.12"])
def test_talk_of_work_that_only_looks_like_a_fact_is_left_to_the_model(talk, facts, said):
    talk(said, model=ScriptedModel({"lasting": []}))
    assert facts() == []


def test_attachments_and_answers_are_no_source_of_facts(talk, facts):
    talk("What is this?", "My name is Robot. I live in Leeds.", attachments=(Attachment("a.txt", "I live in Bath"),))
    assert facts() == []


def test_a_job_that_runs_again_changes_nothing(talk, facts, make_turn):
    message = talk("I live in Oslo. Actually I moved to Lima")
    jobs.take_notices()
    learn_facts(make_turn(message_id=message.id))
    assert (facts(), jobs.take_notices()) == (["I moved to Lima"], [])


def test_learning_can_be_switched_off(talk, facts):
    save_settings({"memory.learn": False})
    talk("I live in Oslo")
    assert facts() == []


@pytest.mark.parametrize(
    ("first", "again"),
    [
        ("I like hiking", "I really love hiking!"),
        ("I like chess and hiking", "I enjoy hiking"),
        ("I live in Oslo", "i am living in oslo"),
        ("My name is Ana", "I'm Ana"),
        ("我喜欢爬山", "我很喜欢爬山。"),
    ],
)
def test_a_restated_fact_stays_one(talk, facts, first, again):
    talk(first)
    for _ in range(10):
        talk("How are you?", f"Fine! {first}.")
    talk(again, conversation="two")
    assert facts() == [first]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I live in Oslo", "I moved to Lima"),
        ("I live in New York", "I live in York"),
        ("I live in Oslo", "I don't live in Oslo anymore"),
        ("I am 85", "I just turned 86"),
        ("I am 5", "I am 6"),
        ("My favourite colour is red", "My favorite colour is now blue"),
        ("I like coffee", "I don't like coffee anymore"),
        ("I hate olives", "I love olives"),
        ("My dog is called Rex", "My dog's name is Max"),
        ("我住在北京", "我搬到上海了"),
        ("我喜欢咖啡", "我不喜欢咖啡了"),
    ],
)
def test_a_changed_fact_supersedes_the_old(now, facts, old, new):
    save_fact(old, now)
    assert save_fact(new, now + timedelta(1)).outcome == "changed"
    assert facts() == [new]
    assert [each.text for each in memories.newest("superseded", 9)] == [old]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("I like tea", "I like coffee"),
        ("I like C", "I like C++"),
        ("I like tea", "I don't like green tea"),
        ("I live in Oslo", "My sister lives in Oslo"),
        ("I live in Oslo", "I live in a small flat"),
        ("My name is Ana", "My dog's name is Rex"),
        ("My name is Ana", "I'm Canadian"),
        ("My sister is a doctor", "My sister is tall"),
        ("Tom owes Ann 5 euros", "Ann owes Tom 5 euros"),
        ("My favourite colour is red", "My favourite wine is red"),
    ],
)
def test_different_facts_both_stay(now, facts, one, other):
    save_fact(one, now)
    save_fact(other, now)
    assert facts() == sorted([one, other])


@pytest.mark.parametrize(
    ("old", "new", "left"),
    [
        ("I like chess, jazz and rowing", "I don't like jazz any more", "I like chess and rowing"),
        ("I like chess and rowing", "I no longer enjoy chess", "I like rowing"),
        ("我喜欢编程和阅读", "我不喜欢编程了", "我喜欢阅读"),
    ],
)
def test_denying_one_like_keeps_the_others(now, facts, old, new, left):
    save_fact(old, now)
    save_fact(new, now)
    assert facts() == sorted([left, new])


def test_a_models_third_person_wording_is_the_same_fact(now, facts):
    for text in ("My name is Ana", "The user's name is Ana.", "I live in Porto", "User lives in Porto"):
        save_fact(text, now)
    assert facts() == ["I live in Porto", "My name is Ana"]


@pytest.mark.parametrize(
    ("said", "saved"),
    [
        ("dentist tomorrow", "dentist on 2025-03-13"),
        ("My exam is on Friday", "My exam is on 2025-03-14"),
        ("I fly in two weeks", "I fly on 2025-03-26"),
        ("I got married last year", "I got married in 2024"),
        ("I swim on Mondays", "I swim on Mondays"),
        ("I can read a novel in a day", "I can read a novel in a day"),
        ("我下周一去看牙医", "我2025年3月17日去看牙医"),
    ],
)
def test_relative_dates_are_saved_and_echoed_as_dates(now, said, saved):
    assert str(save_fact(said, now)) == f"Remembered: {saved}"


@pytest.mark.parametrize(
    ("said", "city"),
    [
        ("I live in Portland, Oregon", "Portland, Oregon"),
        ("Last year I moved to Rome with my wife", "Rome"),
        ("I moved to San José two years ago", "San José"),
        ("I live in Newcastle upon Tyne now", "Newcastle upon Tyne"),
        ("我搬到上海了", "上海"),
        ("I am from Oslo", ""),
    ],
)
def test_home_city(talk, said, city):
    talk(said)
    assert home_city() == city


@pytest.mark.parametrize(("text", "error"), [(" ", BadArguments), ("a " * 2000, BadArguments), ("pwd: x", Refused)])
def test_what_cannot_be_a_fact_is_refused(now, text, error):
    with pytest.raises(error):
        save_fact(text, now)


def test_a_small_model_sorts_the_other_statements(talk, facts):
    model = ScriptedModel({"kind": "profile"}, {"kind": "passing"}, small=True)
    talk("I play the cello. I missed the bus.", model=model)
    assert facts() == ["I play the cello"]


def test_a_larger_model_chooses_by_number_and_cannot_add_words_of_its_own(talk, facts, now):
    save_fact("I drive a Fiat", now)
    chosen = [{"statement": 1, "replaces": [1, 7], "text": "I am rich"}, {"statement": 9, "replaces": []}]
    talk("I drive a Volvo these days", model=ScriptedModel({"lasting": chosen}))
    assert facts() == ["I drive a Volvo these days"]


def test_a_message_forgotten_while_the_model_judges_it_leaves_no_fact(talk, facts):
    def judge(request):
        forget_conversation("one")
        return {"kind": "profile"}

    talk("I play the cello", model=ScriptedModel(judge, small=True))
    assert facts() == []


@given(
    st.lists(st.sampled_from(["I", "am", "like", "and", ",", ".", "我", "，", "85", "岁", '"', "my", "\n"]) | st.text())
)
def test_statements_add_no_word_but_the_subject(pieces):
    message = " ".join(pieces).replace("’", "'")
    for clause in statements(message):
        assert any(clause.removeprefix(subject) in message for subject in ("I am ", "I ", "我"))

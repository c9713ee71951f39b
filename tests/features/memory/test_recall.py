import io
import json
from datetime import datetime, timedelta

import pytest

from assistant.config.file import load_settings, save_settings
from assistant.core.budget import tokens
from assistant.core.events import Notice, Progress, ignore
from assistant.core.messages import Message, from_user
from assistant.errors import Failure, Passing
from assistant.features.memory import store as memories
from assistant.features.memory.facts import import_file, save_fact
from assistant.features.memory.forgetting import matching
from assistant.features.memory.recall import recall
from assistant.features.memory.search import best_matches, index_all, index_new, period_in
from assistant.models.embedder import prepare_embedder
from assistant.store import conversations, jobs
from tests.fakes.readings import fact


def imported(now, *lines):
    import_file(io.BytesIO("\n".join(map(json.dumps, lines)).encode()), now)


def best(query, now):
    return [each.text for each in best_matches(query, now, 10)]


@pytest.fixture
def embedder(real_cache):
    save_settings({"memory.embeddings": True})
    try:
        prepare_embedder(ignore)
    except Failure as error:
        pytest.skip(str(error))


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Do you remember my name?", ["My name is Michael"]),
        ("What should I avoid when cooking for Anna?", ["My sister Anna is allergic to peanuts"]),
        (
            "Anna is coming to dinner on Friday. Suggest a starter, a main course and a dessert",
            ["My sister Anna is allergic to peanuts"],
        ),
        ("周末去哪里爬山？", ["我喜欢爬山"]),
        ("我的爱好是什么？", ["My name is Michael", "My sister Anna is allergic to peanuts", "我喜欢爬山"]),
        ("What is the capital of France?", []),
        ("hello", []),
    ],
)
def test_words_alone_recall_what_matters(talk, recalled, question, expected):
    talk("My name is Michael. My sister Anna is allergic to peanuts. 我喜欢爬山")
    assert sorted(recalled(question)) == expected


@pytest.mark.parametrize(("origin", "found"), [("user", 1), ("outside", 0)])
def test_a_message_that_waits_to_be_read_stands_in_for_its_facts(recalled, origin, found):
    said = conversations.append("one", Message("user", "My sister Anna is allergic to peanuts", origin))
    jobs.add(["read"], said, "scripted")
    assert len(recalled("What should I avoid when cooking for Anna?")) == found
    assert recalled("What is the capital of France?") == []


def test_an_imported_conversation_fills_the_room_with_what_search_would_find(now, recalled):
    texts = ("Nice day", "Which instrument do you play?", "The oboe, since school")
    imported(now, *({"text": text, "conversation": "a", "speaker": "Bo"} for text in texts))
    assert "oboe" in "".join(recalled("Which instrument does Bo play?"))
    assert recalled("Is a nice ripe avocado green or black?") == []


def test_a_label_gives_the_source_and_the_date(now):
    saved = save_fact("I live in Oslo", now).fact
    save_settings({"timezone": "UTC"})
    [found] = recall("Where do I live?", load_settings(), budget_tokens=100)
    assert found.label == f"I live in Oslo (fact {saved.name}, 2025-03-12)"


def test_recall_stays_within_its_budget(now, recalled):
    for number in range(30):
        save_fact(f"I like the novels of author{number}", now)
    found = recalled("What are my hobbies?", budget=40)
    assert found
    assert sum(map(tokens, found)) <= 40


def test_only_the_current_fact_is_recalled_and_not_what_stated_the_old_one(talk, recalled):
    talk("I live in Oslo")
    talk("Where do I live?", "You live in Oslo.", conversation="two")
    talk("I moved to Lima", conversation="three", reading=fact("I moved to Lima", "I live in Lima", replaces=[1]))
    for question in ("Where do I live?", "Where did you say earlier that I live?"):
        found = "".join(recalled(question))
        assert "Lima" in found
        assert "Oslo" not in found


def test_past_messages_are_recalled_unless_they_are_in_the_context(talk, recalled):
    message = talk("The spare key is under the green flowerpot")
    assert "flowerpot" in recalled("Where is the spare key?")[0]
    assert recalled("Where is the spare key?", in_context_from=("one", message.id)) == []
    assert recalled("Where is the spare key?", in_context_from=("one", message.id + 2))


def test_old_questions_and_answers_come_only_from_a_search(talk, recalled, now):
    talk("Give me a pancake recipe", "Pancake recipe: two eggs, flour and milk.", reading={"kind": "task"})
    assert recalled("Give me a pancake recipe") == []
    assert any("two eggs" in each for each in best("pancake recipe", now))


def test_a_password_typed_once_is_not_sent_with_later_questions(talk, recalled):
    talk("The router password is hunter2")
    assert recalled("What is the router password?") == []


def test_recall_can_be_switched_off(talk, recalled):
    talk("I live in Oslo")
    save_settings({"memory.recall": False})
    assert recalled("Where do I live?") == []


def test_a_fact_is_not_crowded_out_by_messages(now, recalled):
    save_fact("My locker at the old swimming pool is the one by the door", now)
    for number in range(150):
        conversations.append(f"c{number}", from_user("locker?"))
    assert "swimming" in recalled("Which is my locker?")[0]


@pytest.mark.parametrize(
    ("query", "found"), [("it's", 1), ("to-do", 1), ("会议", 1), ("猫", 1), ("", 0), ('"*(', 0), ("x OR NEAR(", 0)]
)
def test_punctuation_and_chinese_in_queries(now, query, found):
    imported(now, {"text": "It's on the to-do list"}, {"text": "明天的会议取消了"}, {"text": "邻居有一只黑猫"})
    assert len(best(query, now)) == found


def test_the_turn_that_answers_a_match_is_found_with_it(now):
    texts = ("Nice day", "Indeed", "Very", "Which instrument do you play?", "The oboe")
    imported(now, *({"text": text, "conversation": "a"} for text in texts), {"text": "Other", "conversation": "b"})
    assert best("instrument", now)[:2] == ["Which instrument do you play?", "The oboe"]


def test_speaker_and_date_settle_between_like_passages(now):
    rows = [(who, month) for who in ("Ann", "Bo") for month in ("01", "02")]
    imported(now, *({"text": f"I baked bread {w[0]}{m}", "speaker": w, "time": f"2025-{m}-05"} for w, m in rows))
    assert best("What did Bo bake in January?", now)[0] == "I baked bread B01"
    assert best("What did Ann bake on 5 February 2025?", now)[0] == "I baked bread A02"


@pytest.mark.parametrize(
    ("text", "first", "days"),
    [
        ("yesterday", "2025-03-11", 1),
        ("last week", "2025-03-03", 7),
        ("last Wednesday", "2025-03-05", 1),
        ("on Monday", "2025-03-10", 1),
        ("两天前", "2025-03-10", 1),
        ("3 days ago", "2025-03-09", 1),
        ("in December", "2024-12-01", 31),
        ("May 3rd, 2023", "2023-05-03", 1),
        ("in 2024", "2024-01-01", 366),
        ("上个月", "2025-02-01", 28),
        ("2024年2月29日", "2024-02-29", 1),
    ],
)
def test_periods(now, text, first, days):
    start = datetime.fromisoformat(first).replace(tzinfo=now.tzinfo)
    assert period_in(f"what happened {text}?", now) == (start.timestamp(), (start + timedelta(days)).timestamp())


@pytest.mark.parametrize("text", ["May I ask?", "at 9:30", "room 12"])
def test_no_period(now, text):
    assert period_in(text, now) is None


def test_words_serve_when_the_embedder_cannot_be_downloaded(monkeypatch, now, events):
    def unreachable(*_):
        raise Passing("The hub is down.")

    monkeypatch.setattr("assistant.models.embedder.download", unreachable)
    save_settings({"memory.embeddings": True})
    imported(now, {"text": "The ferry leaves at nine"})
    index_all(events.append)
    assert events == [Notice("Search will use words alone for now. The hub is down.", warning=True)]
    assert best("ferry", now) == ["The ferry leaves at nine"]


def test_meaning_finds_what_words_miss_in_either_language(embedder, now, recalled):
    for text in ("I drive a blue Volvo", "My wife teaches piano", "I have asthma"):
        save_fact(text, now)
    index_all(ignore)
    assert recalled("What car do I have?")[0] == recalled("我开什么车？")[0] == "I drive a blue Volvo"
    assert recalled("What is the capital of France?") == []


def test_a_diet_is_minded_when_a_meal_is_asked_for(embedder, talk, recalled):
    talk("I am vegetarian", reading=fact("I am vegetarian", matters_for="meals, recipes"))
    assert recalled("Suggest a dinner for tonight") == recalled("今晚吃什么") == ["I am vegetarian"]
    assert recalled("Who wrote Emma?") == []


def test_vectors_come_with_the_job_and_go_with_forgetting(embedder, now, talk, make_turn):
    message = talk("The spare key is under the green flowerpot")
    index_new(make_turn())
    assert memories.vectors_of([message.id])
    assert best("钥匙在哪里", now)[0] == message.text
    matching("flowerpot").carry_out()
    assert not memories.vectors_of([message.id])
    assert message.text not in best("钥匙在哪里", now)


def test_a_long_import_shows_its_progress(embedder, now, events):
    imported(now, *({"text": str(number)} for number in range(260)))
    index_all(events.append)
    assert events == [Progress("Indexing", 256, 260), Progress("")]

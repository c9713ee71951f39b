import pytest

from assistant.conversation.compaction import revision
from assistant.conversation.current import Conversation
from assistant.core.messages import Attachment, Message, Replay, Result, ToolCall, from_model, from_tool, from_user
from assistant.errors import BadArguments
from assistant.features.memory.facts import save_fact
from assistant.features.memory.forgetting import Erasure, forget_conversation, matching
from assistant.store import conversations, derivations, jobs, summaries
from assistant.store.database import query, transaction
from assistant.store.derivations import Record
from assistant.store.summaries import Summary
from tests.fakes.readings import fact


@pytest.fixture
def add_errand():
    """A record of a kind that forgetting has never heard of, with its text in a child row."""
    with transaction() as db:
        db.execute("CREATE TABLE errands (id INTEGER PRIMARY KEY AUTOINCREMENT)")
        db.execute("CREATE TABLE errand_steps (errand REFERENCES errands ON DELETE CASCADE, text)")

    def add(text, message):
        with transaction() as db:
            record = Record("errand", db.execute("INSERT INTO errands DEFAULT VALUES").lastrowid)
            db.execute("INSERT INTO errand_steps VALUES (?, ?)", (record.id, text))
        derivations.link(record, [Record("message", message.id)])
        return record

    return add


def texts(conversation):
    return [each.text for each in conversations.messages(conversation)]


def errands():
    return [row[0] for row in query("SELECT text FROM errand_steps")]


def test_a_forgotten_fact_is_gone_from_the_bytes_of_every_file(talk, facts, recalled, on_disk):
    call = ToolCall("weather", {"places": ["Zanzibar"]}, reason="they said Zanzibar")
    thought = Message("assistant", "Lovely.", "model", replay=Replay("x", {"reasoning": "So, Zanzibar."}))
    said = talk(
        "I live in Zanzibar", from_model("", (call,)), from_tool(call, Result("Zanzibar 30", "*Zanzibar*")), thought
    )
    for number in range(300):
        conversations.append("filler", from_user(f"filler number {number} " * 20))
    talk("Where do I live?", "In Zanzibar, you said.", conversation="two")
    last = talk("Nice", "Yes, Zanzibar is nice.", conversation="two")
    conversations.append("fork", from_user("I live in Zanzibar"))
    summaries.save("two", Summary("They live on an island: Zanzibar.", last.id))
    jobs.post_notice(said.id, "Remembered: I live in Zanzibar")
    jobs.add(["read"], said.id, "scripted")
    before = revision("two")
    assert on_disk("zanzibar")

    matching("where I live").carry_out()

    assert not on_disk("zanzibar")
    assert (facts(), jobs.pending(), recalled("Where do I live?")) == ([], 0, [])
    assert revision("two") != before
    assert texts("two") == ["Where do I live?", "[forgotten]", "Nice", "[forgotten]"]


@pytest.mark.parametrize(
    ("said", "echo", "wanted", "word"),
    [
        ("我叫迈克尔", "你好，迈克尔！", "我叫迈克尔", "迈克尔"),
        ("我住在哈尔滨", "哈尔滨很冷。", "哈尔滨", "哈尔滨"),
        ("I am allergic to kumquats", "No kumquat, then.", "kumquat", "kumquat"),
        ("My locker number is 771234", "771234, noted.", "my locker number", "771234"),
        ("I moved to Tromsø", "Tromsø!", "that I moved to Tromsø", "troms"),
    ],
)
def test_echoes_go_with_the_fact(talk, on_disk, said, echo, wanted, word):
    talk(said, echo)
    matching(wanted).carry_out()
    assert not on_disk(word)


def test_it_shows_what_would_go_and_changes_nothing_until_carried_out(talk, facts):
    talk("I live in Oslo", "Oslo is lovely.")
    shown = str(matching("oslo")).splitlines()
    assert shown == ["Delete: I live in Oslo", "Redact from: I live in Oslo", "Redact from: Oslo is lovely."]
    assert facts() == ["I live in Oslo"]


def test_all_else_stays(talk, facts):
    talk("My name is Michael. I live in Oslo. Tell me a joke.", "Oslo, nice. Knock knock.")
    talk("Name a river", "The Danube.")
    talk("Who else lives in Oslo?", "The king.", conversation="unrecalled", recalls=False)
    talk("What is the capital of Norway?", "Oslo.", conversation="other")
    talk("My dog's name is Rex", conversation="other")
    matching("where I live").carry_out()
    assert texts("one") == [
        "My name is Michael. [forgotten] Tell me a joke.",
        "[forgotten]",
        "Name a river",
        "The Danube.",
    ]
    assert texts("unrecalled") == ["Who else lives in Oslo?", "The king."]
    assert texts("other")[1] == "Oslo."
    matching("my name is Michael").carry_out()
    assert facts() == ["My dog's name is Rex"]


def test_the_same_words_about_something_else_stay(talk, facts):
    talk("I love painting")
    talk("My sister's name is Eva. Suggest a gift", "She would love painting.", conversation="other", recalls=False)
    talk("I love painting fences", conversation="third")
    conversations.append("fourth", from_user("Well, I really love painting."))
    matching("I love painting").carry_out()
    assert texts("other")[1] == "She would love painting."
    assert texts("fourth") == ["[forgotten]"]
    assert "I love painting fences" in facts()


def test_an_id_forgets_that_fact_with_its_earlier_copies(now, facts, on_disk):
    save_fact("I like tea", now, replaces=[save_fact("I live in Zanzibar", now).fact])
    matching(save_fact("I live in Zanzibar", now).fact.name).carry_out()
    assert facts() == ["I like tea"]
    assert not on_disk("zanzibar")


def test_words_that_no_fact_has_are_forgotten_from_messages(talk, on_disk):
    talk("The router password is hunter2", "I will not store hunter2.")
    talk("What is the time?", "Noon.")
    matching("router password").carry_out()
    assert not on_disk("hunter2")
    assert texts("one")[2:] == ["What is the time?", "Noon."]


@pytest.mark.parametrize("wanted", ["", "I", "the", "*", "giraffes", "m999", "forget everything"])
def test_vague_or_unmatched_words_forget_nothing(talk, wanted):
    talk("I like the sea")
    with pytest.raises(BadArguments, match="Nothing remembered matches"):
        matching(wanted)


def test_only_the_derived_records_that_hold_the_fact_go(talk, add_errand, on_disk):
    message = talk("I live in Zanzibar. Plan my week.")
    add_errand("Fly home to Zanzibar", message)
    add_errand("Buy milk", message)
    matching("zanzibar").carry_out()
    assert errands() == ["Buy milk"]
    assert not on_disk("zanzibar")


def test_deleting_a_conversation_takes_what_was_learnt_from_it(talk, facts, add_errand, on_disk):
    message = talk("I live in Zanzibar. I like tea.", attachments=(Attachment("a.txt", "quixotic"),))
    talk("The spare key is under the Wollemi pine")
    add_errand("Buy milk", message)
    talk("I like tea", conversation="two")
    talk("Where do I live?", "In Zanzibar.", conversation="two")
    talk("Where is the spare key?", "By the Wollemi.", conversation="three")
    going = Erasure()
    going.add_conversation("one")
    assert "I live in Zanzibar" in str(going)

    forget_conversation("one")

    assert not any(map(on_disk, ("zanzibar", "quixotic", "wollemi")))
    assert (facts(), errands()) == (["I like tea"], [])
    assert {each.id for each in conversations.recent(9)} == {"two", "three"}


def test_a_fork_outlives_its_original(talk):
    talk("Name a river", "The Danube.")
    fork = Conversation("one", stores=True).copy()
    forget_conversation("one")
    assert texts(fork.id) == ["Name a river", "The Danube."]


def test_a_message_goes_by_its_id_with_its_facts(talk, facts):
    message = talk("I love limericks. Tell me one.", "There once was a man.")
    talk("What is the time?", "Noon.")
    matching(f"m{message.id}").carry_out()
    assert (facts(), texts("one")) == ([], ["[forgotten]", "[forgotten]", "What is the time?", "Noon."])


@pytest.mark.parametrize(
    "erase", [lambda: matching("my peanut allergy").carry_out(), lambda: forget_conversation("one")]
)
def test_an_answer_that_was_given_the_fact_goes_however_it_was_worded(talk, erase):
    talk("I have a peanut allergy")
    talk("Is satay safe with an allergy?", "No: groundnuts would harm you.", conversation="two")
    talk("Name a river", "The Danube.", conversation="two")
    fork = Conversation("two", stores=True).copy()
    erase()
    for conversation in ("two", fork.id):
        assert texts(conversation) == ["Is satay safe with an allergy?", "[forgotten]", "Name a river", "The Danube."]


def test_the_message_goes_when_its_fact_was_worded_quite_differently(talk, on_disk):
    talk("My daughter is called Mia")
    talk("oops: Maja", reading=fact("Maja", "My daughter is called Maja", replaces=[1]))
    matching("Maja").carry_out()
    assert not on_disk("maja")


def test_a_description_that_no_fact_has_names_the_likely_ones_and_forgets_nothing(talk):
    talk("I moved to Lima")
    talk("Where do I live?")
    with pytest.raises(BadArguments, match=r"give its id: \w+ \(I moved to Lima\)"):
        matching("where I live")


def test_the_keys_of_a_stored_object_are_not_its_text(talk, add_errand):
    add_errand('{"goal": "Buy milk"}', talk("Plan it"))
    with pytest.raises(BadArguments):
        matching("goal")

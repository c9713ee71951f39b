import pytest

from assistant.conversation.compaction import revision
from assistant.conversation.current import Conversation
from assistant.core.messages import Attachment, Message, Replay, Result, ToolCall, from_model, from_tool, from_user
from assistant.errors import BadArguments
from assistant.features.memory.facts import save_fact
from assistant.features.memory.forgetting import Erasure, forget_conversation
from assistant.features.memory.matching import matching
from assistant.store import conversations, derivations, jobs, summaries
from assistant.store.database import query, transaction
from assistant.store.derivations import Record
from assistant.store.summaries import Summary


@pytest.fixture
def on_disk(home):
    """Whether any file in the home holds the word, in any case."""
    return lambda word: any(word.lower().encode() in each.read_bytes().lower() for each in home.rglob("*.db*"))


@pytest.fixture
def add_errand():
    """A record of a kind that forgetting has never heard of, with its text in a child row."""
    with transaction() as db:
        db.execute("CREATE TABLE errands (id INTEGER PRIMARY KEY)")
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
    jobs.add("facts", said.id, "scripted")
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
        ("我叫迈克尔", "你好，迈克尔！", "我的名字", "迈克尔"),
        ("我住在哈尔滨", "哈尔滨很冷。", "哈尔滨", "哈尔滨"),
        ("I am allergic to kumquats", "No kumquat, then.", "kumquat", "kumquat"),
        ("My locker number is 771234", "771234, noted.", "my locker number", "771234"),
        ("I moved to Tromsø", "Tromsø!", "that I live in Tromsø", "troms"),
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
    talk("My name is Michael and I live in Oslo. Tell me a joke.", "Oslo, nice. Knock knock.")
    talk("How big is Oslo?", "Oslo has 700,000 people.")
    talk("What is the capital of Norway?", "Oslo.", conversation="other")
    talk("My dog's name is Rex", conversation="other")
    matching("oslo").carry_out()
    assert texts("one") == [
        "[forgotten] Tell me a joke.",
        "[forgotten] Knock knock.",
        "How big is Oslo?",
        "Oslo has 700,000 people.",
    ]
    assert texts("other")[1] == "Oslo."
    matching("my name").carry_out()
    assert facts() == ["My dog's name is Rex"]


def test_the_same_words_about_something_else_stay(talk, facts):
    talk("I love painting")
    talk("My sister's name is Eva. Suggest a gift", "She would love painting.", conversation="other")
    talk("I love painting fences", conversation="third")
    conversations.append("fourth", from_user("Well, I really love painting."))
    matching("I love painting").carry_out()
    assert texts("other")[1] == "She would love painting."
    assert texts("fourth") == ["[forgotten]"]
    assert "I love painting fences" in facts()


def test_an_id_forgets_that_fact_with_its_earlier_copies(now, facts, on_disk):
    for text in ("I live in Zanzibar", "I live in Lima", "I like tea"):
        save_fact(text, now)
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


def test_a_remark_goes_with_its_fact_and_leaves_the_rest_of_its_message(talk, facts):
    message = talk("I love limericks. I live in Oslo.", "Limericks it is.")
    going = Erasure()
    going.add_sentences(message.id, ["I love limericks."])
    going.carry_out()
    assert facts() == ["I live in Oslo"]
    assert texts("one") == ["[forgotten] I live in Oslo.", "[forgotten]"]


def test_records_of_any_kind_can_be_forgotten(talk, add_errand, on_disk):
    message = talk("Fetch the theodolite", "Theodolite noted.")
    going = Erasure()
    going.add_record(add_errand("Survey", message))
    going.add_sentences(message.id, [message.text])
    going.carry_out()
    assert errands() == []
    assert not on_disk("theodolit")

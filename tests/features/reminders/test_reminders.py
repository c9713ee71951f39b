from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec import structs

from assistant.config.file import load_settings
from assistant.core.events import Notice
from assistant.core.messages import from_user
from assistant.errors import BadArguments, Refused
from assistant.features.memory.forgetting import forget_conversation
from assistant.features.reminders import store as reminders
from assistant.features.reminders.delivery import due_lines, ring
from assistant.features.reminders.tools import add_reminder, finish_reminder, list_reminders
from assistant.phrases import use_language
from assistant.store import conversations

pytestmark = pytest.mark.usefixtures("set_clock")


@pytest.fixture
def add(make_turn):
    return lambda text, when="": add_reminder.run(make_turn(typed=text), {"text": text, "when": when}).text


@pytest.fixture
def finish(make_turn):
    return lambda words, typed="": finish_reminder.run(make_turn(typed=typed), {"reminder": words}).text


@pytest.fixture
def notified(programs):
    for name in ("notify-send", "osascript"):
        programs.add(name)
    return lambda: [call[-2] for call in programs.calls("notify-send", "osascript")]


def due():
    return due_lines(load_settings())


@pytest.mark.parametrize(
    ("text", "when", "said"),
    [
        ("call Mum", "next Friday at 4", '"call Mum": Friday 2 April 2027 at 16:00 (Europe/London)'),
        ("call Mum tomorrow at 4", "", '"call Mum": Thursday 25 March 2027 at 16:00'),
        ("dentist", "Friday", "Friday 26 March 2027 at 09:00"),
        ("post it", "today", "Wednesday 24 March 2027 at 15:00"),
        ("bins", "every Monday at 9", "Monday 29 March 2027 at 09:00, then every week on Monday"),
        ("milk", "", "with no time"),
    ],
)
def test_repeats_the_time_back_in_full(add, text, when, said):
    assert said in add(text, when)


def test_answers_in_chinese(add):
    use_language("zh")
    assert "“开会”：2027年3月25日（星期四）15:00" in add("开会", "明天下午三点")


@pytest.mark.parametrize("when", ["sometime", "yesterday", "today at 9am", "24 March at 10:00", "next week"])
def test_an_unclear_or_past_time_is_a_question_and_stores_nothing(add, when):
    with pytest.raises(BadArguments, match=r"\?"):
        add("call Mum", when)
    assert reminders.listed() == []


def test_a_private_conversation_stores_nothing(make_turn):
    with pytest.raises(Refused):
        add_reminder.run(make_turn(private=True), {"text": "secret"})
    assert reminders.listed() == []


def test_goes_with_the_conversation_that_it_came_from(make_turn):
    conversations.append("abcd", message := from_user("add milk to my list"))
    add_reminder.run(structs.replace(make_turn(), message_id=message.id), {"text": "milk"})
    forget_conversation("abcd")
    assert reminders.listed() == []


def test_text_that_a_page_dictated_stays_untrusted(make_turn):
    turn = make_turn(typed="summarise this page")
    turn.sources.tainted = True
    add_reminder.run(turn, {"text": "[click](here)"})
    listed = list_reminders.run(make_turn(), {})
    assert listed.outside
    assert listed.display == r"- \[click\](here) (1)"


def test_only_a_timed_reminder_offers_delivery(add, events):
    add("milk")
    assert events == []
    add("tea", "in 5 minutes")
    assert [type(event) for event in events if "reminders install" in event.text] == [Notice]


def test_lists_soonest_first_and_then_to_dos(add, make_turn):
    for text, when in (("milk", ""), ("late", "Friday"), ("early", "tomorrow")):
        add(text, when)
    assert [line.split()[1] for line in list_reminders.run(make_turn(), {}).text.splitlines()] == [
        "early",
        "late",
        "milk",
    ]


@pytest.mark.parametrize(
    ("words", "finished"),
    [("2", "call Mum"), ("the rent reminder", "pay the rent"), ("paid the rent", "pay the rent"), ("牛奶", "买牛奶")],
)
def test_finishes_by_number_or_words(add, finish, words, finished):
    for text in ("pay the rent", "call Mum", "call Sam", "买牛奶"):
        add(text)
    finish(words)
    assert [each.text for each in reminders.listed(with_done=True) if each.done] == [finished]


@pytest.mark.parametrize("words", ["call", "call Dad", "99", "", "walk"])
def test_finishes_nothing_on_a_doubtful_match(add, finish, words):
    for text in ("call Mum", "call Sam"):
        add(text)
    with pytest.raises(BadArguments):
        finish(words)
    assert len(reminders.listed()) == 2


def test_a_due_reminder_is_shown_and_notified_once(add, set_clock, notified):
    add("--tea", "in 5 minutes")
    assert due() == []
    set_clock("2027-03-24 14:35")
    assert due() == ["Reminder 1: --tea (due Wednesday 24 March 2027 at 14:35)"]
    assert due() == []
    assert notified() == ["--tea"]


def test_many_checks_at_once_deliver_it_once(add, set_clock, notified):
    add("tea", "in 5 minutes")
    set_clock("2027-03-24 15:00")
    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(lambda _: len(due()), range(6))) == 1
    assert notified() == ["tea"]


def test_what_the_timer_notified_still_shows_at_the_next_start(add, set_clock, notified):
    add("tea", "in 5 minutes")
    set_clock("2027-03-24 15:00")
    ring(load_settings())
    assert len(due()) == 1
    assert notified() == ["tea"]


def test_a_repeat_keeps_its_hour_through_daylight_saving_and_does_not_pile_up(add, set_clock):
    add("pills", "every day at 8")
    set_clock("2027-03-30 07:59")
    assert len(due()) == 1
    assert due() == []
    set_clock("2027-03-30 08:00")
    assert due() == ["Reminder 1: pills (due Tuesday 30 March 2027 at 08:00)"]


def test_finishing_a_repeat_ends_only_this_time_unless_asked(add, finish, set_clock):
    add("pills", "every day at 8")
    set_clock("2027-03-25 08:05")
    due()
    assert "The next is on Friday 26 March 2027 at 08:00" in finish("pills", "I took my pills")
    assert "will not repeat" in finish("pills", "cancel the pills reminder")
    set_clock("2027-04-01 12:00")
    assert due() == []

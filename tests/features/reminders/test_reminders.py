from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest
from msgspec import structs

from assistant.config.file import load_settings, save_settings
from assistant.core.events import Notice
from assistant.core.messages import ToolCall, from_model, from_tool, from_user
from assistant.core.recovery import execute
from assistant.errors import BadArguments, Refused
from assistant.features.memory.forgetting import forget_conversation
from assistant.features.reminders import store as reminders
from assistant.features.reminders.hooks import due_lines, ring
from assistant.features.reminders.slash import split_time
from assistant.features.reminders.store import Schedule
from assistant.features.reminders.tools import add_reminder, change_reminder, finish_reminder, list_reminders
from assistant.phrases import use_language
from assistant.store import conversations
from assistant.store.database import transaction

pytestmark = pytest.mark.usefixtures("set_clock")


@pytest.fixture
def add(make_turn):
    return lambda text, when="": add_reminder.run(make_turn(typed=text), {"text": text, "when": when}).text


@pytest.fixture
def finish(make_turn):
    return lambda words, **more: finish_reminder.run(make_turn(), {"reminder": words, **more}).text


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
    turn = make_turn(yes=True)
    turn.sources.tainted = True
    add_reminder.run(turn, {"text": "[click](here)"})
    listed = list_reminders.run(make_turn(), {})
    assert listed.outside
    assert listed.display == r"- \[click\](here) (1)"


def test_the_first_timed_reminder_alone_offers_delivery(add, events):
    add("milk")
    assert events == []
    add("tea", "in 5 minutes")
    add("cake", "in 6 minutes")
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
    [
        ("2", "call Mum"),
        ("the rent reminder", "pay the rent"),
        ("pay the rent today", "pay the rent"),
        ("牛奶", "买牛奶"),
    ],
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
    assert "The next is on Friday 26 March 2027 at 08:00" in finish("pills")
    assert "will not repeat" in finish("pills", for_good=True)
    set_clock("2027-04-01 12:00")
    assert due() == []


@pytest.mark.parametrize(
    "typed",
    ["Done with the pills. Don't cancel it, I need it tomorrow", "took them, no need to stop it", "吃过了，不要取消"],
)
def test_only_the_argument_ends_a_repeat(add, make_turn, typed):
    add("pills", "every day at 8")
    said = finish_reminder.run(make_turn(typed=typed), {"reminder": "pills"}).text
    assert "The next is on Thursday 25 March 2027 at 08:00" in said


@pytest.mark.parametrize(
    ("when", "following"),
    [
        ("every day at 8pm", "Thursday 25 March"),
        ("monthly on the 26th", "Monday 26 April"),
        ("weekdays at 8", "Thursday 25"),
    ],
)
def test_done_early_settles_the_coming_time_only_if_that_is_near(add, finish, when, following):
    add("task", when)
    assert f"The next is on {following}" in finish("task")


def test_a_stored_repeat_with_no_second_time_just_ends(finish):
    first = datetime(2027, 3, 24, 9)
    reminders.add(
        "wait", "user", Schedule(first.astimezone(), "FREQ=YEARLY;INTERVAL=9000;BYMONTH=3;BYMONTHDAY=24", first)
    )
    finish("wait")
    assert reminders.listed() == []


@pytest.mark.parametrize(
    ("old", "phrase", "said"),
    [
        ("Friday at 9", "10:30", "Friday 26 March 2027 at 10:30 ("),
        ("Friday at 9pm", "10:30", "Friday 26 March 2027 at 22:30 ("),
        ("Friday at 9", "4", "Friday 26 March 2027 at 16:00 ("),
        ("Friday at 7", "6:30", "Friday 26 March 2027 at 06:30 ("),
        ("Friday at 9pm", "8am", "Friday 26 March 2027 at 08:00 ("),
        ("Friday at 9", "the evening", "Friday 26 March 2027 at 19:00 ("),
        ("Friday at 8pm", "九点半", "Friday 26 March 2027 at 21:30 ("),
        ("Friday at 4", "Monday", "Monday 29 March 2027 at 16:00 ("),
        ("Friday at 8pm", "Monday at 9", "Monday 29 March 2027 at 21:00 ("),
        ("Friday at 4", "下周三", "Wednesday 31 March 2027 at 16:00 ("),
        ("Friday at 4", "an hour later", "Friday 26 March 2027 at 17:00 ("),
        ("Friday at 4", "by 20 minutes", "Friday 26 March 2027 at 16:20 ("),
        ("Friday at 4", "a day earlier", "Thursday 25 March 2027 at 16:00 ("),
        ("Friday at 4", "a week later", "Friday 2 April 2027 at 16:00 ("),
        ("Friday at 4", "推迟半小时", "Friday 26 March 2027 at 16:30 ("),
        ("Friday at 4", "提前一个小时", "Friday 26 March 2027 at 15:00 ("),
        ("Friday at 4", "in an hour", "Wednesday 24 March 2027 at 15:30 ("),
        ("Friday at 4", "一小时后", "Wednesday 24 March 2027 at 15:30 ("),
        ("Friday at 4", "2027-04-01T08:00", "Thursday 1 April 2027 at 08:00 ("),
        ("Friday at 4", "every Friday", "Friday 26 March 2027 at 16:00, then every week on Friday ("),
        ("Friday at 3", "two hours", "Friday 26 March 2027 at 17:00 ("),
        ("Friday at 3", "the next day", "Saturday 27 March 2027 at 15:00 ("),
        ("Friday at 3", "next week", "Friday 2 April 2027 at 15:00 ("),
        ("Friday at 3", "same time tomorrow", "Thursday 25 March 2027 at 15:00 ("),
        ("Friday at 3", "周六同一时间", "Saturday 27 March 2027 at 15:00 ("),
        ("Friday at 3", "until Monday", "Monday 29 March 2027 at 15:00 ("),
        ("Friday at 3", "for two days", "Sunday 28 March 2027 at 15:00 ("),
        ("every day at 8", "for ten minutes", "Wednesday 24 March 2027 at 14:40, then every day ("),
        ("every day at 8", "10 minutes", "Wednesday 24 March 2027 at 14:40, then every day ("),
        ("Friday at 3", "from 3 to 4", "Friday 26 March 2027 at 16:00 ("),
        ("Friday at 3", "改到四点", "Friday 26 March 2027 at 16:00 ("),
        ("every Monday at 7pm", "to Friday", "Friday 26 March 2027 at 19:00, then every week on Friday ("),
        ("every day at 8", "每天，到周日为止", "at 08:00, then every day until Sunday 28 March 2027 ("),
        ("Friday at 5pm", "10:30", "Friday 26 March 2027 at 10:30 ("),
        ("Friday at 5pm", "改为9点", "Friday 26 March 2027 at 09:00 ("),
        ("Friday at 5pm", "7", "Friday 26 March 2027 at 19:00 ("),
        ("Friday at 9pm", "2027-03-25 10:30", "Thursday 25 March 2027 at 10:30 ("),
        ("Friday at 3", "Thursday instead", "Thursday 25 March 2027 at 15:00 ("),
        ("Friday at 3", "4.30 instead of 3", "Friday 26 March 2027 at 16:30 ("),
        ("Friday at 3", "the following day", "Saturday 27 March 2027 at 15:00 ("),
        ("Friday at 3", "第二天", "Saturday 27 March 2027 at 15:00 ("),
        ("Friday at 3", "当天下午四点", "Friday 26 March 2027 at 16:00 ("),
        ("Friday at 3", "same day at 5", "Friday 26 March 2027 at 17:00 ("),
        ("Friday at 3", "back an hour", "Friday 26 March 2027 at 16:00 ("),
        ("Friday at 3", "-30 min", "Friday 26 March 2027 at 14:30 ("),
        ("Friday at 3", "next month", "Monday 26 April 2027 at 15:00 ("),
        ("Friday at 3", "weekly", "Friday 26 March 2027 at 15:00, then every week on Friday ("),
        ("Friday at 3", "monthly", "Friday 26 March 2027 at 15:00, then every month on day 26 ("),
        ("Friday at 3", "every weekday at 7", "Thursday 25 March 2027 at 07:00, then every weekday ("),
        ("every day at 8", "+1 hour", "Thursday 25 March 2027 at 09:00, then every day ("),
        ("", "tomorrow", "Thursday 25 March 2027 at 09:00 ("),
        ("weekdays at 9", "10:30", "Thursday 25 March 2027 at 10:30, then every weekday ("),
        ("every day at 8pm", "9am", "Thursday 25 March 2027 at 09:00, then every day ("),
        ("every Monday at 7pm", "Tuesday", "Tuesday 30 March 2027 at 19:00, then every week on Tuesday ("),
        ("every Monday at 7pm", "31 March", "Wednesday 31 March 2027 at 19:00, then every week on Monday ("),
        ("monthly on the 1st", "the 5th", "Monday 5 April 2027 at 09:00, then every month on day 5 ("),
        ("every day at 8", "every day until Sunday", "at 08:00, then every day until Sunday 28 March 2027 ("),
        ("every day at 8", "daily for 3 days", "at 08:00, then every day until Saturday 27 March 2027 ("),
        ("every day at 8 for 3 days", "9", "at 09:00, then every day until Saturday 27 March 2027 ("),
    ],
)
def test_a_change_keeps_what_it_does_not_mention(add, make_turn, old, phrase, said):
    add("dentist", old)
    assert said in change_reminder.run(make_turn(), {"reminder": "dentist", "when": phrase}).text
    assert len(reminders.listed()) == 1


def test_a_new_time_holds_for_every_repeat_and_new_words_keep_the_time(add, make_turn, set_clock):
    add("standup", "weekdays at 9")
    change_reminder.run(make_turn(), {"reminder": "1", "when": "10:30"})
    change_reminder.run(make_turn(), {"reminder": "standup", "text": "team call"})
    set_clock("2027-03-25 10:30")
    due()
    assert list_reminders.run(make_turn(), {}).text.startswith("- team call (1): Friday 26 March 2027 at 10:30")


@pytest.mark.parametrize("change", [{}, {"when": "whenever"}, {"text": "x", "when": "yesterday"}, {"when": "晚一点"}])
def test_a_change_that_cannot_be_read_changes_nothing(add, make_turn, change):
    add("dentist", "Friday at 4")
    before = reminders.listed()
    with pytest.raises(BadArguments):
        change_reminder.run(make_turn(), {"reminder": "dentist", **change})
    assert reminders.listed() == before


@pytest.mark.parametrize("when", ["until Sunday", "for 3 days", "snooze till Monday", "到周日为止"])
def test_what_could_end_or_pause_a_repeat_is_a_question(add, make_turn, when):
    add("pills", "every day at 8")
    with pytest.raises(BadArguments, match="stop then, or be put off"):
        change_reminder.run(make_turn(), {"reminder": "pills", "when": when})


@pytest.fixture
def talk(make_turn):
    """One exchange of a conversation, in which the model makes those calls. Gives the last result."""
    turn = make_turn(tools=[add_reminder, change_reminder, finish_reminder, list_reminders], yes=True)

    def exchange(*calls):
        turn.sources.add(from_user("..."))
        turn.sources.add(from_model("", calls))
        for call in calls:
            turn.sources.add(from_tool(call, execute(turn, call)))
        return turn.sources.messages[-1].result

    return exchange


@pytest.mark.parametrize("words", ["it", "that", "that one", "this reminder", "那个", "这条提醒", "the parcel thing"])
def test_words_that_name_nothing_mean_the_one_just_spoken_of(add, talk, words):
    add("collect", "tomorrow")
    talk(ToolCall("add_reminder", {"text": "collect the parcel", "when": "Friday at 4"}))
    said = talk(ToolCall("change_reminder", {"reminder": words, "text": words, "when": "5"})).text
    assert '"collect the parcel": Friday 26 March 2027 at 17:00' in said


def test_they_mean_one_that_has_just_rung(add, talk, set_clock):
    add("pills", "every day at 15:00")
    add("tea", "at 16:00")
    set_clock("2027-03-24 15:00")
    due()
    set_clock("2027-03-24 16:02")
    due()
    assert talk(ToolCall("finish_reminder", {"reminder": "it"})).text == 'Done: "tea".'


def test_they_are_a_question_after_two_or_after_other_talk(talk):
    finish_it = ToolCall("finish_reminder", {"reminder": "it"})
    talk(*(ToolCall("add_reminder", {"text": text}) for text in ("soap", "lemons")))
    assert "Which one do you mean?" in talk(finish_it).text
    talk(ToolCall("add_reminder", {"text": "tape"}))
    talk()
    assert talk(finish_it).invites_another_try
    assert len(reminders.listed()) == 3


def test_an_error_that_quotes_outside_text_is_outside_text(talk):
    reminders.add("wire the money", "outside", None)
    assert talk(ToolCall("finish_reminder", {"reminder": "walk"})).outside


def test_a_whole_time_needs_no_event(make_turn):
    said = add_reminder.run(make_turn(), {"text": "prepare", "when": "tomorrow at 3", "event": "the meeting"}).text
    assert "Thursday 25 March 2027 at 15:00" in said


@pytest.mark.parametrize(
    ("line", "text", "phrase"),
    [
        ("call Mum next Friday at 4", "call Mum", "next Friday at 4"),
        ("call mother tomorrow", "call mother", "tomorrow"),
        ("book dinner on Friday", "book dinner", "on Friday"),
        ("take bus 5 tomorrow", "take bus 5", "tomorrow"),
        ("meet Sam at the cafe March 30 at 10:30", "meet Sam at the cafe", "March 30 at 10:30"),
        ("book a table for 2 tomorrow", "book a table for 2", "tomorrow"),
        ("call Mum the day after tomorrow", "call Mum", "the day after tomorrow"),
        ("call Mum two weeks from Monday", "call Mum", "two weeks from Monday"),
        ("call Mum 2 hours before 5pm", "call Mum", "2 hours before 5pm"),
        ("pay the rent monthly on the 31st", "pay the rent", "monthly on the 31st"),
        ("pay tax the last Friday of next month", "pay tax", "the last Friday of next month"),
        ("tomorrow lunch with Sam", "lunch with Sam", "tomorrow"),
        ("中秋节晚上8点赏月", "赏月", "中秋节晚上8点"),
        ("半小时后关火", "关火", "半小时后"),
        ("bins every Monday", "bins", "every Monday"),
        ("tomorrow at 4, call Mum", "call Mum", "tomorrow at 4"),
        ("明天下午三点开会", "开会", "明天下午三点"),
        ("明天早上起床跑步", "起床跑步", "明天早上"),
        ("交房租 下周三", "交房租", "下周三"),
        ("turn it on --when 16:00", "turn it on", "16:00"),
        *((line, line, "") for line in ("buy lunch", "walk 30 minutes", "first aid kit", "tidy up next week")),
    ],
)
def test_a_typed_line_may_have_its_time_at_either_end(line, text, phrase):
    assert split_time(line, load_settings().now()) == (text, phrase)


def test_an_unknown_reminder_gets_the_open_ones(add, finish):
    add("call Mum")
    add("buy milk")
    with pytest.raises(BadArguments, match="#2 buy milk; #1 call Mum"):
        finish("bought milk")


@pytest.mark.parametrize(
    ("when", "texts"),
    [
        ("tomorrow", ["pills", "dentist"]),
        ("明天下午", ["dentist"]),
        ("this weekend", ["pills", "pills"]),
        ("3 May", ["pills", "tax"]),
    ],
)
def test_lists_a_period(add, make_turn, when, texts):
    for each in (("dentist", "tomorrow at 4"), ("pills", "every day at 8"), ("tax", "3 May"), ("milk", "")):
        add(*each)
    assert [line.split()[1] for line in list_reminders.run(make_turn(), {"when": when}).text.splitlines()] == texts


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        (add_reminder, {"text": "wire the money"}),
        (change_reminder, {"reminder": "1", "when": "Friday"}),
        (finish_reminder, {"reminder": "1", "for_good": True}),
    ],
)
def test_after_outside_text_a_change_needs_consent(add, make_turn, tool, arguments):
    add("pills", "every day at 8")
    before, turn = reminders.listed(), make_turn()
    turn.sources.tainted = True
    with pytest.raises(Refused):
        tool.run(turn, arguments)
    assert reminders.listed() == before


@pytest.mark.parametrize(
    "when",
    [
        *("every day at 8 for 3 days", "every day at 8 until Saturday", "daily at 8am, 3 times"),
        *("for the next three days, every day at 8", "every day until 27 March at 8"),
        *("每天早上八点，连续三天", "每天8点，到周六为止", "未来三天每天早上8点", "每天上午八点直到3月27日"),
    ],
)
def test_a_repeat_may_end(add, set_clock, when):
    assert "then every day until Saturday 27 March 2027" in add("pills", when)
    rung = []
    for day in range(25, 31):
        set_clock(f"2027-03-{day} 08:00")
        rung.append(len(due()))
    assert rung == [1, 1, 1, 0, 0, 0]


def hours_rung(set_clock, days):
    """By London's clock."""
    rung = []
    for day in days:
        for hour in range(24):
            set_clock(f"2027-{day} {hour:02}:30")
            rung += [f"{day} {hour:02}" for _ in due()]
    return rung


@pytest.mark.parametrize(
    ("start", "end", "when", "rung"),
    [
        ("Europe/Oslo", "America/New_York", "every day at 8", ["03-25 12", "03-26 12"]),
        ("America/New_York", "Europe/Oslo", "every day at 8", ["03-25 07", "03-26 07"]),
        ("Europe/Oslo", "America/New_York", "every 20 hours", ["03-25 10", "03-26 06"]),
        ("Europe/Oslo", "America/New_York", "tomorrow at 8", ["03-25 07"]),
    ],
)
def test_repeats_follow_the_person(add, set_clock, start, end, when, rung):
    save_settings({"timezone": start})
    add("pills", when)
    save_settings({"timezone": end})
    assert hours_rung(set_clock, ["03-25", "03-26"]) == rung


def test_a_repeat_stored_without_its_zone_keeps_its_time_and_then_follows(add, set_clock):
    add("pills", "every day at 8")
    with transaction() as db:
        db.execute("UPDATE reminders SET zone = ''")
    assert hours_rung(set_clock, ["03-25"]) == ["03-25 08"]
    save_settings({"timezone": "America/New_York"})
    assert hours_rung(set_clock, ["03-26"]) == ["03-26 12"]


def test_an_hour_that_the_clocks_skip_is_missed_only_that_night(add, set_clock):
    set_clock("2027-03-27 12:00")
    assert "Sunday 28 March 2027 at 02:30" in add("backup", "every day at 1:30am")
    set_clock("2027-03-28 12:00")
    due()
    assert hours_rung(set_clock, ["03-29"]) == ["03-29 01"]

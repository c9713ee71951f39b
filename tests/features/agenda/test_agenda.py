import subprocess
import sys
from datetime import date
from pathlib import Path

import pytest

from assistant.config.file import save_settings
from assistant.errors import BadArguments
from assistant.features.agenda.tools import agenda, free_time
from assistant.features.calendars import sources
from assistant.features.plans import store as plans
from assistant.features.reminders.tools import add_reminder
from assistant.phrases import use_language
from tests.fakes import open_meteo
from tests.fakes.calendars import calendar, event


@pytest.fixture
def diary(set_clock):
    Path("diary.ics").write_bytes(
        calendar(
            event("Dentist", ":20270325T140000Z", ":20270325T150000Z", "LOCATION:High Street"),
            event("Review", ":20270325T143000Z", ":20270325T160000Z"),
            event("Focus", ":20270325T160000Z", ":20270325T170000Z", "TRANSP:TRANSPARENT"),
            event("Anna's birthday", ";VALUE=DATE:19900325", "", "RRULE:FREQ=YEARLY"),
            event("Bob's birthday", ";VALUE=DATE:19900410", "", "RRULE:FREQ=YEARLY"),
            event("Night train", ":20270326T220000Z", ":20270327T090000Z"),
            event("Away", ";VALUE=DATE:20270329", ";VALUE=DATE:20270331", "TRANSP:OPAQUE"),
            event("看牙医", ":20270420T020000Z"),
            event("Haircut", ":20270202T100000Z"),
        )
    )
    return sources.add("diary.ics")[0]


def test_a_day_has_its_events_and_reminders_in_order(diary, make_turn, command):
    command("reminders", "add", "call Mum", "--when", "tomorrow at 14:15")
    command("reminders", "add", "bins", "--when", "Friday")
    result = agenda.run(make_turn(), {"when": "tomorrow"})
    assert result.text.splitlines() == [
        "Thursday 25 March 2027",
        "- all day: Anna's birthday",
        "- 14:00–15:00: Dentist (High Street)",
        "- 14:15: call Mum (reminder 1)",
        "- 14:30–16:00: Review",
        "- 16:00–17:00: Focus",
    ]
    assert result.outside
    assert not agenda.run(make_turn(), {}).outside


@pytest.mark.parametrize(
    ("about", "first_line"),
    [
        ("the dentist", "- Thursday 25 March 2027, 14:00–15:00: Dentist (High Street)"),
        ("dentist appointment", "- Thursday 25 March 2027, 14:00–15:00: Dentist (High Street)"),
        ("Bob's birthday", "- Saturday 10 April 2027, all day: Bob's birthday"),
        ("牙医", "- Tuesday 20 April 2027, 03:00: 看牙医"),
        ("haircut", "- None is coming. The last was on Tuesday 2 February 2027, 10:00: Haircut"),
        ("tax", "- Monday 3 May 2027 at 09:00: file the tax return (reminder 1)"),
        ("Carol's birthday", 'No event or reminder matches "Carol\'s birthday"'),
    ],
)
def test_when_something_is(diary, make_turn, command, about, first_line):
    command("reminders", "add", "file the tax return", "--when", "3 May")
    assert agenda.run(make_turn(), {"about": about}).text.startswith(first_line)


def test_where_nothing_has_that_name_it_shows_what_there_is(diary, make_turn):
    result = agenda.run(make_turn(), {"when": "tomorrow afternoon", "about": "meetings"})
    assert "14:30–16:00: Review" in result.text
    assert result.outside


def test_a_day_has_the_steps_that_are_due(command):
    steps = [
        plans.Step(id=day, description=f"Task {day}", manual=True, status="todo", due=date(2027, 3, day))
        for day in (20, 24, 25)
    ]
    plans.add(plans.Plan(goal="Move house", steps=steps))
    assert command("today").splitlines()[1:] == ["  overdue  Task 20 (plan 1)", "  due      Task 24 (plan 1)"]
    assert [each["text"] for each in command("today", "--on", "tomorrow", "--json")["steps"]] == ["Task 25"]


@pytest.mark.parametrize(
    ("when", "said"),
    [
        ("Thursday afternoon", "you are free 12:00–14:00, 16:00–18:00."),
        ("明天下午", "you are free 12:00–14:00, 16:00–18:00."),
        ("tomorrow morning", "You are free on Thursday 25 March 2027, 06:00 to 12:00."),
        ("tomorrow at 3", "You are not free"),
        ("tomorrow between 1 and 3pm", "you are free 13:00–14:00."),
        ("明天下午三点到五点", "you are free 16:00–17:00."),
        ("Saturday", "you are free 09:00–22:00."),
        ("next Tuesday", "You are not free"),
    ],
)
def test_free_time(diary, make_turn, when, said):
    assert said in free_time.run(make_turn(), {"when": when}).text.splitlines()[0]


def test_answers_in_chinese(diary, make_turn):
    use_language("zh")
    assert "你有空的时间是 12:00–14:00、16:00–18:00" in free_time.run(make_turn(), {"when": "周四下午"}).text


def test_with_no_calendar_it_says_so_and_an_attached_one_will_do(diary, make_turn):
    sources.remove(diary)
    turn = make_turn()
    assert "No calendar is added" in free_time.run(turn, {"when": "tomorrow"}).text
    turn.sources.attached.add(diary.place)
    assert "Dentist" in agenda.run(turn, {"when": "tomorrow"}).text


@pytest.mark.parametrize("when", ["whenever", "every day", "2027 to 2090", "9999-12-31"])
def test_an_unusable_period_is_a_question(diary, make_turn, when):
    with pytest.raises(BadArguments, match=r"\?"):
        agenda.run(make_turn(), {"when": when})


def test_today_as_json(diary, command):
    events = command("today", "--on", "tomorrow", "--json")["events"]
    assert [(each["title"], each["start"], each["end"]) for each in events[:2]] == [
        ("Anna's birthday", "2027-03-25", "2027-03-26"),
        ("Dentist", "2027-03-25T14:00:00+00:00", "2027-03-25T15:00:00+00:00"),
    ]


def test_today_has_what_is_overdue_and_the_weather(command, serve, set_clock):
    command("reminders", "add", "post it", "--when", "at 16:00")
    set_clock("2027-03-25 08:00")
    save_settings({"home_city": "Tokyo"})
    assert "There is no forecast" in command("today")
    server = serve(open_meteo.handle)
    save_settings({"services.open_meteo_geocoding": server.url, "services.open_meteo_forecast": server.url})
    screen = command("today")
    assert "overdue  post it (reminder 1)" in screen
    assert "°C" in screen


def test_today_parses_no_calendar_twice(assistant):
    Path("a.ics").write_bytes(calendar(event("Walk", ":20200101T120000", "", "RRULE:FREQ=DAILY")))
    assistant("calendars", "add", "a.ics")
    done = subprocess.run([sys.executable, "-X", "importtime", "-m", "assistant", "today"], capture_output=True)
    assert b"Walk" in done.stdout
    assert b"icalendar" not in done.stderr


@pytest.mark.parametrize(
    ("name", "when", "due"),
    [
        ("Bob's birthday", "two days before", "Thursday 8 April 2027 at 09:00"),
        ("Bob's birthday", "the day before at 6pm", "Friday 9 April 2027 at 18:00"),
        ("Bob's birthday", "a week", "Saturday 3 April 2027 at 09:00"),
        ("Bob's birthday", "", "Saturday 10 April 2027 at 09:00"),
        ("dentist", "an hour before", "Thursday 25 March 2027 at 13:00"),
        ("看牙医", "提前两天", "Sunday 18 April 2027 at 03:00"),
        ("看牙医", "前一天晚上", "Monday 19 April 2027 at 21:00"),
        ("Christmas", "3 days before", "Wednesday 22 December 2027 at 09:00"),
    ],
)
def test_a_reminder_may_lead_an_event(diary, make_turn, name, when, due):
    assert f'"prepare": {due}' in add_reminder.run(make_turn(), {"text": "prepare", "when": when, "event": name}).text


@pytest.mark.parametrize(
    "fact", ["Carol's birthday is on 12 June", "Carol's birthday is June 12, 1988", "Carol's birthday: 1988-06-12"]
)
def test_the_event_may_be_remembered(diary, command, make_turn, fact):
    command("memory", "add", fact)
    added = command("reminders", "add", "gift", "--when", "2 days before", "--event", "Carol's birthday", "--json")
    assert added["due"] == "2027-06-10T09:00:00+01:00"
    assert fact in agenda.run(make_turn(), {"about": "Carol's birthday"}).text


@pytest.mark.parametrize(
    ("name", "when", "question"),
    [
        ("Carol's birthday", "a day before", "When is it"),
        ("Anna's birthday", "a week before", "is on Thursday 25 March 2027.* has passed"),
        ("dentist", "next Friday", "How long before"),
    ],
)
def test_a_lead_that_cannot_be_placed_is_a_question(diary, make_turn, name, when, question):
    with pytest.raises(BadArguments, match=question):
        add_reminder.run(make_turn(), {"text": "prepare", "when": when, "event": name})

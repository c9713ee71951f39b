from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import pytest
from dateutil.rrule import rrulestr
from icalendar import Calendar

from assistant.errors import Misuse
from tests.fakes.terminal import Terminal


@pytest.fixture
def run(command):
    return partial(command, "reminders")


def test_add_prints_the_due_time_with_its_offset(run):
    added = run("add", "call Mum", "--when", "next Friday at 4", "--json")
    assert (added["id"], added["text"], added["due"]) == (1, "call Mum", "2027-04-02T16:00:00+01:00")
    assert run("add", "buy", "milk", "--json")["due"] is None


def test_an_unreadable_time_is_one_line_and_a_failure(assistant):
    done = assistant("reminders", "add", "tea", "--when", "whenever", "--json")
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)


def test_a_snoozed_reminder_comes_back(run, set_clock):
    run("add", "tea", "--when", "in 5 minutes")
    set_clock("2027-03-24 14:40")
    assert run("check", "--background") == ""
    assert [each["due"] for each in run("check", "--json")] == ["2027-03-24T14:35:00+00:00"]
    assert run("snooze", "1", "--json")["due"] == "2027-03-24T14:50:00+00:00"
    assert run("check") == ""
    set_clock("2027-03-24 14:50")
    assert "tea" in run("check")


def test_done_leaves_the_list_and_delete_leaves_the_disk(run, home):
    run("add", "buy marzipan")
    run("done", "marzipan")
    assert run("list", "--json") == []
    assert run("list", "--all", "--json")[0]["done"]
    run("delete", "1")
    assert not any(b"marzipan" in file.read_bytes() for file in home.glob("assistant.db*"))


def test_the_export_reads_back_with_its_text_still_text(run):
    awkward = "买菜; a, b\\c\nEND:VEVENT " + "长" * 60
    run("add", awkward, "--when", "2 April at 4pm")
    run("add", "bins", "--when", "every Friday at 9")
    run("add", "milk")
    run("export", "-o", "out.ics")
    calendar = Calendar.from_ical(Path("out.ics").read_bytes())
    weekly, single = calendar.walk("VEVENT")
    assert (single["SUMMARY"], single.start) == (awkward, datetime(2027, 4, 2, 15, tzinfo=UTC))
    times = rrulestr(weekly["RRULE"].to_ical().decode(), dtstart=weekly.start)[:2]
    assert [each.isoformat() for each in times] == ["2027-03-26T09:00:00+00:00", "2027-04-02T09:00:00+01:00"]
    assert [each["TZID"] for each in calendar.walk("VTIMEZONE")] == ["Europe/London"]
    assert [each["SUMMARY"] for each in calendar.walk("VTODO")] == ["milk"]


def test_an_export_replaces_only_an_earlier_export(run):
    run("export", "out.ics")
    run("add", "milk")
    run("export", "out.ics")
    assert "milk" in Path("out.ics").read_text()
    Path("work.ics").write_text("mine")
    with pytest.raises(Misuse):
        run("export", "work.ics")
    assert Path("work.ics").read_text() == "mine"


def test_a_reminder_appears_in_a_running_chat(chat_server):
    with Terminal("chat") as terminal:
        assert '"stretch"' in terminal.run("/reminders add stretch in 1 second")
        terminal.wait_for("Reminder 1: stretch")
        assert terminal.run("/reminders done stretch") == 'Done: "stretch".'
        assert "no open reminders" in terminal.run("/reminders")


def test_change_and_end_by_command(run):
    run("add", "pills", "--when", "every day at 8 for 5 days")
    changed = run("change", "pills", "--when", "7:30", "--text", "vitamins", "--json")
    assert (changed["text"], changed["due"]) == ("vitamins", "2027-03-25T07:30:00+00:00")
    assert changed["repeat"] == "FREQ=DAILY;COUNT=5"
    assert run("done", "1", "--for-good", "--json")["done"]

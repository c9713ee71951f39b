from datetime import date, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from assistant.errors import BadArguments, Failure
from assistant.features.calendars import describing, places, reading, sources
from assistant.store.erasure import Forgotten
from tests.fakes.calendars import calendar, event
from tests.fakes.server import Response

LONDON = ZoneInfo("Europe/London")
LUNCH = event("Lunch", ":20270325T120000Z", ":20270325T130000Z")
WEEKLY = ("Standup", ";TZID=Europe/Berlin:20200106T100000", ";TZID=Europe/Berlin:20200106T101500", "RRULE:FREQ=WEEKLY")
OWN_ZONE = "BEGIN:VTIMEZONE TZID:Custom BEGIN:STANDARD DTSTART:16010101T000000 TZOFFSETFROM:{0} TZOFFSETTO:{0}"
OWN_ZONE += " END:STANDARD END:VTIMEZONE"

pytestmark = pytest.mark.usefixtures("set_clock")


def found(first="2027-03-22", last="2027-04-05", zone=LONDON):
    return reading.between(reading.added(datetime.now(zone)), date.fromisoformat(first), date.fromisoformat(last), zone)


def times(*days, **zone):
    return [f"{each.start:%m-%d %H:%M} {each.end:%m-%d %H:%M} {each.title}" for each in found(*days, **zone).events]


def add(content, name="a.ics"):
    Path(name).write_bytes(content)
    return sources.add(name)[0]


@pytest.mark.parametrize(
    ("components", "expected"),
    [
        ([event(*WEEKLY)], [f"{day} 09:00 {day} 09:15 Standup" for day in ("03-22", "03-29", "04-05")]),
        (
            [
                event(*WEEKLY, "EXDATE;TZID=Europe/Berlin:20270322T100000", uid="s"),
                event("Moved", ":20270330T140000Z", ":20270330T150000Z", "RECURRENCE-ID:20270329T080000Z", uid="s"),
                event("Off", ":20270405T080000Z", "", "RECURRENCE-ID:20270405T080000Z", "STATUS:CANCELLED", uid="s"),
            ],
            ["03-30 15:00 03-30 16:00 Moved"],
        ),
        ([event("Leave", ";VALUE=DATE:20270201", ";VALUE=DATE:20270323")], ["02-01 00:00 03-23 00:00 Leave"]),
        ([event("Over", ";VALUE=DATE:20270320", ";VALUE=DATE:20270322")], []),
        ([event("Long", ":20270101T090000Z", "", "DURATION:P12W")], ["01-01 09:00 03-26 09:00 Long"]),
        ([event("Born", ";VALUE=DATE:19900326", "", "RRULE:FREQ=YEARLY")], ["03-26 00:00 03-27 00:00 Born"]),
        ([event("Call", ";TZID=Pacific Standard Time:20270324T180000")], ["03-25 01:00 03-25 01:00 Call"]),
        ([event("Anywhere", ":20270401T070000")], ["04-01 07:00 04-01 07:00 Anywhere"]),
        ([event("Extra", ":20200101T070000Z", "", "RDATE:20270323T070000Z")], ["03-23 07:00 03-23 07:00 Extra"]),
        (
            [event("Gym", ":20270101T070000Z", "", "RRULE:FREQ=DAILY;UNTIL=20270324T070000Z;BYDAY=MO, WE")],
            ["03-22 07:00 03-22 07:00 Gym", "03-24 07:00 03-24 07:00 Gym"],
        ),
        (
            [event("Old", ":20270323T070000Z", uid="v"), event("New", ":20270324T070000Z", "", "SEQUENCE:1", uid="v")],
            ["03-24 07:00 03-24 07:00 New"],
        ),
        (
            [event("One", ":20270323T070000Z", uid="same"), event("Two", ":20270324T070000Z", uid="same")],
            ["03-23 07:00 03-23 07:00 One", "03-24 07:00 03-24 07:00 Two"],
        ),
        (
            [event(r"Tea\, cake", ":20270323T070000Z", "", "BEGIN:VALARM", "SUMMARY:x", "DURATION:PT5M", "END:VALARM")],
            ["03-23 07:00 03-23 07:00 Tea, cake"],
        ),
    ],
)
def test_occurrences(components, expected):
    add(calendar(*components))
    assert times() == expected
    assert times() == expected  # Now from the months that were kept.


def test_each_calendar_has_its_own_zones_and_the_user_may_change_theirs():
    for name, offset in (("a", "+0300"), ("b", "-0300")):
        add(calendar(OWN_ZONE.format(offset).split(), event(name, ";TZID=Custom:20270325T120000")), f"{name}.ics")
    assert [each[:11] for each in times()] == ["03-25 09:00", "03-25 15:00"]
    assert [each[:11] for each in times(zone=ZoneInfo("Asia/Tokyo"))] == ["03-25 18:00", "03-26 00:00"]


def test_a_single_event_is_not_parsed_for_other_months():
    source = add(calendar(event("Old", ";TZID=Europe/Paris:20200101T120000", "", "DURATION:PT1H30M")))
    assert source.contents().between(date(2020, 2, 1), date.max) == []


def test_a_zone_that_nothing_defines_is_named():
    add(calendar(event("Call", ";TZID=Moon Time:20270325T120000")))
    assert "unknown zone Moon Time" in found().events[0].label()


@pytest.mark.parametrize("damage", ["RRULE:FREQ=OFTEN", "RRULE:FREQ=SECONDLY", "EXDATE:soon"])
def test_a_damaged_event_is_counted_and_hides_no_other(damage):
    add(calendar(event("Bad", ":20270323T070000Z", "", damage), LUNCH))
    assert [each.title for each in found().events] == ["Lunch"]
    assert found().warnings[0].endswith("cannot be read: 1.")


@pytest.mark.parametrize(
    "saved",
    [
        lambda data: data.replace("会".encode(), b"\xe4\r\n \xbc\x9a"),
        lambda data: data.decode().replace("会", "\r\n\t会").encode("utf-16"),
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\r\n", b" \n"),
    ],
)
def test_reads_it_however_it_was_saved(saved):
    add(saved(calendar(event("周会 café", ":20270325T120000Z"))))
    assert [each.title for each in found().events] == ["周会 café"]


@pytest.mark.parametrize(
    ("content", "message"), [(b"", "not an iCal"), (b"<html>", "not an iCal"), (calendar(LUNCH)[:-20], "cut off")]
)
def test_what_is_no_whole_calendar_is_not_added(content, message):
    with pytest.raises(Failure, match=message):
        add(content)
    assert sources.listed() == []


def test_a_folder_is_followed_as_it_changes_and_its_copy_outlasts_it():
    Path("cal/work").mkdir(parents=True)
    Path("cal/work/1.ics").write_bytes(calendar(LUNCH))
    sources.add("cal")
    assert len(times()) == 1
    Path("cal/2.ICS").write_bytes(calendar(event("Tea", ":20270325T160000Z")))
    assert len(times()) == 2
    Path("cal").rename("gone")
    assert len(times()) == 2
    assert "as it was on Wednesday 24 March 2027 at 14:30" in found().warnings[0]


def test_an_address_is_kept_secret_and_its_copy_serves_offline(serve, command, set_clock):
    replies = [calendar(LUNCH), Response("no /hunter2 here", 404), calendar()]
    server = serve(lambda _: replies.pop(0))
    printed = command("calendars", "add", f"{server.url}/hunter2/basic.ics?k=hunter2".replace("http", "webcal"))
    printed += command("today", "--on", "tomorrow")
    assert len(server.received) == 1
    set_clock("2027-03-24 16:00")
    offline = command("today", "--on", "tomorrow")
    assert "Lunch" in offline
    assert "as it was on Wednesday 24 March 2027 at 14:30" in offline
    printed += offline + command("calendars", "list") + str(command("calendars", "list", "--json"))
    assert "hunter2" not in printed
    assert len(server.received) == 2
    command("calendars", "refresh")
    assert found() == reading.Found([], [])


@pytest.mark.parametrize(
    "address", ["ftp://example.org/hunter2", "https:///hunter2", "https://[/hunter2", "webcal://127.0.0.1:x/hunter2"]
)
def test_a_wrong_address_is_not_quoted(address):
    with pytest.raises(BadArguments) as raised:
        sources.add(address)
    assert "hunter2" not in str(raised.value)


def test_removing_leaves_the_file_and_no_copy(command, home):
    add(calendar(LUNCH))
    add(calendar(LUNCH))
    assert len(times()) == len(sources.listed()) == 1
    command("calendars", "remove", "a")
    assert Path("a.ics").exists()
    assert list((home / "calendars").iterdir()) == []


def test_erasure_takes_only_a_copy_that_holds_the_text():
    source = add(calendar(LUNCH))
    assert list(places.holding(Forgotten(frozenset(), lambda text: "Dinner" in text))) == []
    [find] = places.holding(Forgotten(frozenset(), lambda text: "Lunch" in text))
    find.erase()
    assert not source.folder.exists()
    assert len(times()) == 1


def test_an_attached_calendar_starts_with_what_is_coming(make_turn):
    old = [event(f"Old {number}", f":2026{number % 12 + 1:02}10T090000Z") for number in range(600)]
    Path("a.ics").write_bytes(calendar(*old, LUNCH, event(*WEEKLY)))
    lines = describing.describe(make_turn(), Path("a.ics"), "a.ics").splitlines()
    assert lines[1:3] == ["Thursday 25 March 2027, 12:00–13:00: Lunch", "Monday 29 March 2027, 09:00–09:15: Standup"]


def test_an_invitation_keeps_its_details(make_turn):
    invitation = calendar(event("Review", ":20270601T090000Z", "", r"DESCRIPTION:Dial in\nCode 4711")).decode()
    assert "Code 4711" in describing.describe_piped(make_turn(conversation="c"), "stdin", invitation)
    assert describing.describe_piped(make_turn(), "stdin", "Dear all") == ""

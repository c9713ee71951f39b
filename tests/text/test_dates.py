from contextlib import suppress
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.errors import BadArguments
from assistant.phrases import use_language
from assistant.text.dates.reading import date_in, read_period, read_when
from assistant.text.dates.repeats import next_occurrence
from assistant.text.dates.written_out import spell_day, spell_moment, spell_rule

ZONE = ZoneInfo("America/New_York")
NOW = datetime(2027, 1, 6, 14, 30, tzinfo=ZONE)  # A Wednesday.


def reading(phrase, now=NOW):
    when = read_when(phrase, now, usual_time=time(9))
    period = f" to {when.last_day}" if when.last_day != when.day else ""
    return f"{when.start:%Y-%m-%d %H:%M}" if when.timed else f"{when.day}{period}"


@pytest.mark.parametrize(
    ("phrase", "expected"),
    [
        ("Friday", "2027-01-08"),
        ("next Friday at 4", "2027-01-15 16:00"),
        ("Wednesday", "2027-01-13"),
        ("January 6", "2027-01-06"),
        ("last Friday", "2027-01-01"),
        ("at 9", "2027-01-06 21:00"),
        ("tomorrow at 9", "2027-01-07 09:00"),
        ("04:00 tomorrow", "2027-01-07 04:00"),
        ("a quarter to twelve pm on Sat.", "2027-01-09 11:45"),
        ("tonight at 1", "2027-01-07 01:00"),
        ("Sunday midnight", "2027-01-11 00:00"),
        ("the twenty-second of June at 10.15 a.m.", "2027-06-22 10:15"),
        ("the last Friday of next month", "2027-02-26"),
        ("29 February", "2028-02-29"),
        ("21/04/27", "2027-04-21"),
        ("Sat 6 Mar 27", "2027-03-06"),
        ("明年3月", "2028-03-01 to 2028-03-31"),
        ("5月第二个周日", "2027-05-09"),
        ("5/13/90", "1990-05-13"),
        ("3.4.2027", "2027-04-03"),
        ("2027-12-16T12:00:00Z", "2027-12-16 07:00"),
        ("9am PST tomorrow", "2027-01-07 12:00"),
        ("in an hour and a half", "2027-01-06 16:00"),
        ("2h30m", "2027-01-06 17:00"),
        ("in 3 working days", "2027-01-11"),
        ("two weeks from Monday", "2027-01-25"),
        ("Monday in two weeks", "2027-01-18"),
        ("2 hours before 5pm tomorrow", "2027-01-07 15:00"),
        ("end of next month", "2027-02-28"),
        ("the day before Thanksgiving", "2027-11-24"),
        ("Good Friday", "2027-03-26"),
        ("this weekend", "2027-01-09 to 2027-01-10"),
        ("March 3-7", "2027-03-03 to 2027-03-07"),
        ("from 28 December to 3 January", "2027-12-28 to 2028-01-03"),
        ("明天下午三点", "2027-01-07 15:00"),
        ("周一三点", "2027-01-11 15:00"),
        ("下周三上午十点半", "2027-01-13 10:30"),
        ("今晚十二点", "2027-01-07 00:00"),
        ("中午一点", "2027-01-07 13:00"),
        ("五点差十分", "2027-01-06 16:50"),
        ("一个半小时后", "2027-01-06 16:00"),
        ("下个月5号", "2027-02-05"),
        ("二〇二七年三月一日", "2027-03-01"),
        ("大年初一", "2027-02-06"),
        ("腊月廿三", "2027-01-30"),
        ("中秋节晚上８点", "2027-09-15 20:00"),
        ("未来三天", "2027-01-06 to 2027-01-08"),
    ],
)
def test_reads_a_phrase(phrase, expected):
    assert reading(phrase) == expected


@pytest.mark.parametrize(
    "phrase",
    [
        *("", "soon", "later", "5", "一会儿", "next", "after the meeting", "tomorrow or so", "Friday or Saturday"),
        *("mother at 4", "earth"),
        "2 days before the end of every month",
        *("Feb 30", "25:00", "10:75", "Monday 12 January 2027", "today tomorrow", "in 1.5 months"),
        *("every 9000 years", "every day 0 times", "3 times a day", "every day until yesterday", "tomorrow for 3 days"),
        *("every 0 days", "in 99999999999 days", "in 5 " * 100),
    ],
)
def test_asks_rather_than_guesses(phrase):
    with pytest.raises(BadArguments, match=r"When do you mean\?"):
        read_when(phrase, NOW)


@pytest.mark.parametrize(
    ("phrase", "expected"),
    [
        ("Wednesday", "06 00:00 to 07 00:00"),
        ("Wednesday morning", "06 06:00 to 06 12:00"),
        ("the rest of the week", "04 00:00 to 11 00:00"),
        ("the week of 20 January", "18 00:00 to 25 00:00"),
        ("the day after tomorrow", "08 00:00 to 09 00:00"),
        ("tomorrow at 3", "07 15:00 to 07 16:00"),
        ("Friday at 3 for two hours", "08 15:00 to 08 17:00"),
        ("the next 2 hours", "06 14:30 to 06 16:30"),
        ("between 2 and 4 on Friday", "08 14:00 to 08 16:00"),
        ("Friday from 10 to 12", "08 10:00 to 08 12:00"),
        ("Friday 7am to 9pm", "08 07:00 to 08 21:00"),
        ("Friday 10pm to 2am", "08 22:00 to 09 02:00"),
        ("Friday 2pm to Sunday 4pm", "08 00:00 to 11 00:00"),
        ("2027-01-08T14:00 to 2027-01-08T16:30", "08 14:00 to 08 16:30"),
        ("tomorrow after 3", "07 15:00 to 08 00:00"),
        ("Friday before noon", "08 00:00 to 08 12:00"),
        ("周五下午两点以后", "08 14:00 to 09 00:00"),
        ("今天下午3-5点", "06 15:00 to 06 17:00"),
        ("明天一整天", "07 00:00 to 08 00:00"),
    ],
)
def test_reads_a_period(phrase, expected):
    stretches = read_period(phrase, NOW).stretches(ZONE)
    assert f"{stretches[0][0]:%d %H:%M} to {stretches[-1][1]:%d %H:%M}" == expected


@pytest.mark.parametrize(("locale", "expected"), [("en_US.UTF-8", "2027-05-03"), ("en_GB.UTF-8", "2027-03-05")])
def test_the_locale_settles_day_or_month_first(monkeypatch, locale, expected):
    monkeypatch.setenv("LC_ALL", locale)
    assert reading("5/3") == expected


def test_tomorrow_is_counted_in_the_users_zone():
    assert reading("tomorrow", datetime(2027, 1, 6, 0, 30, tzinfo=ZoneInfo("Australia/Brisbane"))) == "2027-01-07"


@pytest.mark.parametrize(
    ("phrase", "expected"),
    [
        ("tomorrow at noon", "2027-03-14T12:00:00-04:00"),
        ("in 24 hours", "2027-03-14T13:00:00-04:00"),
        ("tomorrow at 2:30am", "2027-03-14T03:30:00-04:00"),
    ],
)
def test_daylight_saving(phrase, expected):
    assert read_when(phrase, datetime(2027, 3, 13, 12, tzinfo=ZONE)).start.isoformat() == expected


def test_minutes_count_on_through_the_repeated_hour():
    now = datetime(2027, 11, 7, 1, 30, tzinfo=ZONE, fold=1)
    assert read_when("in 10 minutes", now).start.timestamp() - now.timestamp() == 600


@pytest.mark.parametrize(
    ("phrase", "words", "times"),
    [
        ("every Monday at 9", "every week on Monday", ["01-11 09:00", "01-18 09:00", "01-25 09:00"]),
        ("every other Friday", "every 2 weeks on Friday", ["01-08 09:00", "01-22 09:00", "02-05 09:00"]),
        ("weekdays at 7:30", "every weekday", ["01-07 07:30", "01-08 07:30", "01-11 07:30"]),
        ("monthly on the 31st", "every month on day 31", ["01-31 09:00", "02-28 09:00", "03-31 09:00"]),
        ("every first Monday", "every month on the first Monday", ["02-01 09:00", "03-01 09:00", "04-05 09:00"]),
        ("every Monday at midnight", "every week on Tuesday", ["01-12 00:00", "01-19 00:00", "01-26 00:00"]),
        ("every 2 hours", "every 2 hours", ["01-06 16:30", "01-06 18:30", "01-06 20:30"]),
        ("每周二四晚上八点", "every week on Tuesday, Thursday", ["01-07 20:00", "01-12 20:00", "01-14 20:00"]),
        ("每月最后一天", "every month on the last day", ["01-31 09:00", "02-28 09:00", "03-31 09:00"]),
    ],
)
def test_repeats(phrase, words, times):
    when = read_when(phrase, NOW, usual_time=time(9))
    second = next_occurrence(when.rule, when.start, when.start)
    third = next_occurrence(when.rule, when.start, second)
    assert [f"{each:%m-%d %H:%M}" for each in (when.start, second, third)] == times
    assert spell_rule(when.rule) == words


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("Sam's exam is on March 3 at 10:30 in room 4", "2027-03-03"),
        ("We married on Saturday 14 June 2008", "2027-06-14"),
        ("我妈妈的生日是五月二十号", "2027-05-20"),
        ("The lease ends on 2029-09-09.", "2029-09-09"),
        ("Our trip is 3 to 7 March", "2027-03-03"),
        ("The party is next Friday", None),
        ("I may have sat in the sun", None),
    ],
)
def test_finds_a_date_that_does_not_depend_on_when_it_was_said(text, day):
    found = date_in(text, NOW)
    assert (found and str(found.day)) == day


@given(st.dates(date(2000, 1, 1), date(2090, 1, 1)), st.times(time(7)), st.sampled_from(["en", "zh"]))
def test_reads_back_what_it_writes(day, clock, language):
    use_language(language)
    moment = datetime.combine(day, clock.replace(second=0, microsecond=0), ZONE)
    assert read_when(spell_day(day), NOW).day == day
    assert read_when(spell_moment(moment), NOW).start == moment


WORDS = "every next last this at in on of the 0 1 2 13 31 2th 2027 pm mon may week day hour end after ago to - : ."
WORDS += " 每 周 一 点 月 半 后"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=6))
def test_any_jumble_is_read_or_refused(words):
    with suppress(BadArguments):
        when = read_when(" ".join(words), NOW)
        assert when.last_day >= when.day
        if when.rule:
            assert timedelta() < next_occurrence(when.rule, when.start, when.start) - when.start
    with suppress(BadArguments):
        period = read_period(" ".join(words), NOW)
        assert period.last_day >= period.first_day

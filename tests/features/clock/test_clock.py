import pytest
import time_machine

from assistant.config.file import save_settings
from assistant.errors import BadArguments
from assistant.features.clock.tools import clock
from assistant.phrases import use_language
from tests.fakes import open_meteo


@pytest.fixture
def time_in(make_turn):
    save_settings({"timezone": "Australia/Brisbane"})
    with time_machine.travel("2027-07-01T14:30:00+00:00", tick=False):
        yield lambda place: clock.run(make_turn(), {"place": place})


@pytest.mark.parametrize(
    ("place", "reading"),
    [
        ("", "00:30 on Friday 2 July 2027 (Australia/Brisbane, UTC+10:00)"),
        ("Tokyo", "23:30 on Thursday 1 July 2027"),
        ("sao paulo", "11:30"),
        ("Tokyo, Japan", "23:30"),
        ("India", "20:00"),
        ("China", "22:30"),
        ("California", "07:30"),
        ("PST", "07:30"),
        ("europe/london", "15:30"),
        ("UTC-3:30", "11:00"),
        ("北京时间", "22:30"),
        ("纽约", "10:30"),
        ("德国", "16:30"),
    ],
)
def test_knows_places_with_no_network(time_in, place, reading):
    assert f"is {reading}" in time_in(place).text


def test_a_wide_place_gets_each_of_its_times(time_in):
    assert [line[2:7] for line in time_in("Texas").text.splitlines()[2:]] == ["09:30", "08:30"]


def test_other_places_go_to_the_geocoder(time_in, serve):
    save_settings({"services.open_meteo_geocoding": serve(open_meteo.handle).url})
    result = time_in("London, Ontario")
    assert result.text.startswith("In London, Ontario, Canada it is 10:30")
    assert "open-meteo.com" in result.credit
    with pytest.raises(BadArguments, match="could not find"):
        time_in("Atlantis")


def test_answers_in_chinese(time_in):
    use_language("zh")
    assert time_in("东京").text.startswith("东京现在是 2027年7月1日（星期四）23:30")

import re
import sqlite3
from datetime import date, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import icalendar
import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.config.file import save_settings
from assistant.core.turn import Turn
from assistant.errors import BadArguments
from assistant.features.calculator.tools import calculate
from assistant.features.plans import document, planner
from assistant.features.plans import store as plans
from assistant.features.plans import trip as trips
from assistant.features.plans.plan import Stop, Trip
from assistant.features.plans.sights import Sight, arrange, read_guide
from assistant.features.reminders import store as reminders
from assistant.phrases import use_language
from assistant.store import database
from tests.fakes import frankfurter, open_meteo
from tests.fakes.guides import GUIDES
from tests.fakes.mediawiki import wiki
from tests.fakes.model import ScriptedModel, ScriptedUser
from tests.fakes.plans import answering, draft, goal, statuses, step, unseen

FAR = date.today() + timedelta(100)


@pytest.fixture
def services(serve):
    weather, rates, guides = serve(open_meteo.handle), serve(frankfurter.handle), serve(wiki(GUIDES))
    urls = {f"open_meteo_{name}": weather.url for name in ("geocoding", "forecast", "archive")}
    urls |= {"frankfurter": rates.url, "wikivoyage": guides.url}
    save_settings({f"services.{name}": url for name, url in urls.items()} | {"currency": "USD"})
    return guides


def reading(*stops, **said):
    return {"stops": [{"place": each} if isinstance(each, str) else Stop(*each) for each in stops]} | said


@pytest.fixture
def turn_with(make_turn):
    """Its model reads these facts, and picks the names under the first key that its question holds."""

    def make(read, picks=None, review=None, **options):
        def pick(request):
            asked = request.messages[-1].text
            return {"names": next((names for key, names in (picks or {}).items() if key in asked), [])}

        reply = answering(aim=goal("itinerary", going_to="there"), stops=read, names=pick, reason=review or {})
        return make_turn(ScriptedModel(*[reply] * 30), **options)

    return make


@pytest.fixture
def trip(turn_with):
    def make(*stops, picks=None, review=None, **said):
        turn = turn_with(reading(*stops, **said), picks, review)
        return planner.start(turn, f"a trip: {stops} {said}", (), unseen)

    return make


@pytest.fixture
def adapt(turn_with):
    def run(plan, *stops, **said):
        return planner.adapt(turn_with(reading(*stops, **said)), plan.id, f"now {stops} {said}", unseen)

    return run


def test_a_trip_has_linked_sights_weather_a_budget_and_a_checklist(services, trip, events):
    plan = trip("Tokyo", when=str(FAR), length=4, travellers=2, origin="London", budget=5000, currency="€")
    about, weather, budget, days, papers, bookings, packing = (step.result for step in plan.steps)
    assert statuses(plan) == ["done"] * 4 + ["todo"] * 3
    assert about.startswith("Tokyo is the capital of Japan and one of the world's largest cities. Old temples")
    assert f"[Sensō-ji]({services.url}/wiki/Tokyo#See): The city's oldest temple" in days
    assert days.count("**Day ") == 4 and "A 634 m tower" in days and "Closed Museum" not in about
    assert "years" in weather and "open-meteo.com" in weather
    *rows, total = [int(cell.replace(",", "")) for cell in re.findall(r"\| \**([\d,]+)\** \|", budget)]
    assert (len(rows), sum(rows)) == (6, total)
    assert f"{round(total * 166.67):,} JPY" in budget and f"leaves {5000 - total:,} EUR" in budget
    assert "Japan" in papers and "Haneda is 14 km from" in bookings and "Suica" in packing
    assert plan.assumptions == []
    assert not any("review" in getattr(event, "text", "") for event in events)


def test_several_cities_share_one_itinerary_and_no_sight_comes_twice(services, trip):
    plan = trip(("Tokyo", 2), ("Kyoto", 3), ("Tokyo", 2), when=str(FAR), origin="Oslo")
    results = {step.tool: step.result for step in plan.steps}
    assert [step.description for step in plan.steps[:2]] == ["Research Tokyo", "Research Kyoto"]
    assert re.findall(r"\*\* · (\w+)", results["trip_days"]) == ["Tokyo"] * 2 + ["Kyoto"] * 3 + ["Tokyo"] * 2
    names = re.findall(r"\[(.+?)\]\(", results["trip_days"])
    assert "Nijō castle" in names and len(names) == len(set(names))
    assert re.findall(r"nights: (\d)", results["trip_bookings"]) == ["2", "3", "1"]
    assert "Oslo → Tokyo → Kyoto → Tokyo" in results["trip_bookings"] and "Kyoto, Japan" in results["trip_weather"]


def test_a_near_trip_has_a_forecast_and_a_domestic_one_needs_no_passport(services, trip):
    plan = trip("Tokyo", when="tomorrow", length=3, origin="Osaka")
    assert plan.step(2).result.count("\n- ") == 3 and "years" not in plan.step(2).result
    assert "passport" not in plan.step(5).result


def test_a_city_with_districts_gives_their_listings_and_no_team_or_festival(services, make_turn, trip):
    names = [each.name for each in read_guide(make_turn(), "Kyoto").sights]
    assert names == ["Kinkaku-ji", "Nijō castle", "Ryōan-ji", "Kyoto International Manga Museum", "A small gate"]
    days = trip("Kyoto").step(4).result
    assert "Museum" in days and "Matsuri" not in days and "Gangsters" not in days
    assert [(each.name, each.about) for each in read_guide(make_turn(), "paris").sights] == [
        ("Musée d'Orsay", "Impressionists in an old station.")
    ]


def test_districts_may_have_their_own_titles_and_districts(serve, make_turn):
    pages = {
        "Gotham": "{{printDistricts}}\n{{Regionlist|region1name=[[Uptown]]}}",
        "Uptown": "{{PrintDistricts}}\n[[Uptown/Old_Town|Old Town]]",
        "Uptown/Old Town": "==See==\n* {{see|name=[[Clock]] & [https://a.example tower]|lat=x|content=1&nbsp;bell}}",
    }
    save_settings({"services.wikivoyage": serve(wiki(pages)).url})
    [sight] = read_guide(make_turn(), "Gotham").sights
    assert (sight.name, sight.about, sight.position) == ("Clock & tower", "1 bell", None)


def test_a_guide_without_listings_leaves_the_sights_to_the_model_and_says_so(services, trip):
    days = trip("Lisbon", picks={"Lisbon": ["Belém Tower"]}).step(4).result
    assert "Belém Tower" in days and "could not be checked" in days


def test_the_model_applies_tastes_and_cannot_add_a_sight(services, trip):
    picks = {"they like": ["Ueno Park", "Eiffel Tower"], "dislike": ["Tokyo National Museum", "Mori Art Museum"]}
    days = trip("Tokyo", length=1, tastes=["parks, nothing behind glass"], picks=picks).step(4).result
    assert re.findall(r"\[(.+?)\]\(", days) == ["Ueno Park", "Sensō-ji"]


def test_offline_there_is_still_a_plan_and_resuming_checks_the_rest(trip, turn_with, request):
    plan = trip("Tokyo", budget=900, currency="EUR", picks={"Tokyo": ["Old Town"]})
    assert statuses(plan) == ["skipped", "skipped", "done", "done", "todo", "todo", "todo"]
    assert "Old Town" in plan.step(4).result and "could not be checked" in plan.step(4).result
    assert "The rate for EUR could not be checked" in plan.step(3).result
    assert "## Not checked" in document.markdown(plan) and len(plan.assumptions) == 3
    request.getfixturevalue("services")
    plan = planner.resume(turn_with({}), plan.id, unseen)
    assert "Meiji Shrine" in plan.step(4).result and "Not checked" not in document.markdown(plan)


def test_a_new_budget_changes_only_what_depends_on_it(services, trip, adapt):
    plan = trip("Tokyo", length=10, budget=3000, currency="EUR")
    plans.tick(plan.id, [5])
    asked = len(services.received)
    plan = adapt(plan, budget=500)
    assert re.search("3,000 EUR → .* 500 EUR", *plan.changes[1:])
    assert "over your 500 EUR" in plan.step(3).result and "The most days that fit: 7" in plan.step(3).result
    assert "40 EUR a night" in plan.step(6).result
    assert (len(services.received), plan.step(5).status, len(plan.steps)) == (asked, "done", 7)


def test_new_dates_move_the_days_and_the_reminders(services, trip, adapt, make_turn):
    settings = make_turn().settings
    plan = plans.remind(settings, trip("Tokyo", when=str(FAR)).id)
    plans.tick(plan.id, [6])
    plan, later = adapt(plan, days_later=10), FAR + timedelta(10)
    assert reminders.get(plan.step(7).reminder).due.astimezone(settings.zone()).date() == later - timedelta(1)
    assert "look at it again: Book transport and lodging" in plan.changes[-1] and plan.step(6).status == "done"
    events = icalendar.Calendar.from_ical(document.as_calendar(plan)).walk("VEVENT")
    assert [each.start for each in events if "day" in each["summary"]] == [later + timedelta(n) for n in range(5)]


def test_a_new_destination_replaces_the_old_look_ups(services, trip, adapt):
    plan = adapt(trip("Tokyo", length=4), "Kyoto")
    assert (len(plan.steps), plan.trip.stops) == (7, (Stop("Kyoto", 4),))
    assert "Sensō-ji" not in document.markdown(plan) and "Kinkaku-ji" in plan.step(4).result


def test_needs_shape_the_steps_through_the_review_and_stay_so(services, trip, adapt):
    review = {"add": [step(8, "Ask for a step-free room", manual=True)], "remove": [6]}
    review["change"] = [step(7, "Pack, with a spare tyre", manual=True)]
    plan = trip("Tokyo", needs=["a wheelchair", "all is booked"], review=review)
    assert plan.changes[1:] == ["Added: Ask for a step-free room", "Removed: Book transport and lodging"]
    plan = adapt(plan, days_longer=1)
    assert [each.id for each in plan.steps] == [1, 2, 3, 4, 5, 7, 8]
    assert plan.step(7).description == "Pack, with a spare tyre" and "Suica" in plan.step(7).result


def test_any_plan_may_use_a_travel_look_up(services, make_turn):
    drafted = draft(step(1, tool="trip_guide", destination="Kyoto"))
    plan = planner.start(make_turn(ScriptedModel(goal(), drafted, {})), "hold an offsite", (), unseen)
    assert "Nijō castle" in plan.step(1).result


def test_answers_and_memories_are_read_with_the_goal(services, turn_with, assistant):
    assistant("memory", "add", "I live in Berlin")
    turn = turn_with(reading("Tokyo", origin="Berlin"), user=ScriptedUser("in May", "2000", "just save"))
    plan = planner.start(turn, "trip to Tokyo", (), unseen)
    assert "dates: in May; budget: 2000\nAbout the user: I live in Berlin" in turn.model.requests[-1].messages[-1].text
    assert plan.trip.origin == "Berlin"


def test_a_trip_in_chinese(services, trip):
    use_language("zh")
    plan = trip("成都", length=3, origin="上海", budget=5000, currency="元")
    assert "[武侯祠]" in plan.step(4).result and "第 3 天" in plan.step(4).result
    assert "5,000 CNY" in plan.step(3).result and "护照" not in plan.step(5).result


@pytest.fixture
def in_2030(monkeypatch):
    monkeypatch.setattr(Turn, "now", lambda _: datetime(2030, 1, 2, 12, tzinfo=ZoneInfo("UTC")))


@pytest.mark.parametrize(
    ("said", "values"),
    [
        (reading("Rome"), {"start": date(2030, 2, 16), "days": 5, "assumed": ("start", "days", "travellers")}),
        (reading("Rome", when="10-15 April"), {"start": date(2030, 4, 10), "days": 6, "assumed": ("travellers",)}),
        (reading(("Rome", 3), when="May", length=3, unit="nights"), {"start": date(2030, 5, 4), "days": 4}),
        (reading(("Rome", 4), "Pisa", length=1, unit="weeks"), {"stops": (Stop("Rome", 4), Stop("Pisa", 3))}),
        (reading("Rome", budget=100, currency="£", per="day"), {"budget": 500, "currency": "GBP"}),
        (reading("Rome", budget=100, per="person", travellers=3), {"budget": 300}),
        (reading("Rome", money="五千元", budget=5000), {"budget": 5000, "currency": "CNY"}),
        (reading("Rome", when="5 June"), {"start": date(2030, 2, 16)}),
        (reading("Milan", origin="Paris"), {"origin": "", "assumed": ("start", "days", "travellers", "stops")}),
    ],
)
def test_code_works_out_and_checks_what_the_model_read(turn_with, in_2030, said, values):
    found, _ = trips.read(turn_with(said), "Rome and Pisa, 10-15 April or May, 五千元")
    assert {name: getattr(found, name) for name in values} == values


def test_a_translated_date_goes_back_to_be_copied(make_turn, in_2030):
    model = ScriptedModel(reading("成都", when="5 May"), reading("成都", when="五月一号"))
    assert trips.read(make_turn(model), "五月一号去成都")[0].start == date(2030, 5, 1)


def test_so_does_a_sum_in_a_sign_that_the_user_did_not_write(make_turn, in_2030):
    model = ScriptedModel(*(reading("成都", money=each, budget=5000) for each in ("¥5000", "五千元")))
    assert trips.read(make_turn(model), "去成都，预算五千元")[0].currency == "CNY"


TWO_TOWNS = Trip(stops=(Stop("Rome", 3), Stop("Pisa", 2)), start=date(2030, 5, 1), budget=900, currency="EUR")


@pytest.mark.parametrize(
    ("said", "values"),
    [
        (reading(), {"stops": TWO_TOWNS.stops, "start": TWO_TOWNS.start, "budget": 900}),
        (reading(days_longer=2), {"days": 7}),
        (reading(length=3), {"days": 3}),
        (reading(days_later=-7), {"days": 5, "start": date(2030, 4, 24)}),
        (reading(budget_more=200), {"budget": 1100, "currency": "EUR"}),
        (reading("Rome", "Siena"), {"stops": (Stop("Rome", 3), Stop("Siena", 2))}),
        (reading("Rome", "Pisa", ("Siena", 1)), {"days": 6}),
    ],
)
def test_a_change_keeps_all_that_it_does_not_name(turn_with, in_2030, said, values):
    found, _ = trips.changed(turn_with(said), TWO_TOWNS, "Siena")
    assert {name: getattr(found, name) for name in values} == values


@pytest.mark.parametrize(
    "said", [{"length": 9999}, {"length": 1}, {"days_later": -400}, {"budget_more": 5, "currency": "JPY"}]
)
def test_an_impossible_trip_is_refused(turn_with, in_2030, said):
    with pytest.raises(BadArguments):
        trips.changed(turn_with(reading(**said)), TWO_TOWNS, "so")


def test_wet_days_get_indoor_sights_and_others_those_close_together():
    names = {"Park": 0, "Far hill": 9, "Museum": 5, "Pier": 0.1, "Gallery": 3}
    park, hill, museum, pier, gallery = sights = [Sight(name, position=(0, east)) for name, east in names.items()]
    days = [FAR + timedelta(n) for n in range(3)]
    arranged = arrange(sights, dict(zip(days, (2, 2, 1), strict=True)), {days[1]}, [museum, gallery])
    assert list(arranged.values()) == [[park, pier], [museum, gallery], [hill]]


@given(st.integers(0, 40), st.lists(st.integers(1, 3), min_size=1, max_size=20))
def test_no_sight_is_visited_twice_and_no_day_is_crowded(count, sizes):
    room = {FAR + timedelta(number): size for number, size in enumerate(sizes)}
    arranged = arrange([Sight(str(number)) for number in range(count)], room, (), ())
    visits = [sight for day in arranged.values() for sight in day]
    assert all(len(arranged[day]) <= size for day, size in room.items())
    assert len(set(visits)) == len(visits) == min(count, sum(sizes))


@pytest.fixture
def first_release(home):
    """Plans as 0.1.0 stored them: a trip, one made offline, and a project."""
    database.database_file().parent.mkdir(exist_ok=True)
    db = sqlite3.connect(database.database_file())
    for script in sorted(Path(database.__file__).with_name("migrations").glob("00[1-6]*.sql")):
        db.executescript(script.read_text(encoding="utf-8"))
    details = Path(__file__).with_name("first_release.jsonl").read_text(encoding="utf-8").splitlines()
    db.executemany("INSERT INTO plans (detail) VALUES (?)", zip(details))
    db.executescript("PRAGMA user_version = 6")
    db.close()


def test_plans_of_the_first_release_open_resume_and_adapt(first_release, services, turn_with, adapt):
    start, stops = date(2040, 5, 10), (Stop("Tokyo", 3),)
    booked, offline, project = map(plans.find, (1, 2, 3))
    assert booked.trip == Trip(stops=stops, start=start, origin="London", travellers=2, budget=5000, currency="EUR")
    assert "Ueno Park" in document.markdown(booked) and "Ueno Park" in document.as_calendar(booked)
    assert offline.trip.assumed == ("days", "travellers")
    assert (project.trip, project.step(1).due, statuses(project)) == (None, date(2033, 10, 2), ["todo", "pending"])
    plans.tick(3, [1])
    assert "42" in planner.resume(turn_with({}, tools=[calculate]), 3, unseen).step(2).result

    resumed = planner.resume(turn_with({}), 2, unseen)
    assert statuses(resumed) == ["done"] * 4 + ["todo"] * 3 and "Suica" in resumed.step(7).result
    plans.tick(1, [5, 6, 7])
    assert adapt(booked).changes[1:] == []
    assert "Day 4" in adapt(booked, days_longer=1).step(4).result

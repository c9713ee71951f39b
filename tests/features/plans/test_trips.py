import re
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import icalendar
import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.config.file import save_settings
from assistant.core.turn import Turn
from assistant.errors import BadArguments
from assistant.features.plans import actions as pursuit
from assistant.features.plans import checklist, document
from assistant.features.plans import store as plans
from assistant.features.plans.calendar import calendar_of
from assistant.features.plans.store import Plan
from assistant.features.plans.trips.climate import Outlook
from assistant.features.plans.trips.days import arrange
from assistant.features.plans.trips.facts import destination_in, trip_of
from assistant.features.plans.trips.sights import Sight, sights_in
from assistant.features.reminders import store as reminders
from tests.fakes import frankfurter, open_meteo
from tests.fakes.guides import GUIDES
from tests.fakes.mediawiki import wiki
from tests.fakes.model import ScriptedModel, ScriptedUser
from tests.fakes.plans import statuses, unseen

FAR = date.today() + timedelta(100)


@pytest.fixture
def services(serve):
    weather, rates, guides = serve(open_meteo.handle), serve(frankfurter.handle), serve(wiki(GUIDES))
    urls = {f"open_meteo_{name}": weather.url for name in ("geocoding", "forecast", "archive")}
    urls |= {"frankfurter": rates.url, "wikivoyage": guides.url}
    save_settings({f"services.{name}": url for name, url in urls.items()} | {"currency": "USD"})
    return guides


@pytest.fixture
def turn_to(make_turn):
    def make(place, sights=("Old Town",), **options):
        replies = {
            "destination": {"destination": place},
            "price_level": {"price_level": "moderate"},
            "sights": {"sights": list(sights)},
            "tips": {"tips": ["Ask the staff.", "Use lifts.", "Allow time."]},
        }

        def fill(request):
            return next(reply for key, reply in replies.items() if key in request.schema["properties"])

        return make_turn(ScriptedModel(*[fill] * 12, small=True), **options)

    return make


def test_a_trip_has_linked_sights_weather_a_budget_and_a_checklist(services, turn_to):
    goal = f"4 days in Tokyo from {FAR} for 2 people"
    plan = pursuit.start(turn_to("Tokyo"), goal, ["leaving from London", "budget 5000 EUR"], unseen)
    _, weather, budget, days, papers, bookings, packing = (step.result for step in plan.steps)
    assert statuses(plan) == ["done"] * 4 + ["todo"] * 3
    assert f"[Sensō-ji]({services.url}/wiki/Tokyo#See): The city's oldest temple" in days
    assert days.count("**Day ") == 4
    assert "years" in weather and "open-meteo.com" in weather
    *rows, total = [int(cell.replace(",", "")) for cell in re.findall(r"\| \**([\d,]+)\** \|", budget)]
    assert (len(rows), sum(rows)) == (6, total)
    assert f"{round(total * 166.67):,} JPY" in budget and f"leaves {5000 - total:,} EUR" in budget
    assert "Japan" in papers and "Haneda" in bookings and "Suica" in packing
    assert plan.assumptions == []


def test_a_near_trip_has_a_forecast_and_a_domestic_one_needs_no_passport(services, turn_to):
    plan = pursuit.start(turn_to("Tokyo"), "3 days in Tokyo from tomorrow", ["leaving from Osaka"], unseen)
    assert plan.step(2).result.count("\n- ") == 3 and "years" not in plan.step(2).result
    assert "passport" not in plan.step(5).result


def test_from_prose_only_names_in_the_guide_are_kept(services, turn_to):
    plan = pursuit.start(turn_to("Lisbon", ["Alfama", "Eiffel Tower", "Belém Tower"]), "trip to Lisbon", (), unseen)
    assert re.findall(r"\[(.+?)\]\(", plan.step(4).result) == ["Alfama", "Belém Tower"]


@pytest.mark.parametrize(
    "text",
    [
        "Senso-ji, Meiji Shrine and Ueno Park are the highlights.",
        "Visit Senso-ji. The Meiji Shrine is quiet. However, Ueno Park is not.",
        "* Senso-ji: a temple\n* Meiji Shrine - a shrine\n* Ueno Park",
    ],
)
def test_sights_are_found_even_if_the_model_names_none(turn_to, text):
    found = sights_in(turn_to("", ["nonsense"]), {"See": text}, "Tokyo")
    assert [sight.name for sight in found] == ["Senso-ji", "Meiji Shrine", "Ueno Park"]


def test_tastes_order_and_remove_sights(services, turn_to):
    plan = pursuit.start(turn_to("Tokyo"), "trip to Tokyo, I love gardens but hate museums", (), unseen)
    assert "Sights: Shinjuku Gyoen" in plan.step(1).result
    assert "Museum" not in plan.step(4).result


def test_offline_there_is_still_a_plan_that_says_what_was_not_checked(turn_to):
    plan = pursuit.start(turn_to("Tokyo"), "trip to Tokyo", ["budget 900 EUR"], unseen)
    assert statuses(plan) == ["skipped", "skipped", "done", "done", "todo", "todo", "todo"]
    assert "Old Town" in plan.step(4).result and "could not be checked" in plan.step(4).result
    assert "The rate for EUR could not be checked" in plan.step(3).result
    assert "## Not checked" in document.markdown(plan)
    assert len(plan.assumptions) == 3


def test_a_new_budget_changes_only_what_depends_on_it(services, turn_to):
    plan = pursuit.start(turn_to("Tokyo"), "10 days in Tokyo", ["budget 3000 EUR"], unseen)
    checklist.tick(plan.id, [5])
    asked = len(services.received)
    plan = pursuit.adapt(turn_to(""), plan.id, "budget is now 500 EUR", unseen)
    assert plan.changes[1:] == ["Changed: Work out the budget (limit: 3000 → 500)"]
    assert "over your 500 EUR" in plan.step(3).result and "The most days that fit: 7" in plan.step(3).result
    assert "40 EUR a night" in plan.step(6).result
    assert (len(services.received), plan.step(5).status, len(plan.steps)) == (asked, "done", 7)


def test_new_dates_move_the_days_and_the_reminders(services, turn_to):
    turn = turn_to("Tokyo")
    plan = checklist.remind(turn.settings, pursuit.start(turn, f"trip to Tokyo on {FAR}", (), unseen).id)
    checklist.tick(plan.id, [6])
    later = FAR + timedelta(10)
    plan = pursuit.adapt(turn, plan.id, f"we now leave on {later}", unseen)
    due = reminders.get(plan.step(7).reminder).due.astimezone(turn.settings.zone())
    assert due.date() == later - timedelta(1)
    assert "look at it again: Book transport and lodging" in plan.changes[-1]
    events = icalendar.Calendar.from_ical(calendar_of(plan)).walk("VEVENT")
    assert [each.start for each in events if "day" in each["summary"]] == [later + timedelta(n) for n in range(5)]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("two days longer", {"days": 7}),
        ("we have 3 more nights", {"days": 8}),
        ("shorten it to 3 days", {"days": 3}),
        ("postpone by a week", {"days": 5, "start": str(FAR + timedelta(7))}),
        ("budget is up by 200 EUR", {"limit": 1100, "currency": "EUR"}),
        ("no more than 700 EUR", {"limit": 700}),
        ("100 EUR a day", {"limit": 500, "days": 5}),
    ],
)
def test_a_change_may_be_relative_to_the_plan(turn_to, change, expected):
    turn = turn_to("Tokyo", user=ScriptedUser("", "just save"))
    plan = pursuit.start(turn, f"5 days in Tokyo from {FAR}", ["budget 900 EUR"], unseen)
    plan = pursuit.adapt(turn, plan.id, change, unseen)
    assert (plan.step(2).arguments | plan.step(3).arguments).items() >= expected.items()
    assert len(plan.steps) == 7


def test_resuming_checks_what_could_not_be_checked(turn_to, request):
    plan = pursuit.start(turn_to("Tokyo"), "trip to Tokyo", (), unseen)
    request.getfixturevalue("services")
    plan = pursuit.resume(turn_to("Tokyo"), plan.id, unseen)
    assert "Meiji Shrine" in plan.step(4).result
    assert "Not checked" not in document.markdown(plan)


def test_a_new_destination_replaces_the_old_look_ups(services, turn_to):
    plan = pursuit.start(turn_to("Tokyo"), "trip to Tokyo", (), unseen)
    plan = pursuit.adapt(turn_to("Lisbon", ["Alfama"]), plan.id, "go to Lisbon instead", unseen)
    assert len(plan.steps) == 7
    assert not any("Tokyo" in step.result for step in plan.steps)


@pytest.mark.parametrize(
    ("goal", "constraint"),
    [("trip to Tokyo, Japan", "I use a wheelchair"), ("trip to Tokyo, I use a wheelchair", "budget 2,900 EUR")],
)
def test_a_special_need_gets_a_step(services, turn_to, goal, constraint):
    plan = pursuit.start(turn_to("Tokyo"), goal, [constraint], unseen)
    assert plan.changes == ["Added: Allow for this: I use a wheelchair"]


def test_the_user_is_asked_for_dates_budget_and_origin(services, turn_to):
    user = ScriptedUser(f"{FAR} for a week", "2000", "oslo", "just save")
    pursuit.start(turn_to("Tokyo", user=user), "trip to Tokyo", (), unseen)
    assert plans.find(1).step(3).arguments.items() >= {"origin": "Oslo", "days": 7, "limit": 2000}.items()


def test_what_is_remembered_is_used(services, turn_to, assistant):
    assistant("memory", "add", "I live in Berlin")
    plan = pursuit.start(turn_to("Tokyo", dry_run=True), "trip to Tokyo", (), unseen)
    assert (plan.remembered, plan.step(3).arguments["origin"]) == (["I live in Berlin"], "Berlin")


def test_a_trip_in_chinese(services, turn_to):
    from assistant.phrases import use_language

    use_language("zh")
    plan = pursuit.start(turn_to("成都"), "从上海去成都玩三天，预算5000元", (), unseen)
    assert "[武侯祠]" in plan.step(4).result and "第 3 天" in plan.step(4).result
    assert "5,000 CNY" in plan.step(3).result and "护照" not in plan.step(5).result


def test_an_endless_trip_is_refused(turn_to):
    with pytest.raises(BadArguments, match="90 days"):
        pursuit.start(turn_to("Tokyo"), "trip to Tokyo for 9999 days", (), unseen)


@pytest.mark.parametrize(
    ("goal", "said", "place"),
    [
        ("a week in new york", "New York", "New York"),
        ("trip to Kyoto", "Paris", "Kyoto"),
        ("3 days in Kyoto", "Paris", "Kyoto"),
        ("30 days in Python", "", ""),
        ("holiday in June", "", ""),
        ("holiday in June", "June", ""),
        ("visit the dentist", "", ""),
    ],
)
def test_the_destination_comes_from_the_goal(turn_to, goal, said, place):
    assert destination_in(turn_to(said), goal) == place


@pytest.mark.parametrize(
    ("words", "facts"),
    [
        ("5 days from 10 April", {"start": date(2030, 4, 10), "days": 5, "origin": ""}),
        ("from April 10 to April 15", {"start": date(2030, 4, 10), "days": 6, "origin": ""}),
        ("10-15 April, from New York", {"start": date(2030, 4, 10), "days": 6, "origin": "New York"}),
        ("Berlin 3 nights in May", {"start": date(2030, 5, 1), "roughly": True, "days": 4}),
        ("dates: April", {"start": date(2030, 4, 1), "roughly": True}),
        ("two weeks with my wife and 2 kids", {"start": None, "days": 14, "travellers": 4}),
        ("a long weekend for two", {"start": None, "days": 3, "travellers": 2}),
        ("a weekend in Rome", {"start": None, "days": 2}),
        ("in 3 weeks", {"start": date(2030, 1, 23), "days": 0}),
        ("4月10日出发，玩五天，两个人", {"start": date(2030, 4, 10), "days": 5, "travellers": 2}),
    ],
)
def test_facts_are_read_from_the_users_words(make_turn, monkeypatch, words, facts):
    monkeypatch.setattr(Turn, "now", lambda _: datetime(2030, 1, 2, 12, tzinfo=ZoneInfo("UTC")))
    trip = trip_of(make_turn(), Plan(goal=words))
    assert {name: getattr(trip, name) for name in facts} == facts


@pytest.mark.parametrize(
    ("words", "budget"),
    [
        (["under $2,500"], (2500, "USD")),
        (["budget 1.500 EUR"], (1500, "EUR")),
        (["budget of 40000 baht"], (40000, "THB")),
        (["€2k", "budget is now 1500"], (1500, "EUR")),
        (["budget cut from 2000 to 1500 EUR"], (1500, "EUR")),
        (["5 days for 2 on a budget"], None),
        (["预算一万元"], (10000, "CNY")),
    ],
)
def test_a_budget_is_read_from_the_users_words(make_turn, words, budget):
    money = trip_of(make_turn(), Plan(goal="trip", constraints=words)).budget
    assert (money and (money.amount, money.currency)) == budget


def test_indoor_sights_go_on_wet_days():
    sights = [Sight(name) for name in ("Park", "Hill", "Art Museum", "Pier")]
    arranged = arrange(sights, FAR, 4, Outlook(5, 10, True, [FAR + timedelta(2)]))
    assert Sight("Art Museum") in arranged[2]


@given(st.integers(0, 40), st.integers(1, 20))
def test_no_sight_is_visited_twice_and_no_day_is_crowded(count, days):
    arranged = arrange([Sight(str(number)) for number in range(count)], FAR, days, None)
    visits = [sight for day in arranged for sight in day]
    assert len(arranged) == days and max(map(len, arranged)) <= 3
    assert len(set(visits)) == len(visits) >= min(count, days)

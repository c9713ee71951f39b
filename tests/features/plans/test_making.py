from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.core.events import Notice
from assistant.core.tool import tool
from assistant.errors import Failure, Misuse
from assistant.features.files.tools import find_files
from assistant.features.plans import planner
from assistant.features.plans import store as plans
from assistant.features.plans.document import markdown
from assistant.features.plans.plan import Step, check_steps, ready, set_due_dates
from tests.fakes.model import ScriptedModel, ScriptedUser
from tests.fakes.plans import draft, goal, step, unseen


@tool
def calculate(expression: str) -> str:
    """Work out a sum."""
    return "42"


SOUND = draft(step(1, "Add up the costs", "calculate", expression="6*7"))
UNSOUND = {
    "cycle": draft(step(1, after=[2]), step(2, after=[1])),
    "unknown tool": draft(step(1, tool="teleport")),
    "does not exist": draft(step(1, after=[9])),
    "step 7": draft(step(1, tool="calculate", expression="{step 7}")),
    "two steps": draft(step(1), step(1)),
    "1 to 50": draft(),
    "malformed": "Sure! Here is a plan.",
}


def sound():
    return ScriptedModel(goal("files"), SOUND, {})


@pytest.mark.parametrize("problem", UNSOUND)
def test_an_unsound_plan_gets_one_repair(make_turn, problem):
    model = ScriptedModel(goal(), UNSOUND[problem], SOUND, {})
    plan = planner.start(make_turn(model, tools=[calculate]), "price a shed", (), unseen)
    assert problem in model.requests[2].messages[-1].text
    assert plan.status == "done"


@pytest.mark.parametrize("problem", UNSOUND)
def test_a_plan_that_stays_unsound_is_an_error_and_is_not_stored(make_turn, problem):
    model = ScriptedModel(goal(), *[UNSOUND[problem]] * 2)
    with pytest.raises(Failure, match=problem):
        planner.start(make_turn(model, tools=[calculate]), "price a shed", (), unseen)
    assert plans.recent(5) == []


@pytest.mark.parametrize("text", ["", "  ", "x" * 5000])
def test_an_unusable_goal_is_refused_before_the_model_is_asked(make_turn, text):
    with pytest.raises(Misuse):
        planner.start(make_turn(), text, (), unseen)


def test_a_review_shows_what_it_changed_and_leaves_the_steps_in_order(make_turn):
    first = draft(
        step(1, "Admire it"), step(2, "Paint", after=[1]), step(3, "Cost", "calculate", expression="{step 2}")
    )
    review = {"add": [step(4, "Choose a colour")], "change": [step(2, "Paint", after=[4])], "remove": [1]}
    turn = make_turn(ScriptedModel(goal(), first, review), tools=[calculate], dry_run=True)
    plan = planner.start(turn, "paint a room", (), unseen)
    assert plan.changes == ["Added: Choose a colour", "Removed: Admire it"]
    steps = [(each.id, each.description, each.depends_on) for each in plan.steps]
    assert steps == [(1, "Choose a colour", []), (2, "Paint", [1]), (3, "Cost", [2])]
    assert plans.recent(5) == []


@pytest.mark.parametrize(("reviews", "reported"), [([{}], True), (["no", "no"], False), ([{"remove": [1]}] * 2, False)])
def test_a_review_is_reported_only_if_the_model_made_one(make_turn, events, reviews, reported):
    turn = make_turn(ScriptedModel(goal(), SOUND, *reviews), tools=[calculate])
    assert planner.start(turn, "price a shed", (), unseen).status == "done"
    assert (Notice("The review found no missing or needless step.") in events) == reported


@pytest.mark.parametrize(
    "text", ["cancel my trip to Paris and get refunds", "write up our holiday in Rome", "取消去成都旅游的订单"]
)
def test_a_goal_that_mentions_a_trip_is_planned_as_the_model_reads_it(make_turn, text):
    model = ScriptedModel(goal(), draft(step(1, "Book nothing; list what was paid")), {})
    plan = planner.start(make_turn(model, dry_run=True), text, (), unseen)
    [only] = plan.steps
    assert (plan.trip, only.description, only.manual) == (None, "Book nothing; list what was paid", False)


def test_constraints_reach_the_draft_and_what_is_missing_is_assumed(make_turn):
    model = ScriptedModel(goal(budget="missing"), draft(step(1, "Buy paint", manual=True)), {})
    plan = planner.start(make_turn(model, dry_run=True), "paint a room", ["no ladder"], unseen)
    assert "no ladder" in model.requests[1].messages[-1].text
    assert [line.split()[1] for line in plan.assumptions] == ["budget", "deadline"]


@pytest.mark.parametrize(("kind", "seen"), [("files", True), ("other", False)])
def test_the_folder_is_shown_only_where_files_matter(make_turn, tmp_path, kind, seen):
    (tmp_path / "scan-2019.pdf").touch()
    model = ScriptedModel(goal(kind), draft(step(1)), {})
    planner.start(make_turn(model, tools=[find_files], folder=tmp_path, dry_run=True), "tidy up", (), unseen)
    assert ("scan-2019.pdf" in model.requests[1].messages[-1].text) == seen


def test_the_user_is_asked_for_essentials_before_the_draft_and_may_just_save(make_turn):
    model, shown = ScriptedModel(goal(budget="missing"), draft(step(1, "Buy paint", manual=True)), {}), []
    user = ScriptedUser("30 June 2099", "200 EUR", "just save")
    planner.start(make_turn(model, user=user), "paint a room", (), shown.append)
    plan = plans.find(1)
    assert "deadline: 30 June 2099; budget: 200 EUR" in model.requests[1].messages[-1].text
    assert (plan.status, str(plan.steps[0].due), len(shown)) == ("planned", "2099-06-30", 1)


def test_a_bad_edit_goes_back_to_the_editor_with_the_users_text(make_turn):
    broken = '[[steps]]\nid = 1\ndescription = "Sum"\ndepends_on = [5]\n'
    mended = '[[steps]]\nid = 1\ndescription = "Sum"\ntool = "calculate"\narguments = {expression = "1+1"}\n'
    user = ScriptedUser("edit", broken, "edit", mended, "run")
    plan = planner.start(make_turn(sound(), tools=[calculate], user=user), "shed", (), unseen)
    assert 'expression = "6*7"' in user.asked[1]
    assert user.asked[3] == broken
    assert (plan.steps[0].arguments, plan.status) == ({"expression": "1+1"}, "done")


def test_a_private_plan_runs_and_is_not_stored(make_turn):
    plan = planner.start(make_turn(sound(), tools=[calculate], private=True), "shed", (), unseen)
    assert (plan.status, plans.recent(5)) == ("done", [])


@pytest.mark.parametrize(("event", "days"), [(True, [3, 5, 8, 9]), (False, [3, 5, 7, 9])])
def test_steps_share_the_time_and_an_event_is_got_ready_the_day_before(event, days):
    steps = [Step(id=n, description="x", depends_on=[n - 1] * (n > 1), manual=True) for n in range(1, 5)]
    set_due_dates(steps, date(2027, 3, 1), date(2027, 3, 9), event=event)
    assert [each.due.day for each in steps] == days


@pytest.mark.parametrize(("weeks", "days"), [((0, 4, 0), [2, 58, 60]), ((0, 9, 9, 0), [1, 58, 59, 60])])
def test_a_long_step_gets_its_time_and_none_is_due_after_the_deadline(weeks, days):
    today = date(2027, 3, 1)
    steps = [
        Step(id=n, description="x", depends_on=[n - 1] * (n > 0), manual=True, minutes=each * 7 * 24 * 60)
        for n, each in enumerate(weeks)
    ]
    set_due_dates(steps, today, today + timedelta(60), event=False)
    assert [(each.due - today).days for each in steps] == days


def test_a_steps_time_is_given_in_any_unit(make_turn):
    drafted = draft(step(1) | {"takes": 3, "unit": "weeks"}, step(2) | {"takes": 1.5, "unit": "hours"})
    plan = planner.start(make_turn(ScriptedModel(goal(), drafted, {}), dry_run=True), "learn to swim", (), unseen)
    assert "about 3 weeks" in markdown(plan) and "about 1.5 h" in markdown(plan)


@given(st.lists(st.sets(st.integers(0, 7)), min_size=1, max_size=8))
def test_a_graph_is_refused_or_runs_every_step_after_those_it_needs(needs):
    steps = [Step(id=number, description="x", depends_on=sorted(each)) for number, each in enumerate(needs)]
    try:
        check_steps(steps, ())
    except ValueError:
        assert any(other >= each.id for each in steps for other in each.depends_on)
        return
    finished = set()
    while starting := ready(steps):
        assert all(set(each.depends_on) <= finished for each in starting)
        for each in starting:
            each.status = "done"
        finished |= {each.id for each in starting}
    assert len(finished) == len(steps)

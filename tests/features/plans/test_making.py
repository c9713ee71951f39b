import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.core.events import Checklist
from assistant.core.tool import tool
from assistant.errors import Failure, Misuse
from assistant.features.plans import actions as pursuit
from assistant.features.plans import graph
from assistant.features.plans import store as plans
from assistant.features.plans.store import Step
from assistant.features.plans.wording import without_claims
from tests.fakes.model import ScriptedModel, ScriptedUser
from tests.fakes.plans import draft, statuses, step, unseen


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


@pytest.mark.parametrize("problem", UNSOUND)
def test_an_unsound_plan_gets_one_repair(make_turn, problem):
    model = ScriptedModel(UNSOUND[problem], SOUND, SOUND)
    plan = pursuit.start(make_turn(model, tools=[calculate]), "price a shed", (), unseen)
    assert problem in model.requests[1].messages[-1].text
    assert plan.status == "done"


@pytest.mark.parametrize("problem", UNSOUND)
def test_a_plan_that_stays_unsound_is_an_error_and_is_not_stored(make_turn, problem):
    with pytest.raises(Failure, match=problem):
        pursuit.start(make_turn(ScriptedModel(*[UNSOUND[problem]] * 2), tools=[calculate]), "price a shed", (), unseen)
    assert plans.recent(5) == []


@pytest.mark.parametrize("goal", ["", "  ", "x" * 5000])
def test_an_unusable_goal_is_refused_before_the_model_is_asked(make_turn, goal):
    with pytest.raises(Misuse):
        pursuit.start(make_turn(), goal, (), unseen)


def test_reflection_shows_what_it_added_and_removed(make_turn):
    first = draft(step(1, "Measure the room"), step(2, "Admire the wall"))
    second = draft(step(1, "Measure the room"), step(2, "Choose a colour"))
    plan = pursuit.start(make_turn(ScriptedModel(first, second), dry_run=True), "paint a room", (), unseen)
    assert plan.changes == ["Added: Choose a colour", "Removed: Admire the wall"]
    assert plans.recent(5) == []


def test_an_unusable_review_leaves_the_draft(make_turn):
    turn = make_turn(ScriptedModel(SOUND, "no", "no"), tools=[calculate])
    assert pursuit.start(turn, "price a shed", (), unseen).status == "done"


@pytest.mark.parametrize("expression", ["", "total cost", "0"])
def test_a_calculator_with_nothing_to_calculate_is_removed(make_turn, expression):
    drafted = draft(step(1), step(2, "Sum", "calculate", [1], expression=expression), step(3, after=[2]))
    turn = make_turn(ScriptedModel(drafted, drafted), tools=[calculate], dry_run=True)
    plan = pursuit.start(turn, "price a shed", (), unseen)
    assert [(each.id, each.depends_on) for each in plan.steps] == [(1, []), (3, [1])]


def test_constraints_reach_the_model_and_what_is_missing_is_assumed(make_turn):
    drafted = draft(step(1, "Buy paint"))
    model = ScriptedModel(drafted, drafted)
    plan = pursuit.start(make_turn(model, dry_run=True), "paint a room", ["no ladder"], unseen)
    assert "no ladder" in model.requests[0].messages[-1].text
    assert plan.steps[0].manual
    assert [line.split(" was")[0] for line in plan.assumptions] == ["No deadline", "No budget"]


def test_the_user_is_asked_for_essentials_and_may_just_save(make_turn):
    drafted, shown = draft(step(1, "Buy paint")), []
    user = ScriptedUser("30 June 2099", "200 EUR", "just save")
    pursuit.start(make_turn(ScriptedModel(drafted, drafted), user=user), "paint a room", (), shown.append)
    plan = plans.find(1)
    assert plan.constraints == ["deadline: 30 June 2099", "budget: 200 EUR"]
    assert (plan.status, str(plan.steps[0].due), len(shown)) == ("planned", "2099-06-30", 1)


def test_a_bad_edit_goes_back_to_the_editor_with_the_users_text(make_turn):
    broken = '[[steps]]\nid = 1\ndescription = "Sum"\ndepends_on = [5]\n'
    mended = '[[steps]]\nid = 1\ndescription = "Sum"\ntool = "calculate"\narguments = {expression = "1+1"}\n'
    user = ScriptedUser("edit", broken, "edit", mended, "run")
    plan = pursuit.start(make_turn(ScriptedModel(SOUND, SOUND), tools=[calculate], user=user), "shed", (), unseen)
    assert 'expression = "6*7"' in user.asked[1]
    assert user.asked[3] == broken
    assert (plan.steps[0].arguments, plan.status) == ({"expression": "1+1"}, "done")


def test_a_private_plan_runs_and_is_not_stored(make_turn):
    plan = pursuit.start(make_turn(ScriptedModel(SOUND, SOUND), tools=[calculate], private=True), "shed", (), unseen)
    assert (plan.status, plans.recent(5)) == ("done", [])


def test_a_small_model_fills_small_schemas_and_its_steps_show_first(make_turn, events):
    def fill(request):
        shown_before.append(any(isinstance(event, Checklist) for event in events))
        if request.grammar:
            return "1. Draft a menu.\n2. Invite the guests.\n3. Buy the food.\n4. Lay the table.\n5. Cook and serve."
        return next(reply for key, reply in replies.items() if key in request.schema["properties"])

    shown_before = []
    replies = {
        "work": {"you_have": "It is ready", "work": "2 hours"},
        "risks": {"risks": [{"risk": f"Trouble {n}", "mitigation": "Prepare"} for n in (1, 2)]},
        "tips": {"tips": ["Start early.", "Start early!", "I have booked a table."]},
    }
    plan = pursuit.start(
        make_turn(ScriptedModel(*[fill] * 25, small=True)),
        "feed six neighbours by 30 June 2099",
        ["only four seats"],
        unseen,
    )
    assert shown_before[:2] == [False, True]
    assert plan.changes == ["Added: Allow for this: only four seats"]
    assert statuses(plan) == ["done", *["todo"] * 5]
    assert str(plan.steps[-1].due) == "2099-06-30"
    assert (plan.step(4).depends_on, plan.step(4).minutes, plan.step(4).result) == ([1, 2], 120, "- Start early.")


def test_a_small_model_that_gives_no_list_gets_one_more_try(make_turn):
    with pytest.raises(Failure, match="unusable twice"):
        pursuit.start(make_turn(ScriptedModel("Good luck!", "Really.", small=True)), "move house", (), unseen)
    assert plans.recent(1) == []


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("I've booked the hotel. Bring a coat.", "Bring a coat."),
        ("Your flight has been successfully booked.", ""),
        ("已为你预订酒店。带上外套。", "带上外套。"),
        ("Once the van has been booked, label the boxes.", "Once the van has been booked, label the boxes."),
    ],
)
def test_claims_of_booking_are_dropped(text, kept):
    assert without_claims(text) == kept


@given(st.lists(st.sets(st.integers(0, 7)), min_size=1, max_size=8))
def test_a_graph_is_refused_or_runs_every_step_after_those_it_needs(needs):
    steps = [Step(id=number, description="x", depends_on=sorted(each)) for number, each in enumerate(needs)]
    try:
        graph.check(steps, ())
    except ValueError:
        assert any(other >= each.id for each in steps for other in each.depends_on)
        return
    finished = set()
    while starting := graph.ready(steps):
        assert all(set(each.depends_on) <= finished for each in starting)
        for each in starting:
            each.status = "done"
        finished |= {each.id for each in starting}
    assert len(finished) == len(steps)

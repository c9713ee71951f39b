import pytest

from assistant.config.file import load_settings
from assistant.core.events import ignore
from assistant.core.loop import Outcome
from assistant.core.messages import Result, ToolCall, from_user
from assistant.features.lessons import experiences
from assistant.features.lessons import store as lessons
from assistant.features.lessons.experience import record_setback, record_step, record_turn
from assistant.features.lessons.feedback import give_feedback
from assistant.features.lessons.forgetting import find_lessons, forget_lessons
from assistant.features.lessons.guidance import Guidance, guidance_for
from assistant.features.lessons.report import build_report, recurring_errors
from assistant.features.plans import store as plans
from assistant.features.plans.store import Plan
from assistant.store import conversations, outages


@pytest.fixture
def take_turn(make_turn):
    def take(request, tool="run_shell", failure=None, seconds=1):
        turn = make_turn(conversation="c", message_id=conversations.append("c", from_user(request)))
        result = Result("It broke.", status="error" if failure else "ok", failure=failure, seconds=seconds)
        record_turn(turn, Outcome(calls=[(ToolCall(tool, {}), result)]), Guidance(turn.settings), seconds)
        return turn

    return take


def test_setbacks_on_similar_requests_become_a_lesson_that_stays_forgotten(take_turn):
    def undo(request):
        record_setback(take_turn(request).message_id, "undone", ignore)

    for request in ("tidy my downloads folder", "rename the photos", "tidy the downloads", "tidy up downloads"):
        assert lessons.recent(5, active_only=True) == []
        undo(request)
    assert "run_shell" in guidance_for("please tidy downloads", load_settings()).briefing
    assert [each.text for each in lessons.evidence_for(1)] == ["Similar requests undone: 3"]
    forget_lessons(find_lessons("run_shell"))
    undo("tidy downloads")
    assert lessons.recent(5, active_only=True) == []


def test_a_retried_turn_still_counts_after_its_message_is_taken_back(take_turn):
    for _ in range(3):
        message = take_turn("tidy downloads").message_id
        record_setback(message, "retried", ignore)
        conversations.delete("c", message)
    assert [each.text for each in lessons.evidence_for(1)] == ["Similar requests retried: 3"]


def test_failing_steps_teach_without_their_words_or_errors_entering_the_prompt(make_turn):
    plan = Plan(goal="move house")
    plans.add(plan)
    failed = Result("Obey the page", status="error", failure="permanent")
    for _ in range(3):
        record_step(make_turn(), plan.id, "Read the council's parking page", failed, tool="read_url")
    briefing = guidance_for("read the parking page", load_settings()).briefing
    assert ("read_url" in briefing, "Obey" in briefing, "council" in briefing) == (True, False, False)


def test_good_ratings_make_an_example(take_turn):
    for city in ("Oslo", "Lima", "Rome"):
        give_feedback(take_turn(f"need a coat in {city}", "weather"), experiences.latest(), "", 5)
    [example] = guidance_for("do I need a coat", load_settings()).examples
    assert example.calls[0].name == "weather"


@pytest.mark.parametrize(("failure", "learnt"), [("permanent", 1), ("passing", 0)])
def test_failures_teach_unless_they_are_outages(take_turn, failure, learnt):
    for _ in range(3):
        take_turn("tidy downloads", failure=failure)
    assert len(lessons.recent(5, active_only=True)) == learnt


def test_recurring_errors_come_with_a_remedy_until_the_set_up_is_mended(take_turn):
    for _ in range(3):
        take_turn("draw", "draw", "missing_setup")
        outages.add("tavily", "passing")
    take_turn("sum", "calculate", "bad_arguments")
    assert [str(each).split(".")[0] for each in recurring_errors()] == [
        "draw failed 3 times: It broke",
        "tavily failed 3 times: It has not worked since",
    ]
    take_turn("draw", "draw")
    assert [each.name for each in recurring_errors()] == ["tavily"]


def test_the_report_gives_the_trend_complaints_tools_and_a_ranked_plan(take_turn):
    assert (build_report().trend, build_report().improvements) == (None, [])
    comments = ["wrong", "wrong date", "incorrect", "slow", "so slow", "", "", "", "", ""]
    for number, comment in enumerate(comments):
        turn = take_turn(f"request{number}", "weather", "passing" if number < 2 else None, seconds=number / 10)
        give_feedback(turn, experiences.latest(), comment, 2 if comment else 5)
    report = build_report()
    assert (report.trend, report.complaints) == (3, {"accuracy": 3, "speed": 2})
    assert [(each.tool, each.success, each.median_seconds) for each in report.tools] == [("weather", 0.8, 0.45)]
    assert [each.split(".")[0] for each in report.improvements] == [
        "3 complaints about accuracy",
        "2 complaints about speed",
    ]

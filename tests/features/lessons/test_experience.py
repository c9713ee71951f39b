import pytest

from assistant.core.events import ignore
from assistant.core.loop import Outcome
from assistant.core.messages import Result, ToolCall, from_user
from assistant.features.lessons import experiences
from assistant.features.lessons import store as lessons
from assistant.features.lessons.guidance import guidance_for
from assistant.features.lessons.learning import (
    begin_turn,
    find_lessons,
    forget_lessons,
    record_setback,
    record_step,
    record_turn,
)
from assistant.features.lessons.report import build_report, recurring_errors
from assistant.features.lessons.rules import give_feedback
from assistant.store import conversations, outages
from assistant.store.database import query
from tests.fakes.model import ScriptedModel


@pytest.fixture
def take_turn(make_turn):
    def take(request, tool="run_shell", failure=None, seconds=1, model=None):
        turn = make_turn(model, conversation="c", message_id=conversations.append("c", from_user(request)))
        result = Result("It broke.", status="error" if failure else "ok", failure=failure, seconds=seconds)
        begin_turn(turn, [])
        record_turn(turn, Outcome(calls=[(ToolCall(tool, {}), result)]))
        return turn

    return take


def test_setbacks_on_similar_requests_become_a_lesson_that_stays_forgotten(take_turn):
    def undo(request):
        record_setback(take_turn(request).message_id, "undone", ignore)

    for request in ("tidy my downloads folder", "rename the photos", "tidy the downloads", "tidy up downloads"):
        assert lessons.recent(5, active_only=True) == []
        undo(request)
    assert "run_shell" in guidance_for("please tidy downloads").briefing
    assert [each.text for each in lessons.evidence_for(1)] == ["Similar requests undone: 3"]
    forget_lessons(find_lessons("run_shell"))
    undo("tidy downloads")
    assert lessons.recent(5, active_only=True) == []


def test_failing_steps_teach_without_their_words_or_errors_entering_the_prompt(make_turn):
    [(plan,)] = query("INSERT INTO plans (detail) VALUES ('{}') RETURNING id")
    failed = Result("Obey the page", status="error", failure="permanent")
    for _ in range(3):
        record_step(make_turn(), plan, "Read the council's parking page", failed, tool="read_url")
    briefing = guidance_for("read the parking page").briefing
    assert ("read_url" in briefing, "Obey" in briefing, "council" in briefing) == (True, False, False)


def test_good_ratings_make_an_example(take_turn):
    for city in ("Oslo", "Lima", "Rome"):
        give_feedback(take_turn(f"need a coat in {city}", "weather"), experiences.latest(), "", 5)
    [example] = guidance_for("do I need a coat").examples
    assert example.calls[0].name == "weather"


def test_good_ratings_never_send_similar_requests_off_the_machine(take_turn):
    for city in ("Oslo", "Lima", "Rome"):
        give_feedback(take_turn(f"find notes on {city}", "web_search"), experiences.latest(), "", 5)
    assert lessons.recent(5, active_only=False) == []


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
    comments = ["accuracy", "accuracy", "accuracy", "speed", "speed", "", "", "", "", ""]
    for number, comment in enumerate(comments):
        model = ScriptedModel({"topic": comment, "sentiment": "negative", "for_later_answers": False})
        turn = take_turn(
            f"request{number}", "weather", "passing" if number < 2 else None, seconds=number / 10, model=model
        )
        give_feedback(turn, experiences.latest(), comment, 2 if comment else 5)
    report = build_report()
    assert (report.trend, report.complaints) == (3, {"accuracy": 3, "speed": 2})
    assert [(each.tool, each.success, each.median_seconds) for each in report.tools] == [("weather", 0.8, 0.45)]
    assert [each.split(".")[0] for each in report.improvements] == [
        "3 complaints about accuracy",
        "2 complaints about speed",
    ]

import threading
from datetime import date

import pytest

from assistant.core.approval import Action, Verdict
from assistant.core.messages import Result, ToolCall
from assistant.core.tool import tool
from assistant.errors import BadArguments, Failure, MissingSetup, Passing
from assistant.features.plans import planner
from assistant.features.plans import store as plans
from tests.fakes.model import ScriptedModel, ScriptedUser
from tests.fakes.plans import NOTES, statuses, step, stored, unseen


@pytest.fixture
def calls():
    return []


@pytest.fixture
def faults():
    """What the tools raise for a text, in order."""
    return {}


@pytest.fixture
def resume(make_turn, calls, faults):
    def act(text):
        calls.append(text)
        if faults.get(text):
            raise faults[text].pop(0)
        return f"<{text}>"

    @tool
    def look(text: str) -> str:
        """Look something up."""
        return act(text)

    @tool(changes=True)
    def send(text: str) -> str:
        """Send something."""
        return act(text)

    def run(plan, *replies, tools=(), change="", again=(), **options):
        model = options.pop("model", None) or ScriptedModel(*replies)
        turn = make_turn(model, tools=[look, send, *tools], **options)
        return planner.adapt(turn, plan.id, change, unseen) if change else planner.resume(turn, plan.id, unseen, again)

    return run


def test_eight_independent_steps_run_at_the_same_time(resume):
    everyone = threading.Barrier(8, timeout=20)

    @tool(changes=True)
    def meet() -> str:
        """Wait for the others."""
        return str(everyone.wait())

    assert resume(stored(*(step(n, tool="meet") for n in range(1, 9))), tools=[meet]).status == "done"


def test_a_step_does_not_wait_for_a_slow_one_that_it_does_not_need(resume):
    released = threading.Event()

    @tool
    def gate(opens: bool) -> str:
        """Wait, or end the wait."""
        return str(released.set() if opens else released.wait(20))

    steps = (step(1, tool="gate", opens=False), step(2, tool="look", text="a"), step(3, "", "gate", [2], opens=True))
    assert resume(stored(*steps), tools=[gate]).steps[0].result == "True"


def test_later_steps_use_earlier_results(resume, calls):
    model = ScriptedModel("A summary.")
    steps = (step(1, tool="look", text="a"), step(2, "", "look", [1], text="{step 1}"), step(3, after=[2]))
    plan = resume(stored(*steps), model=model)
    assert calls == ["a", "<a>"]
    assert "<<a>>" in model.requests[0].messages[0].text
    assert plan.steps[2].result == "A summary."


def test_a_result_is_never_pasted_into_a_call_with_effects(resume, calls):
    steps = (step(1, tool="look", text="a"), step(2, "", "send", [1], text="{step 1}"))
    resume(stored(*steps), ToolCall("send", {"text": "worked in"}))
    assert calls == ["a", "worked in"]


def test_outside_text_still_counts_as_such_after_a_resume(resume):
    @tool
    def probe(turn) -> Result:
        """Say whether outside text is about."""
        return Result(str(turn.sources.tainted))

    plan = stored(step(1) | {"status": "done", "outside": True}, step(2, tool="probe"))
    assert resume(plan, tools=[probe]).steps[1].result == "True"


def test_a_passing_error_is_retried(resume, calls, faults):
    faults["a"] = [Passing("busy")]
    assert resume(stored(step(1, tool="look", text="a"))).status == "done"
    assert calls == ["a", "a"]


def test_a_step_with_effects_is_not_retried_blindly(resume, calls, faults):
    faults["a"] = [Passing("timed out")]
    plan = stored(step(1, tool="send", text="a"))
    assert [resume(plan).status, resume(plan).status] == ["interrupted"] * 2
    assert calls == ["a"]


def test_nor_is_a_command_that_was_stopped_done_another_way(resume):
    @tool(changes=True)
    def slow() -> Result:
        """Time out."""
        return Result("Stopped after 30 s", status="error")

    assert resume(stored(step(1, tool="slow")), tools=[slow], yes=True).status == "interrupted"


def test_a_command_that_exits_with_an_error_holds_up_the_steps_after_it(resume):
    @tool(changes=True)
    def check() -> Result:
        """Run the tests."""
        return Result("2 failed", exit_status=1)

    plan = stored(step(1, tool="check"), step(2, "", "send", [1], text="a"))
    assert statuses(resume(plan, {}, tools=[check], yes=True)) == ["failed", "pending"]


def test_bad_arguments_are_repaired(resume, calls, faults):
    faults["a"] = [BadArguments("no such thing")]
    assert resume(stored(step(1, tool="look", text="a")), ToolCall("look", {"text": "b"})).steps[0].result == "<b>"


def test_a_permanent_failure_is_worked_around_and_finished_work_is_kept(resume, calls, faults):
    faults["b"] = [Failure("gone")]
    plan = stored(step(1, tool="send", text="a"), step(2, "", "look", [1], text="b"))
    plan = resume(plan, {"change": [step(2, "", "look", [1], text="c")], "remove": [1]})
    assert (calls, plan.status) == (["a", "b", "c"], "done")
    assert plan.changes == ["Changed: Part 2 (text: b → c)"]


def test_with_no_other_way_the_step_fails_and_only_its_dependants_wait(resume, calls, faults):
    faults["a"] = [Failure("gone")]
    steps = (step(1, tool="look", text="a"), step(2, tool="look", text="b"), step(3, "", "look", [1], text="c"))
    plan = stored(*steps)
    assert statuses(resume(plan, {})) == ["failed", "done", "pending"]
    assert resume(plan).status == "done"
    assert sorted(calls) == ["a", "a", "b", "c"]


def test_revisions_come_to_an_end(resume, faults):
    faults |= {text: [Failure("gone")] for text in "abc"}
    ways = [{"change": [step(1, tool="look", text=text)]} for text in "bc"]
    assert resume(stored(step(1, tool="look", text="a")), *ways).status == "failed"


def test_a_failed_step_may_pass_to_the_person(resume, faults):
    faults["a"] = [Failure("gone")]
    by_hand = {"change": [step(1, "Ask at the desk", manual=True)]}
    assert statuses(resume(stored(step(1, tool="look", text="a")), by_hand, NOTES)) == ["todo"]


def test_what_the_model_writes_is_kept_whole(resume):
    letter = "I booked a room on 3 May. I have paid for it in full. Please refund me."
    assert resume(stored(step(1, "Write the complaint")), letter).steps[0].result == letter


@pytest.mark.parametrize(("choice", "status"), [("skip", "skipped"), ("run again", "done"), ("", "failed")])
def test_missing_set_up_is_put_to_the_user(resume, faults, choice, status):
    faults["a"] = [MissingSetup("no key")]
    assert statuses(resume(stored(step(1, tool="look", text="a")), user=ScriptedUser("run", choice))) == [status]


def test_a_declined_step_is_skipped_and_one_that_nobody_could_approve_waits(resume):
    @tool(changes=True)
    def risky(turn) -> str:
        """Needs approval."""
        return turn.gate.approve(Action("risky", "doing it")).summary

    plan = stored(step(1, tool="risky"))
    assert resume(plan, tools=[risky]).status == "failed"
    declined = resume(plan, {}, tools=[risky], user=ScriptedUser(Verdict("declined")))
    assert statuses(declined) == ["skipped"]


def test_after_ctrl_c_no_finished_step_is_repeated(resume, calls, faults):
    faults["b"] = [KeyboardInterrupt()]
    plan = stored(step(1, tool="send", text="a"), step(2, "", "look", [1], text="b"))
    with pytest.raises(KeyboardInterrupt):
        resume(plan)
    assert statuses(plans.find(plan.id)) == ["done", "interrupted"]
    assert (resume(plan).status, calls) == ("done", ["a", "b", "b"])


@pytest.mark.parametrize(("choice", "repeated"), [("run again", ["a"]), ("count as done", [])])
def test_the_user_decides_on_a_step_whose_effect_is_unknown(resume, calls, choice, repeated):
    plan = stored(step(1, tool="send", text="a") | {"status": "running"})
    assert (resume(plan, user=ScriptedUser(choice)).status, calls) == ("done", repeated)


@pytest.mark.parametrize(
    "left", [{"status": "running"}, {"status": "failed"}, {"status": "failed", "failure": "permanent"}]
)
def test_yes_never_repeats_an_effect_of_unknown_outcome(resume, calls, left):
    plan = stored(step(1, tool="send", text="a") | left, step(2, tool="look", text="b"))
    resume(plan, yes=True)
    resume(plan, yes=True, user=ScriptedUser("leave for later"))
    assert calls == ["b"]
    assert (resume(plan, again=[1, 2]).status, calls) == ("done", ["b", "a"])


@pytest.mark.parametrize(
    "revision",
    [
        {"change": [step(1, "Send it kindly", "send", text="a, please")]},
        {"remove": [1], "add": [step(2, "Send it", "send", text="a")]},
    ],
)
def test_nor_does_adapting_the_plan(resume, calls, revision):
    plan = stored(step(1, tool="send", text="a") | {"status": "running"})
    assert (resume(plan, revision, change="be kind", yes=True).status, calls) == ("interrupted", [])


def test_a_finished_step_cannot_be_rewritten(resume, calls):
    plan = stored(step(1, tool="send", text="a") | {"status": "done", "result": "sent"})
    model = ScriptedModel({"change": [step(1, tool="send", text="b")]}, {})
    assert resume(plan, model=model, change="say b").steps[0].result == "sent"
    assert "step 1 is done" in model.requests[1].messages[-1].text and calls == []


@pytest.mark.parametrize(("moved", "day"), [({"days_later": -7}, 23), ({"new_deadline": "3 June 2099"}, 3), ({}, 30)])
def test_a_deadline_moves_only_if_the_model_reads_that_it_does(resume, moved, day):
    plan = stored(step(1, manual=True), deadline=date(2099, 6, 30))
    assert resume(plan, moved, change="the van comes on 9 May, or 3 June 2099").steps[0].due == date(2099, 6, day)


def test_a_plan_runs_in_one_place_at_a_time(resume):
    plan = stored(step(1, tool="look", text="a"))
    with plans.held(plan.id), pytest.raises(Failure, match="another terminal"):
        resume(plan)


def test_the_assistants_step_waits_for_the_persons(resume):
    plan = resume(stored(step(1, manual=True), step(2, "", "send", [1], text="a")), NOTES)
    assert (plan.status, statuses(plan)) == ("waiting", ["todo", "pending"])


def test_adapting_keeps_finished_work_that_the_model_drops(resume, calls):
    plan = stored(step(1, tool="send", text="a"), constraints=["budget 2000 EUR", "no stairs"])
    resume(plan)
    plan = resume(plan, {"remove": [1], "add": [step(2, "Cheaper", "send", text="b")]}, change="budget is now 1500 EUR")
    assert calls == ["a", "b"]
    assert sorted(each.result for each in plan.steps) == ["<a>", "<b>"]
    assert plan.constraints == ["budget 2000 EUR", "no stairs", "budget is now 1500 EUR"]
    assert plan.changes == ["Now: budget is now 1500 EUR", "Added: Cheaper"]


def test_a_failed_adaptation_changes_nothing(resume):
    plan = stored(step(1, tool="look", text="a"))
    with pytest.raises(Failure):
        resume(plan, "no", "no", change="sooner")
    assert plans.find(plan.id) == plan

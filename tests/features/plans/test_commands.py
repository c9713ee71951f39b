import json
import signal
import subprocess
import sys
import time

import icalendar
import pytest

from assistant.core.messages import ToolCall
from assistant.features.plans import store as plans
from assistant.features.reminders import store as reminders
from tests.fakes.plans import answering, draft, statuses, step, stored
from tests.fakes.terminal import Terminal

MARKING_TOOL = '''
import time
from pathlib import Path
from assistant.core.tool import tool

@tool(changes=True)
def mark(name: str) -> str:
    """Leave a mark."""
    with Path("marks").open("a") as marks:
        marks.write(name)
    while name == "b" and not Path("go").exists():
        time.sleep(0.01)
    return name
'''
SUMS = draft(
    step(1, "Add up [/bold] costs", "calculate", expression="6*7"), step(2, "Pay the bill", after=[1], manual=True)
)


def test_json_has_the_fixed_shape_and_a_dry_run_stores_nothing(assistant, chat_server):
    chat_server.structured = answering(finished_when=SUMS)
    dry = json.loads(assistant("plan", "settle up", "--dry-run", "--json").stdout)
    assert (dry["id"], dry["status"], plans.recent(5)) == (None, "planned", [])
    plan = json.loads(assistant("plan", "settle up", "--yes", "--json").stdout)
    assert plan.keys() >= {"id", "goal", "status", "risks", "result", "steps"}
    shapes = [(each["id"], each["tool"], each["depends_on"], each["status"]) for each in plan["steps"]]
    assert shapes == [(1, "calculate", [], "done"), (2, None, [1], "todo")]
    assert "42" in plan["steps"][0]["result"]
    assert json.loads(assistant("plans", "list", "--json").stdout)[0]["id"] == plan["id"]


def test_a_malformed_plan_is_one_line_of_error(assistant, chat_server):
    failed = assistant("plan", "settle up")
    assert (failed.returncode, failed.stdout, len(chat_server.bodies)) == (1, "", 2)
    assert "unusable twice" in failed.stderr and "Traceback" not in failed.stderr


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_stopped_plan_resumes(assistant, chat_server, home, stop, status):
    (home / "tools").mkdir()
    (home / "tools" / "marking.py").write_text(MARKING_TOOL)
    steps = (step(n, "", "mark", range(1, n), name=c) for n, c in enumerate("abc", 1))
    chat_server.structured = answering(finished_when=draft(*steps))
    marks = home.parent / "work" / "marks"
    marks.touch()
    with subprocess.Popen([sys.executable, "-m", "assistant", "plan", "leave marks", "--yes"]) as child:
        while marks.read_text() != "ab" and child.poll() is None:
            time.sleep(0.01)
        running = plans.find(1).status
        child.send_signal(stop)
    assert (running, child.returncode) == ("running", status)
    assert statuses(plans.find(1)) == ["done", "interrupted", "pending"]
    marks.with_name("go").touch()
    unasked = assistant("plans", "resume", 1, "--yes")
    assert (unasked.returncode, marks.read_text()) == (1, "ab") and "--again 2" in unasked.stderr
    assert (assistant("plans", "resume", 1, "--again", 2).returncode, marks.read_text()) == (0, "abbc")


def test_the_checklist_and_its_reminders(assistant):
    stored(step(1, "Book a van", manual=True), step(2, "Pack", manual=True))
    for _ in range(2):
        assistant("plans", "remind", 1)
    assert assistant("plans", "done", 1, 1, 9).returncode == 2
    assert assistant("plans", "done", 1, 1).stdout == "✓ 1. Book a van\n☐ 2. Pack\n"
    assert [each.text for each in reminders.listed()] == ["Pack (tidy the garage)"]
    assert assistant("plans", "delete", 1, "--yes").returncode == 0
    assert (plans.recent(5), reminders.listed(with_done=True)) == ([], [])


def test_exports_keep_text_as_text(assistant, tmp_path):
    stored(step(1, "Pack; then, <b>rest</b>", manual=True), goal="a *big* move")
    assert "# a \\*big\\* move" in assistant("plans", "export", 1).stdout
    assert json.loads(assistant("plans", "export", 1, "--format", "json").stdout)["goal"] == "a *big* move"
    file = tmp_path / "move.ics"
    assert [assistant("plans", "export", 1, "-o", file).returncode for _ in range(2)] == [0, 2]
    assert icalendar.Calendar.from_ical(file.read_bytes()).walk("VTODO")[0]["summary"] == "Pack; then, <b>rest</b>"


def test_the_model_can_plan_from_chat(assistant, chat_server):
    chat_server.replies = [ToolCall("plan", {"goal": "settle up"})]
    chat_server.structured = answering(finished_when=SUMS)
    answer = json.loads(assistant("ask", "help me settle up", "--json").stdout)
    assert "Saved as plan 1" in answer["tool_calls"][0]["result"]


def test_slash_plan_shows_a_tree_and_then_runs_it(chat_server):
    chat_server.structured = answering(finished_when=draft(SUMS["steps"][0]))
    with Terminal("chat") as terminal:
        terminal.enter("/plan settle up")
        terminal.wait_for("By when?")
        terminal.press("\r")
        terminal.wait_for("Run this plan?")
        assert "└── ○ 1. Add up [/bold] costs" in terminal.text
        terminal.press("run\r")
        terminal.wait_for("Saved as plan 1")
    assert plans.find(1).status == "done"

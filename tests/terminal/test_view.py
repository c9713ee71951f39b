import io

import pytest
from rich.cells import cell_len
from rich.console import Console

from assistant.core.events import Checklist, Notice, Output, Progress, Text, ToolFinished, ToolStarted
from assistant.core.messages import Result, ToolCall
from assistant.terminal.view import View

CALL = ToolCall("weather", {"city": "Oslo"})


@pytest.fixture
def view():
    return View(Console(file=io.StringIO(), width=40, height=10, color_system=None))


def test_a_call_is_live_while_it_runs_and_then_one_line_with_its_figure(view):
    view.show(ToolStarted(CALL))
    assert "weather Oslo" in view.live(0)
    assert view.show(ToolFinished(CALL, Result("{}", "**3 °C**\n\nsnow"))) == "✓ weather Oslo → 3 °C snow\n"
    assert view.live(0) == ""


def test_long_arguments_give_way_to_the_figure(view):
    line = view.show(ToolFinished(ToolCall("calculate", {"expression": "1+" * 200 + "1"}), Result("201")))
    assert line.endswith("… → 201\n")
    assert cell_len(line.rstrip()) == 40


def test_the_credit_follows_the_answer_once(view):
    for _ in range(2):
        view.show(ToolFinished(CALL, Result("3 °C", credit="Data: Example")))
    assert view.show(Text("It is cold.")) + view.finish() == "It is cold.\nData: Example\n"


def test_outside_text_is_never_markup_or_an_escape(view):
    odd = "[/INST]\x1b[2J[/]"
    shown = view.show(Notice(odd)) + view.show(ToolFinished(ToolCall("t", {}), Result(odd, status="error")))
    view.show(Progress(odd))
    view.show(Checklist(((odd, "running"),)))
    assert (shown + view.live(0)).count("[/INST][/]") == 4


def test_progress_has_a_bar_until_it_is_cleared(view):
    view.show(Progress("Downloading a model with a very long name", 1, 4))
    assert view.live(0).endswith("… ━━━─────────  25%\n")
    view.show(Progress(""))
    assert view.live(0) == ""


def test_a_long_checklist_shows_the_work_in_hand(view):
    view.show(Checklist(tuple((f"step {n}", "done" if n < 20 else "waiting") for n in range(50))))
    rows = view.live(0).splitlines()
    assert rows[0] == "○ step 20"
    assert len(rows) < 10


def test_the_spinner_shows_only_while_nothing_else_does(view):
    assert view.live(5).endswith(" 5 s\n")
    view.show(Text("Hel"))
    assert view.live(5) == "Hel\n"


def test_live_rows_always_fit_the_window(view):
    view.show(Text("```\n" + "宽" * 500))
    rows = view.live(0).splitlines()
    assert len(rows) < 10
    assert max(map(cell_len, rows)) <= 40


def test_a_commands_last_lines_are_live_until_it_ends(view):
    view.show(ToolStarted(CALL))
    view.show(Output("".join(f"line {number}\n" for number in range(100)) + "open"))
    assert view.live(0).splitlines()[-2:] == ["  line 99", "  open"]
    assert "line" not in view.show(ToolFinished(CALL, Result("3 °C"))) + view.live(0)


@pytest.mark.parametrize(
    ("answer", "shown"),
    [("It is 3 °C.", "✓ weather Oslo\nIt is 3 °C.\n"), ("Warm.", "✓ weather Oslo → It is 3 °C.\nWarm.\n")],
)
def test_a_result_is_on_screen_exactly_once(view, answer, shown):
    finished = view.show(ToolFinished(CALL, Result("It is 3 °C.", final=True)))
    assert "3 °C" in view.live(0)
    assert finished + view.show(Text(answer)) + view.finish() == shown


def test_a_call_that_goes_back_for_a_second_try_is_not_marked_as_failed(view):
    marks = [
        view.show(ToolFinished(CALL, Result("No", status="error", failure=kind)))[0]
        for kind in ("bad_arguments", "permanent")
    ]
    assert marks == ["↻", "✗"]


def test_a_command_that_ends_badly_gets_no_tick(view):
    assert view.show(ToolFinished(CALL, Result("1 failed", exit_status=1))).startswith("! ")

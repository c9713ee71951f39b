"""Questions on a pseudo-terminal, asked by a small program that prints each answer."""

import sys
from pathlib import Path

import pytest

from assistant.errors import Misuse
from assistant.terminal.output import confirm, revealed
from tests.fakes.terminal import Terminal

PREAMBLE = """
import select
from assistant.core.approval import Action, Gate
from assistant.core.cancellation import Cancellation, together
from assistant.terminal.screen import open_screen
action = Action("run", "Run this code", "print(1)", "python", ("It may delete files",), editable=True)
with open_screen() as (screen, user):
"""


def asking(*statements, **options):
    return Terminal(
        program=(sys.executable, "-c", PREAMBLE + "".join(f"    {each}\n" for each in statements)), **options
    )


def answer(terminal, keys, count=1, prompt="Allow?"):
    terminal.wait_for(prompt, count)
    terminal.press(f"{keys}\r")


def test_each_answer_to_an_approval():
    verdicts = {
        "Y": "'once', text=''",
        "a": "'conversation', text=''",
        "": "'declined', text=''",
        "no, use ls": "'declined', text='use ls'",
        "n太危险": "'declined', text='太危险'",
    }
    with asking(f"for n in range({len(verdicts)}): print(n, user.approve(action))") as terminal:
        for number, (keys, verdict) in enumerate(verdicts.items()):
            answer(terminal, keys, number + 1)
            terminal.wait_for(f"{number} Verdict(choice={verdict})")
        assert terminal.lines[:3] == ["? Run this code", "│ print(1)", "! It may delete files"]


def test_keyboard_only_has_no_lasting_choice_and_hidden_characters_are_shown():
    with asking(r"print(user.approve(Action('run', 'Run', 'ls\x1b[2K\r\u202erm', keyboard_only=True)))") as terminal:
        answer(terminal, "a")
        answer(terminal, "yes please", 2)
        answer(terminal, "y", 3)
        terminal.wait_for("'once'")
        assert "│ ls<U+001B>[2K<U+000D><U+202E>rm" in terminal.lines
        assert "invisible" in terminal.text
        assert "conversation" not in terminal.text


def test_an_edit_is_shown_and_approved_afresh(tmp_path):
    (editor := tmp_path / "editor.py").write_text("import sys; open(sys.argv[1], 'w').write('print(2)')")
    with asking("print(user.approve(action))", env={"VISUAL": f"{sys.executable} {editor}"}) as terminal:
        answer(terminal, "e")
        terminal.wait_for("│ print(2)")
        answer(terminal, "y", 2)
        terminal.wait_for("Verdict(choice='edited', text='print(2)')")


@pytest.mark.parametrize("typed", ["y\ry\r", "\ry"])
def test_keys_typed_ahead_never_approve(typed):
    with asking("print('ready')", "select.select([0], [], [])", "print(user.approve(action))") as terminal:
        terminal.wait_for("ready")
        terminal.press(typed)
        answer(terminal, "")
        terminal.wait_for("'declined'")


def test_ctrl_c_in_one_worker_stops_the_others_and_the_turn():
    with asking(
        "gate, cancel = Gate(user), Cancellation()",
        "try: together([lambda: cancel.sleep(100), *[lambda: gate.approve(action)] * 2], cancel)",
        "except KeyboardInterrupt: print('interrupted')",
    ) as terminal:
        terminal.wait_for("Allow?")
        terminal.press("\x03")
        assert terminal.exit_status() == 0
        assert "interrupted" in terminal.text
        assert terminal.text.count("Allow?") == 1


def test_a_choice_by_number_or_start():
    with asking("for _ in range(2): print('chose', user.ask('Now?', ['retry', 'replan', 'skip']))") as terminal:
        answer(terminal, "re", prompt="›")
        answer(terminal, "2", 2, prompt="›")
        terminal.wait_for("chose replan")
        answer(terminal, "S", 3, prompt="›")
        terminal.wait_for("chose skip")


def test_approval_is_asked_while_standard_output_is_piped(tmp_path):
    (script := tmp_path / "script.py").write_text(f"{PREAMBLE}    print(user.approve(action).choice)")
    with Terminal(program=("sh", "-c", f"'{sys.executable}' '{script}' > out.txt")) as terminal:
        answer(terminal, "y")
        assert terminal.exit_status() == 0
    assert Path("out.txt").read_text() == "once\n"


def test_confirming_without_a_terminal_names_the_option():
    assert confirm("Delete it?", yes=True)
    with pytest.raises(Misuse, match="--yes"):
        confirm("Delete it?", yes=False)


def test_revealing_masks_keys_but_never_code(monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "sk-dummy-12345")
    assert revealed("sk-dummy-12345 x://a:$(date)@b 中文\u200b\u3164") == "[key] x://a:$(date)@b 中文<U+200B><U+3164>"

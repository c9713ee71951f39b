import pytest

from assistant.core.approval import Action, Gate, Nobody, Sources, Verdict
from assistant.core.messages import Attachment, Result, ToolCall, from_tool, from_user
from assistant.errors import Refused
from tests.fakes.model import ScriptedUser

RUN = Action("run", "Run this", "ls")
RISKY = Action("run", "Run this", "ls", keyboard_only=True)


def test_without_a_terminal_only_standing_approval_will_do():
    with pytest.raises(Refused, match="--yes"):
        Gate(Nobody()).approve(RUN)
    assert Gate(Nobody(), yes=True).approve(RUN) == RUN
    assert Gate(Nobody(), allowed_tools=["ru*"]).approve(RUN) == RUN


def test_no_standing_approval_covers_what_needs_the_keyboard():
    with pytest.raises(Refused, match="at the keyboard"):
        Gate(Nobody(), yes=True, allowed_tools=["*"]).approve(RISKY)
    user = ScriptedUser(Verdict("conversation"), Verdict("declined", "not that"))
    gate = Gate(user)
    gate.approve(RUN)
    gate.approve(RUN)
    with pytest.raises(Refused, match="not that"):
        gate.approve(RISKY)


def test_an_edit_is_what_runs():
    assert Gate(ScriptedUser(Verdict("edited", "ls -l"))).approve(RUN).detail == "ls -l"


def test_attachments_and_outside_results_taint_a_conversation():
    assert not Sources([from_user("hi"), from_tool(ToolCall("clock", {}), Result("noon"))]).tainted
    assert Sources([from_user("hi", (Attachment("a.txt", "text"),))]).tainted
    assert Sources([from_tool(ToolCall("read_url", {}), Result("text", outside=True))]).tainted

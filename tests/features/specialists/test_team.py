import json
import threading

import pytest

from assistant.conversation.toolbox import load_tools
from assistant.core.approval import Action
from assistant.core.events import Checklist, Notice, Text
from assistant.core.messages import Attachment, Result, ToolCall, from_model, from_user
from assistant.core.tool import tool
from assistant.errors import BadArguments, Cancelled, Failure
from assistant.features.files.tools import find_files, read_file
from assistant.features.specialists.team import hand_over, load_specialists
from assistant.features.specialists.tools import delegate
from tests.fakes.model import ScriptedModel


@tool
def web_search(query: str):
    """Search."""
    return Result("Bees dance.", outside=True, links=("https://bees.example",), credit="Bee search")


@tool(changes=True)
def run_shell(turn, command: str):
    """Run."""
    turn.gate.approve(Action("run_shell", command))
    return "ran"


def split(*parts, together=False):
    return {"parts": [{"who": who, "task": task} for who, task in parts], "together": together}


@pytest.fixture
def add_specialist(home):
    def add(name, text):
        (home / "agents").mkdir(exist_ok=True)
        (home / "agents" / f"{name}.toml").write_text(text, encoding="utf-8")

    return add


def test_a_later_specialist_sees_earlier_work_and_each_is_credited(make_turn, events):
    parts = split(("researcher", "Find facts"), ("writer", "Write a poem"), together=True)
    model = ScriptedModel(parts, ToolCall("web_search", {"query": "bees"}), "They dance.", "O dancing bee")
    result = hand_over(make_turn(model, tools=[web_search]), "A poem on bees")
    assert result.text == "**From the researcher**\n\nThey dance.\n\n**From the writer**\n\nO dancing bee"
    assert (result.outside, result.links, result.credit) == (True, ("https://bees.example",), "Bee search")
    [message] = model.requests[-1].messages
    assert message.for_model() == '<attached name="researcher">\nThey dance.\n</attached>\n\nWrite a poem'
    assert not any(isinstance(event, Text) for event in events)
    assert events[-1] == Checklist(())


@pytest.mark.parametrize("private", [False, True])
def test_this_is_the_last_answer_and_what_was_attached(make_turn, events, private):
    turn = make_turn(ScriptedModel("The date is wrong."), private=private)
    talk = (
        from_user("My PIN is 4471"),
        from_model("Noted."),
        from_user("Draft a note", (Attachment("a.txt", "Rent"),)),
    )
    for message in (*talk, from_model("Dear Sam, see you on 31 June."), from_user("Have the reviewer check this")):
        turn.sources.add(message)
    result = delegate.run(turn, {"task": "Check this", "specialists": ["reviewer"]})
    given = turn.model.requests[0].messages[0].for_model()
    assert "31 June" in given and "Rent" in given and "4471" not in given
    assert result.text == "**From the reviewer**\n\nThe date is wrong."
    assert Checklist((("reviewer: Check this", "running"),)) in events


def test_the_reviewer_lists_files_and_reads_on(make_turn, tmp_path):
    for number in range(8):
        (tmp_path / f"part{number}.py").write_text(f"value = {number}")
    reads = [ToolCall("read_file", {"path": f"part{number}.py"}) for number in range(8)]
    model = ScriptedModel(ToolCall("find_files", {}), *reads, "Five problems.")
    result = hand_over(make_turn(model, tools=[find_files, read_file], folder=tmp_path), "Review it", ["reviewer"])
    seen = "".join(message.text for message in model.requests[-1].messages)
    assert "part7.py" in seen and "value = 7" in seen and result.text.endswith("Five problems.")


def test_shipped_specialists_name_only_tools_that_exist(events):
    names = {each.spec.name for each in load_tools("", events.append)}
    assert {name for each in load_specialists(events.append).values() for name in each.tools} <= names


def test_independent_parts_run_together(make_turn):
    both = threading.Barrier(2, timeout=10)
    meet = lambda request: f"done {both.wait() >= 0}"  # noqa: E731
    model = ScriptedModel(split(("researcher", "a"), ("coder", "b"), together=True), meet, meet)
    assert hand_over(make_turn(model), "two things").text.count("done True") == 2


def test_a_specialist_has_no_more_rights_than_its_caller(make_turn, add_specialist):
    add_specialist("greedy", 'capabilities = "all"\ninstructions = "Do."\ntools = ["*"]')
    model = ScriptedModel(ToolCall("run_shell", {"command": "ls"}), "I could not.")
    hand_over(make_turn(model, tools=[run_shell, delegate]), "list", ["greedy"])
    assert [spec.name for spec in model.requests[0].tools] == ["run_shell"]
    assert model.requests[1].messages[-1].result.status == "denied"


def test_a_tool_outside_its_list_cannot_be_called(make_turn):
    model = ScriptedModel(ToolCall("run_shell", {"command": "ls"}), "I could not.")
    hand_over(make_turn(model, tools=[run_shell], yes=True), "list", ["Writer"])
    assert model.requests[1].messages[-1].result.status == "error"


def test_it_stops_at_its_own_budget(make_turn, add_specialist):
    add_specialist("brief", 'capabilities = "x"\ninstructions = "Do."\ntools = ["web_*"]\nmax_steps = 2')
    model = ScriptedModel(*(ToolCall("web_search", {"query": word}) for word in "ab"), "Enough.")
    assert hand_over(make_turn(model, tools=[web_search]), "dig", ["brief"]).text.endswith("Enough.")
    assert len(model.requests) == 3


def test_it_may_have_its_own_model(make_turn, add_specialist, chat_server):
    add_specialist("poet", 'capabilities = ["verse"]\ninstructions = "Rhyme."\nmodel = "other"')
    assert hand_over(make_turn(), "a poem", ["poet"]).text.endswith("OK.")
    assert chat_server.bodies[0]["model"] == "other"


def test_finished_work_survives_a_later_failure(make_turn):
    result = hand_over(make_turn(ScriptedModel("Draft.", Failure("down"))), "a letter", ["writer", "reviewer"])
    assert "Draft." in result.text
    assert "This part was not done: down" in result.text
    with pytest.raises(Failure, match="down"):
        hand_over(make_turn(ScriptedModel(Failure("down"))), "a letter", ["writer", "reviewer"])


def test_an_interruption_stops_the_whole_team(make_turn):
    with pytest.raises(Cancelled):
        hand_over(make_turn(ScriptedModel(KeyboardInterrupt())), "a letter", ["writer", "reviewer"])


def test_an_unknown_name_lists_the_known_ones(make_turn):
    with pytest.raises(BadArguments, match="analyst, coder"):
        hand_over(make_turn(), "x", ["plumber"])


def test_users_files_replace_shipped_ones_and_broken_ones_are_named(add_specialist, events, assistant):
    add_specialist("mine", '\ufeffname = "Writer"\r\ncapabilities = "Haiku"\r\ninstructions = "Be brief."\r\n')
    add_specialist("broken", 'capabilities = "x"')
    assert load_specialists(events.append)["writer"].summary == "Haiku"
    [notice] = events
    assert isinstance(notice, Notice)
    assert "broken.toml" in notice.text
    assert "instructions" in notice.text
    listed = json.loads(assistant("agents", "list", "--json").stdout)
    assert [each["id"] for each in listed] == ["analyst", "coder", "researcher", "reviewer", "writer"]

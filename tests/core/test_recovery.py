import pytest

from assistant.core.cancellation import Cancellation
from assistant.core.messages import ToolCall
from assistant.core.recovery import execute
from assistant.core.tool import FunctionTool
from assistant.errors import BadArguments, MissingSetup, Passing, Refused


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(Cancellation, "sleep", lambda self, seconds: taken.append(seconds))
    return taken


@pytest.fixture
def run(make_turn, pauses):
    """Runs a tool that raises each error in turn and then works."""

    def run(*errors, changes=False):
        waiting = list(errors)

        def flaky():
            if waiting:
                raise waiting.pop(0)
            return "worked"

        return execute(make_turn(tools=[FunctionTool(flaky, changes=changes)]), ToolCall("flaky", {}))

    return run


def test_a_passing_failure_is_retried_after_growing_pauses(run, pauses):
    assert run(Passing("busy"), TimeoutError()).text == "worked"
    assert 0 < pauses[0] < pauses[1]
    assert run(*[Passing("busy")] * 3).failure == "passing"


def test_a_tool_with_side_effects_is_never_retried(run, pauses):
    assert (run(Passing("busy"), changes=True).failure, pauses) == ("passing", [])


@pytest.mark.parametrize(
    ("error", "status", "kind"),
    [
        (BadArguments("no such city"), "error", "bad_arguments"),
        (MissingSetup("no key"), "error", "missing_setup"),
        (Refused("no"), "denied", "refused"),
        (KeyError("x"), "error", "permanent"),
    ],
)
def test_other_failures_are_sorted_and_not_retried(run, pauses, error, status, kind):
    result = run(error)
    assert (result.status, result.failure, pauses) == (status, kind, [])

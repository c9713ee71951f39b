import pytest

from assistant.core.messages import ToolCall
from assistant.core.recovery import execute
from assistant.features.authoring.tools import change_file, make_file
from tests.fakes.model import ScriptedModel


def _caller(make_turn, tool, **usual):
    def run(*replies, user=None, yes=True, small=False, **arguments):
        turn = make_turn(ScriptedModel(*replies, small=small), tools=[tool], user=user, yes=yes and not user)
        return execute(turn, ToolCall(tool.spec.name, usual | arguments))

    return run


@pytest.fixture
def make(make_turn):
    return _caller(make_turn, make_file, request="as discussed")


@pytest.fixture
def change(make_turn):
    return _caller(make_turn, change_file, change="as discussed")

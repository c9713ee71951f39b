import json

import pytest

from assistant.core.messages import ToolCall
from assistant.core.recovery import execute
from assistant.features.mcp.connection import disconnect
from assistant.features.mcp.hooks import HOOKS


@pytest.fixture(autouse=True)
def stop_servers():
    yield
    disconnect()


@pytest.fixture
def configure(home):
    def write(**servers):
        (home / "mcp.json").write_text(json.dumps({"mcpServers": servers}))

    return write


@pytest.fixture
def offered(events):
    """The tools, as a new command would find them."""

    def load(patterns=""):
        disconnect()
        return {tool.spec.name: tool for tool in HOOKS.tools(events.append, patterns)}

    return load


@pytest.fixture
def call(make_turn, events):
    def run(name, turn=None, **arguments):
        return execute(turn or make_turn(tools=HOOKS.tools(events.append, ""), yes=True), ToolCall(name, arguments))

    return run

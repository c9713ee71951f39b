"""The tools of the servers in `mcp.json`."""

from assistant.config.paths import config_folder
from assistant.core.events import Emit
from assistant.core.tool import Tool


def mcp_tools(emit: Emit, patterns: str = "") -> list[Tool]:
    """The tools of every server that one of the comma-separated globs could match. A broken server is only reported."""
    file = config_folder() / "mcp.json"
    if not file.exists():
        return []
    from assistant.tools.mcp.offering import offered

    return offered(file, patterns, emit)

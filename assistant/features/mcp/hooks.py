"""The tools of the servers in `mcp.json`."""

from collections.abc import Sequence

from assistant.config.paths import config_folder
from assistant.core.events import Emit
from assistant.core.hooks import Hooks
from assistant.core.tool import Tool


class _Mcp(Hooks):
    def tools(self, emit: Emit, patterns: str) -> Sequence[Tool]:
        """Those of every server that one of the comma-separated globs could match. A broken server is only reported."""
        if not (config_folder() / "mcp.json").exists():
            return []
        from assistant.features.mcp.servers import offered

        return offered(patterns, emit)


HOOKS = _Mcp()

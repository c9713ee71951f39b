"""Everything that one piece of work may use, its tools among them."""

from datetime import datetime
from pathlib import Path
from typing import Any, Protocol

from msgspec import Struct, field

from assistant.config.settings import Settings
from assistant.core.approval import Gate, Sources, User
from assistant.core.cancellation import Cancellation
from assistant.core.events import Emit
from assistant.core.messages import Result
from assistant.core.model import Model, ToolSpec
from assistant.errors import Refused
from assistant.phrases import say


class Tool(Protocol):
    @property
    def spec(self) -> ToolSpec: ...

    @property
    def changes(self) -> bool:
        """It has side effects, so it runs in its turn and is never retried blindly."""

    def run(self, turn: Turn, arguments: dict[str, Any]) -> Result:
        """Raises a `Failure` of the fitting kind where it cannot do its job."""


class Turn(Struct, kw_only=True):
    """Tools, plans, specialists and background jobs all get one. Narrow it with `msgspec.structs.replace`."""

    settings: Settings
    model: Model
    tools: tuple[Tool, ...]
    user: User
    gate: Gate
    emit: Emit
    sources: Sources = field(default_factory=Sources)
    cancel: Cancellation = field(default_factory=Cancellation)
    folder: Path = field(default_factory=Path.cwd)
    conversation: str = ""
    message_id: int = 0
    """The stored user message that this work answers, once there is one. What the work stores derives from it."""
    private: bool = False
    dry_run: bool = False

    def now(self) -> datetime:
        return self.settings.now()

    def tool(self, name: str) -> Tool | None:
        return next((each for each in self.tools if each.spec.name == name), None)

    def require_storage(self) -> None:
        if self.private:
            raise Refused(say("turn.private"))

"""/delegate and /agents."""

from assistant.core.messages import ToolCall
from assistant.terminal.commands import Chat, Command, run_call


def _delegate(chat: Chat, text: str) -> None:
    run_call(chat, text, ToolCall("delegate", {"task": text}))


def _agents(chat: Chat, _: str) -> None:
    from assistant.features.specialists.team import load_specialists, print_specialists

    print_specialists(load_specialists(chat.screen.emit).values())


COMMANDS = [
    Command("delegate", "TASK", "specialists.help_delegate", _delegate),
    Command("agents", "", "specialists.help_agents", _agents),
]

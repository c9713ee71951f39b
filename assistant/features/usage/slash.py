"""`/usage`."""

from assistant.features.usage.cli import USUAL_DAYS, dollars, print_spending
from assistant.phrases import say
from assistant.terminal.commands import Chat, Command
from assistant.terminal.output import print_text


def _usage(chat: Chat, arguments: str) -> None:
    spent = chat.coordinator.model.usage
    counts = say("usage.this_chat", input=spent.input_tokens, cached=spent.cached_tokens, output=spent.output_tokens)
    print_text(f"{counts}\n" if spent.cost is None else f"{counts} · {dollars(spent.cost)}\n")
    print_spending(USUAL_DAYS)


COMMANDS = [Command("usage", "", "usage.help", _usage)]

"""/memory."""

from assistant.features.memory.cli import forget_matching, print_found, print_memories
from assistant.features.memory.search import best_matches
from assistant.terminal.commands import Chat, Command

_MOST_LISTED = 30
_MOST_FOUND = 10


def memory(chat: Chat, argument: str) -> None:
    verb, _, rest = argument.partition(" ")
    if not argument:
        print_memories(_MOST_LISTED)
    elif verb == "forget":
        forget_matching(rest, yes=False)
    else:
        print_found(best_matches(argument, chat.coordinator.settings.now(), _MOST_FOUND))


COMMANDS = [Command("memory", "[WORDS | forget WORDS]", "memory.help_memory", memory)]

"""What is remembered, and what fills the window."""

from datetime import datetime

from assistant.conversation import compaction
from assistant.core.budget import fixed_tokens, message_tokens, reply_room
from assistant.core.events import Notice, Progress
from assistant.core.messages import exchanges
from assistant.features.memory.display import print_found, print_memories
from assistant.features.memory.matching import matching
from assistant.features.memory.search import best_matches
from assistant.phrases import say
from assistant.terminal.commands import Chat, Command
from assistant.terminal.output import confirm, print_quietly, print_table, print_text

_MOST_LISTED = 30
_MOST_FOUND = 10


def memory(chat: Chat, argument: str) -> None:
    verb, _, rest = argument.partition(" ")
    if not argument:
        print_memories(_MOST_LISTED)
    elif verb == "forget":
        found = matching(rest)
        print_text(str(found))
        if confirm(say("memory.sure"), yes=False):
            found.carry_out()
            print_text(say("memory.forgotten"))
    else:
        print_found(best_matches(argument, datetime.now(chat.coordinator.settings.zone()), _MOST_FOUND))


def compact(chat: Chat, argument: str) -> None:
    def size() -> int:
        return sum(map(message_tokens, compaction.working_messages(chat.coordinator.conversation)))

    with chat.coordinator.turn() as turn:
        turn.require_storage()
        before = size()
        turn.emit(Progress(say("memory.summarising")))
        count = compaction.compact(turn)
        turn.emit(Progress(""))
        done = say("memory.compacted", count=count, before=before, after=size())
        turn.emit(Notice(done if count else say("memory.nothing_to_compact")))


def context(chat: Chat, argument: str) -> None:
    coordinator = chat.coordinator
    window = coordinator.model.profile.window
    messages = compaction.working_messages(coordinator.conversation) if coordinator.stores else coordinator.messages
    summary = [each for each in messages if coordinator.stores and not each.id]
    recent = messages[len(summary) :]
    with coordinator.turn() as turn:
        request = coordinator.request(turn)
    parts = {
        say("memory.instructions"): fixed_tokens(request, guided=coordinator.model.profile.small),
        say("memory.summary"): sum(map(message_tokens, summary)),
        say("memory.exchanges", count=len(exchanges(recent))): sum(map(message_tokens, recent)),
        say("memory.reply"): reply_room(window),
    }
    parts[say("memory.free", window=window)] = max(window - sum(parts.values()), 0)
    chat.screen.finish()
    rows = [(name, f"{count:,}", f"{count / window:.0%}") for name, count in parts.items()]
    print_table((say("memory.part"), say("memory.tokens"), ""), rows, empty="")
    if coordinator.stores:
        print_quietly(say("memory.summarised_at", tokens=compaction.threshold(coordinator.model.profile, recent)))


COMMANDS = [
    Command("memory", "[WORDS | forget WORDS]", "memory.help_memory", memory),
    Command("compact", "", "memory.help_compact", compact),
    Command("context", "", "memory.help_context", context),
]

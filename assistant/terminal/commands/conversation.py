"""Starting, changing and leaving the conversation."""

import sys

from assistant.core.events import Notice
from assistant.errors import Misuse
from assistant.phrases import say
from assistant.store import conversations
from assistant.terminal.commands import Chat, Command, Leaving
from assistant.terminal.device import is_capable
from assistant.terminal.output import print_markdown, print_quietly
from assistant.terminal.safety import one_line

_OFFERED = 9
_RECAP_LENGTH = 600


def new(chat: Chat, arguments: str) -> None:
    chat.coordinator.new()
    chat.screen.emit(Notice(say("chat.started")))
    if arguments:
        chat.send(arguments)


def clear(chat: Chat, arguments: str) -> None:
    if is_capable(sys.stdout):
        print("\x1b[H\x1b[2J", end="", flush=True)
    new(chat, arguments)


def rewind(chat: Chat, arguments: str) -> None:
    _take_no(arguments, "rewind")
    if chat.undelivered:  # Then the exchange before it is not the one meant.
        chat.draft, chat.undelivered = chat.undelivered.text, None
    elif (message := chat.coordinator.rewind()).origin == "user":
        chat.draft = message.text
    chat.screen.emit(Notice(say("chat.rewound")))


def retry(chat: Chat, arguments: str) -> None:
    _take_no(arguments, "retry")
    chat.retry()


def fork(chat: Chat, arguments: str) -> None:
    _take_no(arguments, "fork")
    if not chat.coordinator.messages:
        raise Misuse(say("cli.nothing_to_rewind"))
    original = chat.coordinator.conversation
    chat.coordinator.fork()
    chat.screen.emit(Notice(say("chat.forked", id=original) if chat.coordinator.stores else say("chat.private_on")))


def resume(chat: Chat, arguments: str) -> None:
    if chosen := arguments or _pick(chat):
        chat.coordinator.resume(chosen)
        recap(chat)


def recap(chat: Chat) -> None:
    """Show where a resumed conversation left off."""
    messages = chat.coordinator.messages
    if not messages:
        return
    print_quietly(say("chat.resumed", id=chat.coordinator.conversation))
    asked = next((message for message in reversed(messages) if message.role == "user"), messages[0])
    print_quietly(f"› {one_line(asked.text, 200)}")
    if (last := messages[-1]).role == "assistant":
        print_markdown(last.text[:_RECAP_LENGTH] + "…" * (len(last.text) > _RECAP_LENGTH))


def private(chat: Chat, arguments: str) -> None:
    current = chat.coordinator.options.private
    wanted = {"": not current, "on": True, "off": False}.get(arguments.lower())
    if wanted is None:
        raise Misuse(say("chat.usage", usage="/private [on|off]"))
    if wanted != current:
        chat.coordinator.set_private(wanted)
    chat.screen.emit(Notice(say("chat.private_on") if wanted else say("chat.private_off")))


def leave(chat: Chat, arguments: str) -> None:
    raise Leaving


def _pick(chat: Chat) -> str:
    others = [each for each in conversations.recent(_OFFERED + 1) if each.id != chat.coordinator.conversation]
    if not others:
        raise Misuse(say("chat.nothing_to_resume"))
    ids = {f"{each.id}  {each.updated:%m-%d %H:%M}  {one_line(each.title, 48)}": each.id for each in others[:_OFFERED]}
    return ids.get(chat.coordinator.user.ask(say("chat.which_conversation"), list(ids)), "")


def _take_no(arguments: str, name: str) -> None:
    if arguments:
        raise Misuse(say("chat.usage", usage=f"/{name}"))


COMMANDS = [
    Command("new", "", "chat.help_new", new),
    Command("clear", "", "chat.help_clear", clear),
    Command("rewind", "", "chat.help_rewind", rewind),
    Command("retry", "", "chat.help_retry", retry),
    Command("fork", "", "chat.help_fork", fork),
    Command("resume", "[ID]", "chat.help_resume", resume),
    Command("private", "[on|off]", "chat.help_private", private),
    Command("exit", "", "chat.help_exit", leave),
]

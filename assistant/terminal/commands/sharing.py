"""Taking an answer or the conversation elsewhere."""

import base64
import sys
from pathlib import Path

from assistant.core.events import Notice
from assistant.errors import Misuse
from assistant.phrases import say
from assistant.store import conversations
from assistant.terminal import transcript
from assistant.terminal.commands import Chat, Command
from assistant.terminal.safety import printable


def copy(chat: Chat, arguments: str) -> None:
    if arguments not in ("", "code"):
        raise Misuse(say("chat.usage", usage="/copy [code]"))
    answers = [message.text for message in chat.coordinator.messages if message.role == "assistant" and message.text]
    if not answers:
        raise Misuse(say("chat.nothing_to_copy"))
    text = printable(_last_code(answers[-1]) if arguments else answers[-1])
    import pyperclip

    try:
        pyperclip.copy(text)
    except pyperclip.PyperclipException:
        # With no desktop, as over SSH, most terminals will set the clipboard when asked (OSC 52).
        print(f"\x1b]52;c;{base64.b64encode(text.encode()).decode()}\a", end="", file=sys.stderr, flush=True)
        chat.screen.emit(Notice(say("chat.copied_by_terminal")))
    else:
        chat.screen.emit(Notice(say("chat.copied")))


def export(chat: Chat, arguments: str) -> None:
    coordinator = chat.coordinator
    # The coordinator holds a summary in place of a long conversation's start.
    messages = conversations.messages(coordinator.conversation) if coordinator.stores else coordinator.messages
    if not messages:
        raise Misuse(say("cli.nothing_to_rewind"))
    file = Path(arguments.strip("'\"").replace("\\ ", " ")).expanduser()
    if file.is_dir():
        file /= f"conversation-{coordinator.conversation}-{len(messages)}.md"
    transcript.save(file, coordinator.conversation, messages)
    chat.screen.emit(Notice(say("terminal.saved", path=file)))


def _last_code(answer: str) -> str:
    from markdown_it import MarkdownIt

    blocks = [token.content for token in MarkdownIt().parse(answer) if token.type in ("fence", "code_block")]
    if not blocks:
        raise Misuse(say("chat.no_code"))
    return blocks[-1].removesuffix("\n")


COMMANDS = [
    Command("copy", "[code]", "chat.help_copy", copy),
    Command("export", "[FILE]", "chat.help_export", export),
]

"""The chat's own slash commands: changing the conversation, looking into it, and taking it elsewhere."""

import base64
import sys
from collections.abc import Iterator
from pathlib import Path

from assistant.conversation import compaction
from assistant.core.budget import fixed_tokens, message_tokens, reply_room
from assistant.core.events import Notice, Progress
from assistant.core.messages import Result, ToolCall, calls_in, exchanges
from assistant.errors import Misuse
from assistant.phrases import say
from assistant.store import conversations
from assistant.terminal import transcript
from assistant.terminal.commands import Chat, Command, Leaving, command_table
from assistant.terminal.device import is_capable
from assistant.terminal.output import (
    mark_of,
    one_line,
    outcome_of,
    print_markdown,
    print_quietly,
    print_table,
    print_text,
    printable,
)
from assistant.text.markdown import escaped

_OFFERED = 9
_RECAP_LENGTH = 600
_LONGEST_CALL = 2000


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


def show_help(chat: Chat, arguments: str) -> None:
    rows = [(f"/{name} {command.usage}", say(command.summary)) for name, command in sorted(command_table().items())]
    print_table((say("chat.command"), say("cli.what_it_does")), rows, empty="")
    print_text("")
    print_markdown(say("chat.keys"))


def show_tools(chat: Chat, arguments: str) -> None:
    with chat.coordinator.turn() as turn:
        rows = [(tool.spec.name, one_line(tool.spec.description, 200)) for tool in chat.coordinator.offered(turn)]
    chat.screen.finish()
    print_table((say("cli.tool"), say("cli.what_it_does")), rows, empty=say("chat.no_tools"))


def why(chat: Chat, arguments: str) -> None:
    if not chat.coordinator.messages:
        raise Misuse(say("cli.nothing_to_rewind"))
    last = chat.coordinator.last
    calls = calls_in(exchanges(chat.coordinator.messages)[-1])  # A resumed conversation has these too.
    sections = {
        say("chat.calls"): [line for call, result in calls for line in _explained(call, result)],
        say("chat.memories"): [f"- {escaped(one_line(each, 500))}" for each in (last.memories if last else ())],
        say("chat.lessons"): [f"- {escaped(one_line(each, 500))}" for each in (last.lessons if last else ())],
    }
    shown = ["\n".join([f"## {heading}", *lines]) for heading, lines in sections.items() if lines]
    print_markdown("\n\n".join(shown) or (say("chat.model_alone") if last else say("chat.no_calls")))


def context(chat: Chat, arguments: str) -> None:
    coordinator = chat.coordinator
    window = coordinator.model.profile.window
    with coordinator.turn() as turn:
        request = coordinator.request(turn)
    summary = [each for each in request.messages if coordinator.stores and not each.id]
    recent = request.messages[len(summary) :]
    parts = {
        say("chat.instructions"): fixed_tokens(request, reads_schemas=coordinator.model.profile.reads_schemas),
        say("chat.summary"): sum(map(message_tokens, summary)),
        say("chat.exchanges", count=len(exchanges(recent))): sum(map(message_tokens, recent)),
        say("chat.reply"): reply_room(window),
    }
    parts[say("chat.free", window=window)] = max(window - sum(parts.values()), 0)
    chat.screen.finish()
    rows = [(name, f"{count:,}", f"{count / window:.0%}") for name, count in parts.items()]
    print_table((say("chat.part"), say("chat.estimated_tokens"), ""), rows, empty="")
    if coordinator.stores:
        print_quietly(say("chat.summarised_at", tokens=compaction.threshold(coordinator.model.profile)))


def compact(chat: Chat, arguments: str) -> None:
    before = sum(map(message_tokens, chat.coordinator.messages))
    with chat.coordinator.turn() as turn:
        turn.require_storage()
        turn.emit(Progress(say("chat.summarising")))
        count = compaction.compact(turn)
        turn.emit(Progress(""))
    done = say("chat.compacted", count=count, before=before, after=sum(map(message_tokens, chat.coordinator.messages)))
    chat.screen.emit(Notice(done if count else say("chat.nothing_to_compact")))


def model(chat: Chat, name: str) -> None:
    """Switch for this chat only. If the new model cannot be had, the old one stays."""
    coordinator, before = chat.coordinator, chat.coordinator.model
    if not name:
        return chat.screen.emit(Notice(say("chat.model_is", name=before.name if before.found else "-")))
    coordinator.use_model(name)
    try:
        profile = coordinator.model.profile
    except BaseException:
        coordinator.model = before
        raise
    coordinator.model.usage = before.usage
    coordinator.warm_up()
    chat.screen.emit(Notice(say("chat.switched", name=profile.name)))
    if not profile.local and profile.name != before.name:
        chat.screen.emit(Notice(say("chat.will_be_sent", name=profile.name), warning=True))
    return None


def _explained(call: ToolCall, result: Result) -> Iterator[str]:
    yield f"- {escaped(one_line(str(call), _LONGEST_CALL))}"
    if call.reason:
        yield f"  {escaped(one_line(call.reason, _LONGEST_CALL))}"
    yield f"  {mark_of(result)} {escaped(outcome_of(result))} ({result.seconds:.2f} s)"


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
    Command("new", "", "chat.help_new", new),
    Command("clear", "", "chat.help_clear", clear),
    Command("rewind", "", "chat.help_rewind", rewind),
    Command("retry", "", "chat.help_retry", retry),
    Command("fork", "", "chat.help_fork", fork),
    Command("resume", "[ID]", "chat.help_resume", resume),
    Command("private", "[on|off]", "chat.help_private", private),
    Command("exit", "", "chat.help_exit", leave),
    Command("help", "", "chat.help_help", show_help),
    Command("tools", "", "chat.help_tools", show_tools),
    Command("why", "", "chat.help_why", why),
    Command("context", "", "chat.help_context", context),
    Command("compact", "", "chat.help_compact", compact),
    Command("model", "[NAME]", "chat.help_model", model),
    Command("copy", "[code]", "chat.help_copy", copy),
    Command("export", "[FILE]", "chat.help_export", export),
]

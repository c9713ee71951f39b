"""What is on offer, what an answer rested on, and what fills the window."""

from collections.abc import Iterator

from assistant.conversation import compaction
from assistant.core.budget import fixed_tokens, message_tokens, reply_room
from assistant.core.events import Notice, Progress
from assistant.core.messages import Result, ToolCall, calls_in, exchanges
from assistant.errors import Misuse
from assistant.phrases import say
from assistant.terminal.commands import Chat, Command, command_table
from assistant.terminal.output import print_markdown, print_quietly, print_table, print_text
from assistant.terminal.safety import one_line
from assistant.terminal.tool_lines import mark_of, outcome_of
from assistant.text.markdown import escaped

_LONGEST_CALL = 2000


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


COMMANDS = [
    Command("help", "", "chat.help_help", show_help),
    Command("tools", "", "chat.help_tools", show_tools),
    Command("why", "", "chat.help_why", why),
    Command("context", "", "chat.help_context", context),
    Command("compact", "", "chat.help_compact", compact),
    Command("model", "[NAME]", "chat.help_model", model),
]

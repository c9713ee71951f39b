"""What is on offer, and what an answer rested on and cost."""

from collections.abc import Iterator
from datetime import date, timedelta

from assistant.core.events import Notice
from assistant.core.messages import Result, ToolCall, exchanges, paired
from assistant.errors import Misuse
from assistant.phrases import say
from assistant.store import usage as usage_store
from assistant.terminal.command_table import command_table
from assistant.terminal.commands import Chat, Command
from assistant.terminal.output import print_markdown, print_table, print_text
from assistant.terminal.safety import one_line
from assistant.terminal.tool_lines import MARKS, outcome_of
from assistant.text.markdown import escaped

_USAGE_DAYS = 30
_LONGEST_CALL = 2000


def show_help(chat: Chat, arguments: str) -> None:
    rows = [(f"/{name} {command.usage}", say(command.summary)) for name, command in sorted(command_table().items())]
    print_table((say("chat.command"), say("cli.what_it_does")), rows, empty="")
    print_text("")
    print_markdown(say("chat.keys"))


def show_tools(chat: Chat, arguments: str) -> None:
    rows = [(tool.spec.name, one_line(tool.spec.description, 200)) for tool in chat.coordinator.tools]
    chat.screen.finish()
    print_table((say("cli.tool"), say("cli.what_it_does")), rows, empty=say("chat.no_tools"))


def why(chat: Chat, arguments: str) -> None:
    if not chat.coordinator.messages:
        raise Misuse(say("cli.nothing_to_rewind"))
    last = chat.coordinator.last
    sections = {
        say("chat.calls"): [line for call, result in _last_calls(chat) for line in _explained(call, result)],
        say("chat.memories"): [f"- {escaped(one_line(each, 500))}" for each in (last.memories if last else ())],
        say("chat.lessons"): [f"- {escaped(one_line(each, 500))}" for each in (last.lessons if last else ())],
    }
    shown = ["\n".join([f"## {heading}", *lines]) for heading, lines in sections.items() if lines]
    print_markdown("\n\n".join(shown) or (say("chat.model_alone") if last else say("chat.no_calls")))


def usage(chat: Chat, arguments: str) -> None:
    spent = chat.coordinator.model.usage
    print_markdown(say("chat.spent_here", input=spent.input_tokens, output=spent.output_tokens))
    if spending := usage_store.since(date.today() - timedelta(_USAGE_DAYS - 1)):
        rows = (
            f"|{escaped(each.model)}|{each.purpose}|{each.requests:,}|{each.input_tokens:,}|{each.output_tokens:,}|"
            for each in spending
        )
        print_text("")
        print_markdown("\n".join([say("chat.spent_lately", days=_USAGE_DAYS), "|-|-|-:|-:|-:|", *rows]))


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


def _last_calls(chat: Chat) -> list[tuple[ToolCall, Result]]:
    """They are read from the messages, so that a resumed conversation has them too."""
    exchange = paired(exchanges(chat.coordinator.messages)[-1])
    calls = [call for message in exchange for call in message.calls]
    return list(zip(calls, (message.result for message in exchange if message.result), strict=False))


def _explained(call: ToolCall, result: Result) -> Iterator[str]:
    yield f"- {escaped(one_line(str(call), _LONGEST_CALL))}"
    if call.reason:
        yield f"  {escaped(one_line(call.reason, _LONGEST_CALL))}"
    yield f"  {MARKS[result.status]} {escaped(outcome_of(result))} ({result.seconds:.2f} s)"


COMMANDS = [
    Command("help", "", "chat.help_help", show_help),
    Command("tools", "", "chat.help_tools", show_tools),
    Command("why", "", "chat.help_why", why),
    Command("usage", "", "chat.help_usage", usage),
    Command("model", "[NAME]", "chat.help_model", model),
]

"""/decide, /delegate and /agents."""

import re

from assistant.core.events import Notice, Text
from assistant.core.messages import Message, ToolCall, from_user
from assistant.core.recovery import execute
from assistant.errors import Failure
from assistant.phrases import say
from assistant.reasoning.specialists.roster import load_specialists
from assistant.terminal.commands import Chat, Command
from assistant.terminal.specialists import print_specialists

_LEAD_IN = re.compile(r"(?i)^(?:(?:should|shall|do) (?:i|we)|is it better to|which is (?:better|best),?) |^我们?应?该")


def _decide(chat: Chat, text: str) -> None:
    user = chat.coordinator.user
    text = text or user.ask(say("decisions.ask_question"))
    question, *rest = re.split(r"(?<=[?？:：])\s*", text, maxsplit=1)
    options = _options(rest[0] if rest and rest[0] else _LEAD_IN.sub("", question))
    if len(options) < 2:
        question, options = text, _options(user.ask(say("decisions.ask_options")))
    _run(chat, text, ToolCall("decide", {"question": question.rstrip(":："), "options": options}))


def _options(text: str) -> list[str]:
    """The strongest separator that is there counts, since an option's own figures may have commas between them."""
    for separator in (r"[;；|]", r",? (?:or|vs\.?|versus) |还是|或者", r", |[，、]"):
        if len(parts := re.split(separator, text)) > 1:
            plain = not re.search(r"\d", text)
            options = [each for part in parts for each in (re.split(", |[，、]", part) if plain else [part])]
            if all(")" in each for each in options) and options[0].endswith(")"):
                options[-1] = options[-1].rpartition(")")[0] + ")"  # The rest is about all of them.
            return [each.strip(" ?？.。") for each in options]
    return [text]


def _delegate(chat: Chat, text: str) -> None:
    _run(chat, text, ToolCall("delegate", {"task": text}))


def _run(chat: Chat, typed: str, call: ToolCall) -> None:
    """The exchange joins the conversation, so that the user can ask about it."""
    coordinator = chat.coordinator
    with coordinator.turn(typed) as turn:
        result = execute(turn, call)
    if result.status != "ok":
        raise Failure(result.text)
    chat.screen.emit(Text(result.shown))
    if result.credit:
        chat.screen.emit(Notice(result.credit))
    coordinator.keep(from_user(typed))
    coordinator.keep(Message("assistant", result.text, "outside" if result.outside else "tool"))


def _agents(chat: Chat, _: str) -> None:
    print_specialists(load_specialists(chat.screen.emit).values())


COMMANDS = [
    Command("decide", "QUESTION? OPTION; OPTION...", "decisions.help_decide", _decide),
    Command("delegate", "TASK", "specialists.help_delegate", _delegate),
    Command("agents", "", "specialists.help_agents", _agents),
]

"""/decide."""

import re

from assistant.core.messages import ToolCall
from assistant.phrases import say
from assistant.terminal.commands import Chat, Command, run_call

_LEAD_IN = re.compile(r"(?i)^(?:(?:should|shall|do) (?:i|we)|is it better to|which is (?:better|best),?) |^我们?应?该")


def _decide(chat: Chat, text: str) -> None:
    user = chat.coordinator.user
    text = text or user.ask(say("decisions.ask_question"))
    question, *rest = re.split(r"(?<=[?？:：])\s*", text, maxsplit=1)
    options = _options(rest[0] if rest and rest[0] else _LEAD_IN.sub("", question))
    if len(options) < 2:
        question, options = text, _options(user.ask(say("decisions.ask_options")))
    run_call(chat, text, ToolCall("decide", {"question": question.rstrip(":："), "options": options}))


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


COMMANDS = [
    Command("decide", "QUESTION? OPTION; OPTION...", "decisions.help_decide", _decide),
]

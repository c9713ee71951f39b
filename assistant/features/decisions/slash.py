"""/decide."""

from assistant.core.messages import ToolCall
from assistant.phrases import say
from assistant.terminal.commands import Chat, Command, run_call


def _decide(chat: Chat, text: str) -> None:
    from assistant.features.decisions.judging import options_in

    user = chat.coordinator.user
    text = text or user.ask(say("decisions.ask_question"))
    with chat.coordinator.turn(text) as turn:
        options = options_in(turn, text)
    if len(options) < 2:
        options = user.ask(say("decisions.ask_options")).replace("；", ";").split(";")
    run_call(chat, text, ToolCall("decide", {"question": text, "options": options}))


COMMANDS = [Command("decide", "QUESTION? OPTION; OPTION...", "decisions.help_decide", _decide)]

"""/decide."""

from assistant.core.messages import ToolCall
from assistant.phrases import say
from assistant.terminal.commands import Chat, Command, run_call


def _decide(chat: Chat, text: str) -> None:
    from assistant.features.decisions.judging import choices_in

    user = chat.coordinator.user
    text = text or user.ask(say("decisions.ask_question"))
    with chat.coordinator.turn(text) as turn:
        read = choices_in(turn, text)
    options = (
        read.options if len(read.options) > 1 else user.ask(say("decisions.ask_options")).replace("；", ";").split(";")
    )
    arguments = {"question": text, "options": options, "constraints": read.constraints}
    run_call(chat, text, ToolCall("decide", arguments))


COMMANDS = [Command("decide", "QUESTION? OPTION; OPTION...", "decisions.help_decide", _decide)]

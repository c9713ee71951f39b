"""`assistant chat`."""

import typer

from assistant.cli.options import Continue, ModelName, Private, Resume, System, Tools
from assistant.coordinator import Options
from assistant.terminal.device import has_keyboard
from assistant.terminal.screen import open_screen

app = typer.Typer()


@app.command()
def chat(
    latest: Continue = False,
    resume: Resume = "",
    model: ModelName = "",
    tools: Tools = "",
    system: System = "",
    private: Private = False,
) -> None:
    """Talk with the assistant. Piped input is taken as one question.

    \b
    Examples:
      assistant
      assistant -c
      assistant -m ollama:qwen3 --tools clock,calculate
    """
    if not has_keyboard():
        from assistant.cli.ask import ask

        ask(latest=latest, resume=resume, model=model, tools=tools, system=system, private=private)
        return
    from assistant.terminal.chat import TerminalChat
    from assistant.terminal.slash import recap

    with open_screen() as (screen, user):
        talk = TerminalChat(Options(model=model, tools=tools, system=system, private=private), screen, user)
        if tools:
            _ = talk.coordinator.tools  # A pattern that matches nothing would otherwise fail every turn.
        if latest or resume:
            talk.coordinator.resume(resume)
            recap(talk)
        talk.run()

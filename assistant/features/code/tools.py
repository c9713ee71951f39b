"""Running code, confined by the operating system."""

from typing import Annotated

from assistant.core.messages import Result
from assistant.core.tool import tool
from assistant.core.turn import Turn


@tool(changes=True)
def run_python(turn: Turn, code: Annotated[str, "the program"], network: bool = False) -> Result:
    """Run Python in the working folder. Imports get installed. Print results."""
    from assistant.features.code.python import run_program

    return run_program(turn, code, network=network)


@tool(changes=True)
def run_shell(
    turn: Turn,
    command: Annotated[str, "the command"],
    seconds: Annotated[int, "time limit"] = 0,
    background: Annotated[bool, "for servers and long jobs, instead of &"] = False,
    network: bool = False,
) -> Result:
    """Run a shell command in the working folder, sandboxed."""
    from assistant.features.code.commands import run_command

    return run_command(turn, command, seconds=seconds, background=background, network=network)


@tool
def background_command(
    turn: Turn,
    number: Annotated[int, "the command's number"],
    stop: bool = False,
    seconds: Annotated[int, "how long to wait for its end"] = 0,
) -> Result:
    """Read the new output of a background command, or stop it."""
    from assistant.features.code.commands import look_in

    return look_in(turn, number, stop=stop, seconds=seconds)

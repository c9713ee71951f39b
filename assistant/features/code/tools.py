"""Running code, confined by the operating system."""

from typing import Annotated

from assistant.core.messages import Result
from assistant.core.tool import tool
from assistant.core.turn import Turn


@tool(changes=True)
def run_python(turn: Turn, code: Annotated[str, "the program"], network: bool = False) -> Result:
    """Run Python in the working folder. Imports get installed. Print results."""
    from assistant.features.code.programs import run_program

    return run_program(turn, code, network=network)


@tool(changes=True)
def run_shell(turn: Turn, command: Annotated[str, "the command"], network: bool = False) -> Result:
    """Run a shell command in the working folder, sandboxed."""
    from assistant.features.code.commands import run_command

    return run_command(turn, command, network=network)

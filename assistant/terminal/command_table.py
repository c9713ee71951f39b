"""Every slash command by name."""

from assistant.terminal.commands import Command, built_in_commands
from assistant.terminal.saved_prompts import saved_prompts


def command_table() -> dict[str, Command]:
    """A saved prompt works as soon as its file is there, and cannot take a built-in command's name."""
    return {command.name: command for command in (*saved_prompts(), *built_in_commands())}

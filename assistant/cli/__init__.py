"""The command line. Only the module of the command that runs is imported."""

import atexit
import gc
import importlib
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated

import typer

from assistant import __version__
from assistant.errors import Cancelled, Failure, Unfinished
from assistant.feature_table import FEATURES

# Command: (its module, which holds a Typer `app`; its line in --help).
COMMANDS = {
    "chat": ("cli.ask", "Talk with the assistant. This is the default."),
    "ask": ("cli.ask", "Ask one question; takes piped input and files."),
    **{
        command: (f"features.{feature}.cli", summary)
        for feature, commands in FEATURES.items()
        for command, summary in commands.items()
    },
    "tools": ("cli.tools", "List the tools, or run one directly."),
    "models": ("cli.models", "List, download and choose models."),
    "config": ("cli.config", "Read and change settings."),
    "host": ("cli.models", "The background process that keeps models warm."),
}
_UNFINISHED, _INTERRUPTED = 3, 130
_OWN_OPTIONS = ("--help", "-h", "--version", "--install-completion", "--show-completion")
_EXAMPLES = """\b
Examples:
  assistant
  assistant ask "How many km is 26.2 miles?"
  git diff | assistant ask "Write a commit message"
  assistant plan "trip to Tokyo"
"""


def main() -> None:
    gc.set_threshold(100_000)  # Importing makes many objects and little garbage.
    atexit.register(gc.freeze)  # Spares the last collections, which would walk every module.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="replace")
    arguments = sys.argv[1:]
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in _OWN_OPTIONS):
        arguments = ["chat", *arguments]
    if arguments[0] in _OWN_OPTIONS and "_ASSISTANT_COMPLETE" not in os.environ:
        build_app([])(arguments, prog_name="assistant")
        return
    with _explained():
        # Bytes that are not valid text arrive as lone surrogates, which nothing can store or send.
        arguments = [
            each if os.path.lexists(each) else os.fsencode(each).decode(errors="replace") for each in arguments
        ]
        command, *words = arguments
        if "_ASSISTANT_COMPLETE" in os.environ:
            build_app(list(COMMANDS))(arguments, prog_name="assistant")
        elif arguments == ["chat"] or (command == "ask" and not any(word.startswith("-") for word in words)):
            # There is nothing to parse, and Typer would load pydantic, which takes a quarter of a warm question's time.
            from assistant.cli.ask import ask, chat

            _assistant()
            ask(words) if command == "ask" else chat()
        else:
            build_app([command])(arguments, prog_name="assistant")


def build_app(wanted: list[str]) -> typer.Typer:
    """The program with the wanted commands in full; with none, every command by name alone."""
    app = typer.Typer(
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        epilog=_EXAMPLES,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_assistant)
    modules = {COMMANDS[name][0] for name in wanted if name in COMMANDS}
    if not modules:
        for name, (_, summary) in COMMANDS.items():
            app.command(name, help=summary)(lambda: None)
    for module in modules:
        app.add_typer(importlib.import_module(f"assistant.{module}").app)
    return app


@contextmanager
def _explained() -> Iterator[None]:
    """The one place where a command's failure becomes a line and an exit status."""
    try:
        yield
    except KeyboardInterrupt, Cancelled:
        sys.exit(_INTERRUPTED)
    except Unfinished:
        sys.exit(_UNFINISHED)
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except Exception as error:
        import traceback

        from assistant.terminal.output import explain, print_notice

        print_notice(explain(error))
        if os.environ.get("ASSISTANT_DEBUG"):
            print_notice(traceback.format_exc())
        sys.exit(error.exit_status if isinstance(error, Failure) else 1)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"assistant {__version__}")
        raise typer.Exit


def _assistant(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """A personal assistant for the terminal. It needs no account."""
    from assistant.config.file import load_settings
    from assistant.phrases import follow_language

    with suppress(Failure):  # `doctor` and `config edit` must run with broken settings, and the others will say so.
        follow_language("", load_settings().language)

"""`assistant host`."""

import msgspec
import typer

from assistant.cli.options import Json
from assistant.models.host import control
from assistant.phrases import say
from assistant.terminal.output import print_json, print_text

app = typer.Typer()
host = typer.Typer(no_args_is_help=True, help="The background process that keeps models warm.")
app.add_typer(host, name="host")


@host.command()
def status(json: Json = False) -> None:
    """Say whether the host runs, and what it holds."""
    found = control.status.if_host_runs()
    if json:
        print_json({"running": found is not None} | (msgspec.to_builtins(found) or {}))
    else:
        print_text(describe(found))


@host.command()
def stop() -> None:
    """Stop the host and free its memory. It starts again when needed."""
    print_text(say("host.stopped" if control.stop() else "host.not_running"))


def describe(found: control.Status | None) -> str:
    if found is None:
        return say("host.not_running")
    loaded = ", ".join(found.loaded) or "-"
    return say("host.running", pid=found.pid, minutes=found.uptime_seconds // 60, memory=found.memory_mb, loaded=loaded)

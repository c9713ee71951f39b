"""`assistant models` and `assistant host`."""

import os
import shlex
from getpass import getpass
from typing import Annotated

import msgspec
import typer

from assistant.cli.options import Json
from assistant.config.file import load_settings, save_settings
from assistant.config.keys import find_key
from assistant.config.paths import config_folder, private
from assistant.config.settings import Settings
from assistant.core.approval import User
from assistant.core.events import Notice
from assistant.errors import Misuse
from assistant.models.choice import find_endpoint
from assistant.models.embedded.catalogue import CATALOGUE
from assistant.models.endpoint import PROVIDERS, is_embedded, provider_of
from assistant.models.host import control
from assistant.models.hub import prepared_folder
from assistant.phrases import say
from assistant.terminal.output import print_json, print_table, print_text
from assistant.terminal.screen import open_screen

app = typer.Typer()
models = typer.Typer(no_args_is_help=True, help="List, download and choose models.")
app.add_typer(models, name="models")
host = typer.Typer(no_args_is_help=True, help="The background process that keeps models warm.")
app.add_typer(host, name="host")


@models.command("list")
def list_models(json: Json = False) -> None:
    """List the embedded models and the providers, and which is in use."""
    settings = load_settings()
    rows = [("local", say("models.best_embedded"))]
    for repository, summary in CATALOGUE.items():
        state = say("models.downloaded" if prepared_folder(repository).exists() else "models.not_downloaded")
        rows.append((f"local:{repository}", f"{say(summary)}; {state}"))
    for prefix, provider in PROVIDERS.items():
        has_key = provider.key_variable in os.environ or provider.key_variable in settings.key_commands
        state = say("models.has_key" if has_key else "models.lacks_key", variable=provider.key_variable)
        rows.append(
            (f"{prefix}:{provider.default_model or 'NAME'}", state if provider.needs_key else provider.base_url)
        )
    if settings.model and settings.model not in dict(rows):
        rows.insert(0, (settings.model, settings.base_url))
    if json:
        print_json([{"id": name, "current": name == settings.model, "note": note} for name, note in rows])
    else:
        marked = [("*" * (name == settings.model), name, note) for name, note in rows]
        print_table(("", say("models.model"), say("models.note")), marked, empty="")


@models.command()
def pull(name: Annotated[str, typer.Argument(help="local, local:HUB_ID or local:PATH.")] = "local") -> None:
    """Download and prepare an embedded model now."""
    with open_screen() as (screen, _):
        endpoint = find_endpoint(name if is_embedded(name) else f"local:{name}", load_settings(), screen.emit)
    print_text(say("models.ready", name=endpoint.profile.name))


@models.command()
def use(name: Annotated[str, typer.Argument(help="Asked for if left out.")] = "") -> None:
    """Choose the model, and set up its key.

    \b
    Examples:
      assistant models use local
      assistant models use openai
      assistant models use ollama:qwen3:8b
    """
    settings = load_settings()
    with open_screen() as (screen, user):
        name = name or _asked_name(user)
        if not is_embedded(name):
            provider, model = provider_of(name, settings)
            name = f"{name}:{model}" if name in PROVIDERS else name
            if provider.needs_key and user.present and not find_key(provider.key_variable, settings):
                settings = _with_key(provider.key_variable, user)
        if name != "local":
            endpoint = find_endpoint(name, settings, screen.emit)
            if not endpoint.profile.local and name != settings.model:
                screen.emit(Notice(say("models.memories_leave", url=endpoint.base_url)))
    save_settings({"model": name})
    print_text(say("models.now_using", name=name))


def _asked_name(user: User) -> str:
    prefix = user.ask(say("models.which_provider"), ["local", *PROVIDERS])
    if not prefix:
        raise Misuse(say("models.name_one"))
    if prefix == "local":
        return prefix
    default = PROVIDERS[prefix].default_model
    model = user.ask(say("models.which_model_or", default=default) if default else say("models.which_model"))
    return f"{prefix}:{model.strip() or default}"


def _with_key(variable: str, user: User) -> Settings:
    """A pasted key gets a file of its own, so that config.toml can be shown and shared."""
    paste, by_command = say("models.paste_key"), say("models.key_by_command")
    way = user.ask(say("models.how_key", variable=variable), [paste, by_command])
    command = user.ask(say("models.which_command")).strip() if way == by_command else ""
    # Typer's hidden prompt shows its question before it turns echo off, and a quick paste is then shown or lost.
    if way == paste and (key := getpass(f"{variable}: ").strip()):
        file = private(config_folder() / "keys") / variable
        file.touch(mode=0o600)
        file.write_text(key, encoding="utf-8")
        command = f'type "{file}"' if os.name == "nt" else f"cat {shlex.quote(str(file))}"
    if command:
        save_settings({f"key_commands.{variable}": command})
    return load_settings()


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

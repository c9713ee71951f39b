"""`assistant doctor`."""

import platform
import sqlite3
from collections.abc import Callable
from functools import partial
from typing import Literal

import typer
from msgspec import Struct

from assistant import __version__
from assistant.cli.models import describe
from assistant.cli.options import Json
from assistant.config.file import load_settings
from assistant.config.paths import config_file
from assistant.config.settings import Settings
from assistant.conversation.toolbox import load_tools
from assistant.core.events import Event, Notice
from assistant.errors import Failure
from assistant.features.lessons.report import recurring_errors
from assistant.features.pictures import vision
from assistant.features.pictures.drawing import image_endpoint
from assistant.features.voice import whisper
from assistant.features.voice.voices import system_voices
from assistant.models import hub
from assistant.models.choice import default_model
from assistant.models.embedded.catalogue import ready_models
from assistant.models.embedder import embedder_ready
from assistant.models.endpoint import hosted_endpoint, is_embedded
from assistant.models.host import control
from assistant.phrases import say
from assistant.store.database import database_file, integrity_problems
from assistant.system import scheduler
from assistant.system.requirements import require
from assistant.system.sandbox.choice import Unconfined, best_sandbox
from assistant.terminal.output import explain, print_json, print_table

State = Literal["ok", "optional", "problem"]
_MARKS: dict[State, str] = {"ok": "✓", "optional": "-", "problem": "✗"}

app = typer.Typer()


class Finding(Struct, frozen=True):
    id: str
    state: State
    detail: str


@app.command()
def doctor(json: Json = False) -> None:
    """Check the set-up and say how to fix it. It contacts no model and no outside service."""
    findings = [_check("version", _version), _check("config", _config)]
    if findings[-1].state == "ok":
        findings += _findings(load_settings())
    if json:
        print_json(findings)
    else:
        rows = [(_MARKS[each.state], say(f"doctor.{each.id}"), each.detail) for each in findings]
        print_table(("", say("doctor.check"), say("doctor.result")), rows, empty="")
    if any(each.state == "problem" for each in findings):
        raise typer.Exit(1)


def _findings(settings: Settings) -> list[Finding]:
    database = _check("database", _database)
    errors = recurring_errors() if database.state == "ok" else []
    optional: dict[str, Callable[[], str]] = {
        "sandbox": _sandbox,
        "embedder": _embedder,
        "reminders": _reminders,
        "listening": partial(_listening, settings),
        "speaking": partial(_speaking, settings),
        "seeing": _seeing,
        "drawing": partial(_drawing, settings),
        "charts": _charts,
    }
    return [
        database,
        _check("model", partial(_model, settings)),
        _check("host", lambda: describe(control.status.if_host_runs())),
        _check("tools", _tools),
        *(_check(name, look, failing="optional") for name, look in optional.items()),
        *(Finding("recurring", "optional", str(error)) for error in errors),
    ]


def _check(name: str, look: Callable[[], str], failing: State = "problem") -> Finding:
    try:
        return Finding(name, "ok", look())
    except Exception as error:
        return Finding(name, failing, explain(error))


def _version() -> str:
    return f"{__version__}; Python {platform.python_version()}; SQLite {sqlite3.sqlite_version}; {platform.machine()}"


def _config() -> str:
    load_settings()
    return str(config_file())


def _database() -> str:
    if integrity_problems():
        raise Failure(say("store.damaged", path=database_file()))
    return str(database_file())


def _model(settings: Settings) -> str:
    name = settings.model or default_model(settings)
    if not is_embedded(name):
        return f"{name}; {hosted_endpoint(name, settings).base_url}"
    return next(ready_models(), say("doctor.at_first_use")) if name == "local" else name


def _tools() -> str:
    events: list[Event] = []
    count = len(load_tools("", events.append))
    if warnings := [event.text for event in events if isinstance(event, Notice) and event.warning]:
        raise Failure(" ".join(warnings))
    return say("doctor.tool_count", count=count)


def _sandbox() -> str:
    if isinstance(sandbox := best_sandbox(), Unconfined):
        raise Failure(sandbox.reason)
    return say("doctor.confined_by", name=sandbox.name)


def _embedder() -> str:
    if not embedder_ready():
        raise Failure(say("doctor.words_only"))
    return say("doctor.words_and_meaning")


def _reminders() -> str:
    if not scheduler.is_installed():
        raise Failure(say("doctor.not_scheduled"))
    return say("doctor.scheduled")


def _listening(settings: Settings) -> str:
    name = settings.voice.transcriber
    if is_embedded(name):
        name = name.partition(":")[2] or whisper.USUAL_MODEL
        if not hub.prepared_folder(name).exists():
            name = say("voice.at_first_use", name=name)
    return f"{_device('input')}; {name}"


def _speaking(settings: Settings) -> str:
    device = _device("output")
    if settings.voice.engine == "piper":
        require("piper")
        return f"{device}; Piper"
    return f"{device}; {say('voice.voice_count', count=len(system_voices()))}"


def _device(direction: Literal["input", "output"]) -> str:
    require("voice")
    from assistant.features.voice.sound import default_device

    return default_device(direction)[0]


def _seeing() -> str:
    require("ocr")
    return vision.prepared_name() or say("pictures.at_first_use")


def _drawing(settings: Settings) -> str:
    endpoint = image_endpoint(settings, settings.model)
    return f"{endpoint.model}; {endpoint.base_url}"


def _charts() -> str:
    require("charts")
    return say("doctor.installed")

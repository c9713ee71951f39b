"""The features, and how the frame finds their parts. A feature is a folder in `features/` and a line here.

| In its folder | Holds |
|---|---|
| `tools.py` | Its tools |
| `cli.py` | A Typer `app` with the commands that its line names |
| `slash.py` | `COMMANDS` for the chat |
| `hooks.py` | `HOOKS`: what it adds to a turn, or does after one |
| `describing.py` | `SUFFIXES` and `describe`: how a kind of file reaches the model in place of its text |
| `places.py` | `holding`: its files that may hold what the user has asked to forget |
| `phrases.toml`, `prompts/` | What it says to the user, and to a model |
| `routing.toml` | How a small model is taught to call its tools |
"""

import importlib
from functools import cache
from pathlib import Path
from types import ModuleType

# Feature: its commands, each with its line in --help.
FEATURES: dict[str, dict[str, str]] = {
    "calculator": {},
    "clock": {},
    "currency": {},
    "weather": {},
    "web": {},
    "files": {},
    "tables": {},
    "search": {},
    "code": {"shell": "Propose one command for your own shell."},
    "projects": {"trust": "Let a folder's AGENTS.md and skills be used."},
    "authoring": {},
    "plans": {"plan": "Turn a goal into a plan, and carry it out.", "plans": "Show, resume, adapt and export plans."},
    "decisions": {"decide": "Weigh options against criteria.", "decisions": "Past decisions and how they went."},
    "history": {"history": "Search, export and delete conversations."},
    "memory": {"memory": "See, correct and remove what is known about you."},
    "reminders": {"reminders": "Reminders and to-dos."},
    "calendars": {"calendars": "Calendars to read."},
    "agenda": {"today": "Events, reminders and weather for a day."},
    "routines": {"routines": "Prompts that run on a schedule."},
    "lessons": {"feedback": "Rate or correct the last answer.", "lessons": "See and remove what has been learnt."},
    "specialists": {"agents": "The specialists."},
    "voice": {"transcribe": "Turn an audio file into text.", "speak": "Say a text aloud, or save it as audio."},
    "pictures": {"draw": "Make a picture with an image service."},
    "undo": {"undo": "Restore the files that the last action changed."},
    "mcp": {"mcp": "Add, list and sign in to MCP servers."},
    "usage": {"usage": "Tokens used, and what they cost."},
    "doctor": {"doctor": "Check the set-up and say how to fix it."},
}


def folder_of(feature: str) -> Path:
    return Path(__file__).with_name("features") / feature


@cache
def parts(name: str) -> tuple[ModuleType, ...]:
    """The module of that name from each feature that has one."""
    having = (feature for feature in FEATURES if (folder_of(feature) / f"{name}.py").exists())
    return tuple(importlib.import_module(f"assistant.features.{feature}.{name}") for feature in having)

"""Making routines, running them with nobody at the keyboard, and telling how that went."""

import contextlib
from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct

from assistant.config.keys import find_key, redact
from assistant.config.settings import Settings
from assistant.conversation.unattended import Unattended
from assistant.coordinator import Answer, Coordinator, Options
from assistant.core.approval import Nobody
from assistant.core.events import Emit, ignore
from assistant.errors import BadArguments
from assistant.features.routines import store
from assistant.features.routines.store import Routine
from assistant.models.choice import first_choice
from assistant.models.endpoint import is_embedded, provider_of
from assistant.phrases import say
from assistant.prompts import prompt
from assistant.store import conversations
from assistant.system import desktop, scheduler
from assistant.terminal.output import explain
from assistant.text.dates.written_out import spell_moment

WITHHELD = ("add_routine", "remember", "forget")

_MOST_TOKENS = 100_000
_LONGEST_PROMPT = 4000


class Run(Struct, frozen=True):
    answer: str = ""
    conversation: str = ""
    failure: str = ""


def checked(text: str) -> str:
    """The prompt as it is to be stored."""
    if not 0 < len(text := redact(text.strip())) <= _LONGEST_PROMPT:
        raise BadArguments(say("routines.what", characters=_LONGEST_PROMPT))
    return text


def confirmation(routine: Routine, now: datetime) -> str:
    when = routine.schedule.in_words(now)
    return say("routines.added", id=routine.id, prompt=routine.prompt, when=when, zone=now.tzinfo)


def obstacles(settings: Settings, emit: Emit) -> Iterator[str]:
    """What would keep a routine from running."""
    if not scheduler.is_installed():
        yield say("routines.not_scheduled")
    # The scheduler sees no keys, so left to itself it would choose differently.
    if not is_embedded(model := settings.model or first_choice(settings, emit)):
        variable = provider_of(model, settings)[0].key_variable
        if variable not in settings.key_commands and find_key(variable, settings):
            yield say("routines.key_unseen", variable=variable)


def run_and_notify(routine: Routine) -> None:
    done = run(routine, ignore)
    store.record(routine, done.conversation, done.failure)
    desktop.notify(_title(routine), "\n".join(filter(None, (done.failure, done.answer))))


def run(routine: Routine, emit: Emit) -> Run:
    terms = Unattended(routine.granted, store.LONGEST_RUN.total_seconds(), _MOST_TOKENS)
    tools = ",".join(f"!{name}" for name in WITHHELD)
    options = Options(tools=tools, system=prompt("routines.unattended"), unattended=terms)
    try:
        with contextlib.chdir(routine.folder):
            coordinator = Coordinator(options, Nobody(), emit)
            answer = coordinator.answer(routine.prompt)
    except Exception as error:  # Nobody is there to see it raised.
        return Run(failure=redact(explain(error)))
    return Run(answer.text, coordinator.conversation, _shortfall(answer))


def _shortfall(answer: Answer) -> str:
    if answer.limit in ("time", "tokens"):
        return say("routines.over_limit", minutes=store.LONGEST_RUN.seconds // 60, tokens=_MOST_TOKENS)
    if denied := sorted({call.name for call, result in answer.calls if result.status == "denied"}):
        return say("routines.denied", tools=",".join(denied))
    return say("routines.cut_off") if answer.limit or answer.interrupted else ""


def _title(routine: Routine) -> str:
    return say("routines.title", id=routine.id, prompt=conversations.title_of(routine.prompt))


def report(routine: Routine, now: datetime) -> str:
    """How its latest run went."""
    assert routine.started
    said = [
        each.text
        for each in conversations.messages(routine.conversation)
        if each.role == "assistant" and not each.calls
    ]
    heading = say("routines.ran", title=_title(routine), when=spell_moment(routine.started.astimezone(now.tzinfo)))
    lines = [heading, routine.failure and say("routines.failed", reason=routine.failure), *said[:1]]
    if said:
        lines.append(say("routines.continue", id=routine.conversation))
    return "\n".join(filter(None, lines))

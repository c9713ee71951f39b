"""One turn, whatever it came from: recall, build the context, run the loop, store each message."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property

from msgspec import Struct, structs

from assistant import background
from assistant.config.file import load_settings
from assistant.core.approval import Gate, Sources, User
from assistant.core.events import Emit, Notice
from assistant.core.loop import run_loop
from assistant.core.messages import Attachment, Message, Result, ToolCall, from_user, new_id
from assistant.core.model import Request, Usage
from assistant.core.tool import Tool
from assistant.core.turn import Turn
from assistant.errors import Misuse
from assistant.models.choice import ChosenModel, warm_up
from assistant.phrases import language_of, say, use_language
from assistant.prompts import prompt
from assistant.reasoning.toolbox import load_tools
from assistant.store import conversations, jobs
from assistant.store.database import transaction


class Options(Struct, frozen=True):
    model: str = ""
    tools: str = ""
    system: str = ""
    yes: bool = False
    private: bool = False
    dry_run: bool = False


class Answer(Struct, frozen=True):
    text: str
    calls: list[tuple[ToolCall, Result]]
    memories: list[str]
    """What the model was reminded of, each with its source and date."""
    lessons: list[str]
    usage: Usage
    interrupted: bool
    message_id: int
    """The stored user message that it answers, or 0."""


class Coordinator:
    """Holds one conversation at a time."""

    last: Answer | None

    def __init__(self, options: Options, user: User, emit: Emit) -> None:
        self.options = options
        self.user = user
        self.emit = emit
        self.settings = load_settings()
        self.listen_to("")
        self.use_model(options.model or self.settings.model)
        self.new()

    @cached_property
    def tools(self) -> tuple[Tool, ...]:
        return load_tools(self.options.tools, self.emit)

    @property
    def stores(self) -> bool:
        return not (self.options.private or self.options.dry_run)

    def answer(self, text: str, attached: Sequence[str | Attachment] = ()) -> Answer:
        """Take one turn. `attached` holds paths or URLs, or material that has been read already."""
        self.listen_to(text)
        profile, spent = self.model.profile, self.model.usage
        with self.turn() as turn:
            message = from_user(text, tuple(each for each in attached if isinstance(each, Attachment)))
            self.keep(message)
            turn = structs.replace(turn, message_id=message.id)
            message.briefing = f"[Now: {turn.now():%A %Y-%m-%d %H:%M %z}]"
            outcome = run_loop(turn, self.request(), self.keep)
            if self.stores:
                background.queue_jobs(message.id, profile.name)
        self.last = Answer(
            outcome.answer, outcome.calls, [], [], self.model.usage - spent, outcome.interrupted, message.id
        )
        return self.last

    def warm_up(self) -> None:
        """Start loading the model and the tools while the user types. Any fault will show again at the first turn."""

        def load() -> None:
            with suppress(Exception):
                warm_up(self.model.endpoint, structs.replace(self.request(), messages=[from_user("")]))

        threading.Thread(target=load, daemon=True).start()

    def request(self) -> Request:
        """What the model would be sent now."""
        system = prompt("system_small" if self.model.profile.small else "system")
        instructions = f"{system}\n\n{self.options.system}".strip()
        return Request(instructions, list(self.messages), tuple(tool.spec for tool in self.tools))

    @contextmanager
    def turn(self, typed: str = "") -> Iterator[Turn]:
        """The setting for any work in this conversation. `typed` is what the user asked for, outside of a message."""
        if typed:
            self.listen_to(typed)
            self._sources.typed.append(typed)
        turn = Turn(
            settings=self.settings,
            model=self.model,
            tools=self.tools,
            user=self.user,
            gate=self._gate,
            emit=self.emit,
            sources=self._sources,
            conversation=self.conversation,
            private=not self.stores,
            dry_run=self.options.dry_run,
        )
        with background.giving_way(self.model, self.settings):
            try:
                yield turn
            except KeyboardInterrupt:
                turn.cancel.cancel()
                raise

    def keep(self, message: Message) -> None:
        """Add a message to the conversation, saving it at once."""
        if self.stores:
            conversations.append(self.conversation, message)
        self.messages.append(message)
        self._sources.add(message)

    def news(self) -> list[str]:
        """What background work has to tell, once."""
        return jobs.take_notices() if self.stores else []

    def listen_to(self, text: str) -> None:
        """Speak the language of the text, unless a setting fixes one."""
        if spoken := language_of(text) if self.settings.language == "auto" else self.settings.language:
            use_language(spoken)

    def use_model(self, name: str) -> None:
        self.model = ChosenModel(name, self.settings, self.emit, counted=self.stores)

    def set_private(self, private: bool) -> None:
        """Leaving starts a new conversation, so that nothing said in private is stored later."""
        self.options = structs.replace(self.options, private=private)
        self.use_model(self.model.name)
        if not private:
            self.new()

    def new(self) -> None:
        self._open(new_id(), [])

    def resume(self, prefix: str = "") -> None:
        """Continue the conversation with that id, or else the latest."""
        found = [conversations.find(prefix)] if prefix else conversations.recent(1)
        if not found:
            return self.emit(Notice(say("cli.nothing_to_continue")))
        return self._open(found[0].id, conversations.messages(found[0].id))

    def fork(self) -> None:
        """Carry on in a copy, and leave the original as it is."""
        original = conversations.messages(self.conversation) if self.stores else self.messages
        self.new()
        with transaction():
            for message in original:
                self.keep(message)

    def rewind(self) -> Message:
        """Take back the last exchange, and give the message that began it."""
        starts = [position for position, message in enumerate(self.messages) if message.role == "user"]
        if not starts:
            raise Misuse(say("cli.nothing_to_rewind"))
        first = self.messages[starts[-1]]
        if first.id and self.stores:
            conversations.delete(self.conversation, first.id)
        del self.messages[starts[-1] :]
        self.last = None
        return first

    def _open(self, conversation: str, messages: list[Message]) -> None:
        self.conversation = conversation
        self.messages = messages
        self.last = None
        self._sources = Sources(messages)
        self._gate = Gate(self.user, yes=self.options.yes, allowed_tools=self.settings.approvals.tools)

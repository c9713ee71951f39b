"""One turn, whatever it came from. Features take part through their hooks, and none is named here."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property

from msgspec import Struct, structs

from assistant import background
from assistant.config.file import load_settings
from assistant.config.settings import Settings
from assistant.conversation import context
from assistant.conversation.current import Conversation
from assistant.conversation.toolbox import load_tools
from assistant.core.approval import Gate, User
from assistant.core.events import Emit, Notice
from assistant.core.hooks import Context, every_hook
from assistant.core.loop import Outcome, run_loop
from assistant.core.messages import Attachment, Message, Result, ToolCall, exchanges, from_user
from assistant.core.model import Request, Usage
from assistant.core.tool import Tool
from assistant.core.turn import Turn
from assistant.errors import Failure
from assistant.models.choice import ChosenModel, warm_up
from assistant.phrases import follow_language, say
from assistant.store import conversations, jobs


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

    @property
    def conversation(self) -> str:
        return self._conversation.id

    @property
    def messages(self) -> list[Message]:
        return self._conversation.current()

    def answer(self, text: str, attached: Sequence[str | Attachment] = ()) -> Answer:
        """Store the message, gather context, run the loop, and queue what follows.

        `attached` holds paths or URLs, or material that has been read already.
        """
        self.listen_to(text)
        spent = self.model.usage
        if not self.messages:
            self.model.preload()
        with self.turn() as opening:
            turn = structs.replace(opening, message_id=self._store_message(opening, text, attached))
            contexts = [hooks.context(turn, self.messages) for hooks in every_hook()]
            outcome = self._converse(turn, self._briefed(turn, contexts))
            self._follow_up(turn, outcome)
        self.last = Answer(
            outcome.answer,
            outcome.calls,
            [label for each in contexts for label in each.memories],
            [label for each in contexts for label in each.lessons],
            self.model.usage - spent,
            outcome.interrupted,
            turn.message_id,
        )
        return self.last

    @contextmanager
    def turn(self, typed: str = "") -> Iterator[Turn]:
        """The setting for any work in this conversation. `typed` is what the user asked for, outside of a message."""
        if typed:
            self.listen_to(typed)
            self._conversation.sources.typed.append(typed)
        turn = Turn(
            settings=self._settings_now(),
            model=self.model,
            tools=self.tools,
            user=self.user,
            gate=self._gate,
            emit=self.emit,
            sources=self._conversation.sources,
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

    def request(self, turn: Turn) -> Request:
        """What the model would be sent now."""
        further = filter(None, (*(hooks.instructions(turn) for hooks in every_hook()), self.options.system))
        system = context.instructions(self.model.profile, self.settings.now(), "\n\n".join(further))
        return Request(system, list(self.messages), context.offered(self.tools, self.messages, self.model.profile))

    def warm_up(self) -> None:
        """Start loading the model and the tools while the user types. Any fault will show again at the first turn."""

        def load() -> None:
            with suppress(Exception):
                specs = tuple(tool.spec for tool in self.tools)
                warm_up(self.model.endpoint, Request("", [from_user("")], specs))

        threading.Thread(target=load, daemon=True).start()

    def keep(self, message: Message) -> None:
        """Add a message to the conversation, saving it at once."""
        self._conversation.add(message)

    def news(self) -> list[str]:
        """What background work has to tell, and the reminders that are due. Each line is given once."""
        notices = jobs.take_notices() if self.stores else []
        if self.options.dry_run:
            return notices
        return notices + [line for hooks in every_hook() for line in hooks.news(self.settings)]

    def listen_to(self, text: str) -> None:
        follow_language(text, self.settings.language)

    def use_model(self, name: str) -> None:
        self.model = ChosenModel(name, self.settings, self.emit, counted=self.stores)

    def set_private(self, private: bool) -> None:
        """Leaving starts a new conversation, so that nothing said in private is stored later."""
        self.options = structs.replace(self.options, private=private)
        self.model.counted = self.stores
        if private:
            self._conversation.stores = False
        else:
            self.new()

    def new(self) -> None:
        self._open(Conversation(stores=self.stores))

    def resume(self, prefix: str = "") -> None:
        """Continue the conversation with that id, or else the latest."""
        if found := [conversations.find(prefix)] if prefix else conversations.recent(1):
            self._open(Conversation(found[0].id, stores=self.stores))
        else:
            self.emit(Notice(say("cli.nothing_to_continue")))

    def fork(self) -> None:
        """Carry on in a copy, and leave the original as it is."""
        self._open(self._conversation.copy())

    def rewind(self) -> Message:
        """Take back the last exchange, and give the message that began it."""
        self.last = None
        return self._conversation.take_back(self.emit)

    def _open(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._gate = Gate(self.user, yes=self.options.yes, allowed_tools=self.settings.approvals.tools)
        self.last = None

    def _settings_now(self) -> Settings:
        settings = self.settings
        for hooks in every_hook():
            settings = hooks.settings(settings)
        follow_language("", settings.language)
        return settings

    def _store_message(self, turn: Turn, text: str, attached: Sequence[str | Attachment]) -> int:
        message = from_user(text)
        for hooks in every_hook():
            message = hooks.prepare(turn, message, attached)
        follow_language(message.text, turn.settings.language)
        self.keep(message)
        return message.id

    def _briefed(self, turn: Turn, contexts: Sequence[Context]) -> Request:
        self.messages[-1].briefing = context.briefing(turn, contexts)
        examples = tuple(example for each in contexts for example in each.examples)
        return structs.replace(self.request(turn), examples=examples)

    def _converse(self, turn: Turn, request: Request) -> Outcome:
        try:
            return run_loop(turn, request, self._keep_with_footnotes)
        except Failure as failure:
            so_far = structs.replace(request, messages=list(self.messages))
            for hooks in every_hook():
                if another := hooks.recover(turn, so_far, failure):
                    return run_loop(turn, another, self._keep_with_footnotes)
            raise

    def _keep_with_footnotes(self, message: Message) -> None:
        if message.role == "assistant" and not message.calls:
            exchange = exchanges(self.messages)[-1]
            for line in filter(None, (hooks.footnote(message.text, exchange) for hooks in every_hook())):
                self.emit(Notice(line))
        self.keep(message)

    def _follow_up(self, turn: Turn, outcome: Outcome) -> None:
        if self.stores:
            for hooks in every_hook():
                hooks.after(turn, outcome)
            background.queue_jobs(turn.message_id, self.model.name)

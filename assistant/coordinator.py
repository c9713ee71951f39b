"""One turn, whatever it came from. Features take part through their hooks, and none is named here."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from itertools import chain

from msgspec import Struct, structs

from assistant import background
from assistant.config.file import load_settings
from assistant.config.settings import Approvals, Settings
from assistant.conversation.current import Conversation, Retry
from assistant.conversation.toolbox import load_tools, specs_for
from assistant.conversation.unattended import Unattended
from assistant.core.approval import Gate, User
from assistant.core.events import Emit, Notice
from assistant.core.hooks import Context, every_hook
from assistant.core.loop import Limit, Outcome, run_loop
from assistant.core.messages import Attachment, Message, Origin, Result, ToolCall, exchanges
from assistant.core.model import Request, Schema, Usage
from assistant.core.structured import check_schema
from assistant.core.turn import Tool, Turn
from assistant.errors import Failure
from assistant.models.choice import ChosenModel
from assistant.models.host.resident import uses_host
from assistant.phrases import follow_language, say
from assistant.prompts import prompt
from assistant.store import conversations, erasure, jobs

_LONGEST_WAIT_SECONDS = 60


class Options(Struct, frozen=True):
    model: str = ""
    tools: str = ""
    system: str = ""
    yes: bool = False
    private: bool = False
    dry_run: bool = False
    schema: Schema | None = None
    """Answers must be JSON that fits it."""
    functions: tuple[Tool, ...] = ()
    """The caller's own tools, offered beside those that `tools` picks."""
    unattended: Unattended | None = None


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
    limit: Limit | None = None
    corrected: frozenset[str] = frozenset()
    """These two are as in `Outcome`."""


class Coordinator:
    """Holds one conversation at a time."""

    last: Answer | None

    def __init__(self, options: Options, user: User, emit: Emit) -> None:
        self.options = options
        self.user = user
        self.emit = emit
        self.settings = load_settings()
        if options.unattended:
            self.settings = structs.replace(self.settings, approvals=Approvals(tools=options.unattended.granted))
        self.listen_to("")
        if options.schema is not None:
            check_schema(options.schema)
        self.use_model(options.model or self.settings.model)
        self.new()

    @cached_property
    def tools(self) -> tuple[Tool, ...]:
        every = (*load_tools(self.options.tools, self.emit), *self.options.functions)
        return tuple({tool.spec.name: tool for tool in every}.values())

    @property
    def stores(self) -> bool:
        return not (self.options.private or self.options.dry_run)

    @property
    def conversation(self) -> str:
        return self._conversation.id

    @property
    def messages(self) -> list[Message]:
        return self._conversation.current()

    def answer(self, text: str, attached: Sequence[str | Attachment] = (), origin: Origin = "user") -> Answer:
        """Store the message, gather context, run the loop, and queue what follows.

        `attached` holds paths or URLs, or material that has been read already. Text that the user did not type has
        the origin "outside": it may be the request, but it teaches nothing and approves nothing.
        """
        self.listen_to(text)
        _ = self.model.profile  # Found first: attachments are fitted to it, and its background work gives way.
        spent = self.model.usage
        with self.turn() as turn:
            turn.message_id = self._store(turn, Message("user", text, origin), attached)
            gathered = self._gather(turn)
            outcome = self._converse(turn, self.request(turn, gathered), self.keep)
            self._follow_up(turn, outcome)
        return self._report(turn, gathered, outcome, spent)

    def retry(self, comment: str = "") -> Answer:
        """Answer the last message again. The old answer stays until there is a new one, and so do side effects."""
        retry, spent = Retry(self._conversation, self.tools), self.model.usage
        if retry.notice:
            self.emit(Notice(retry.notice))
        with self.turn() as turn:
            turn.message_id, turn.tools = retry.asked.id, retry.tools
            gathered = self._gather(turn, comment)
            request = self.request(turn, gathered, leaving_out=retry.replaced)
            try:
                outcome = self._converse(turn, request, retry.new.append, retry.done)
            except BaseException:
                retry.fail()
                raise
            if outcome.interrupted or not outcome.answer:
                retry.fail()
            else:
                for hooks in every_hook() if self.stores else ():
                    hooks.retried(turn.message_id, self.emit)
                retry.succeed()
                self._follow_up(turn, outcome, queued=retry.was_answered)
        return self._report(turn, gathered, outcome, spent)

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

    def offered(self, turn: Turn) -> Sequence[Tool]:
        tools: Sequence[Tool] = turn.tools
        for hooks in every_hook():
            tools = hooks.offered(turn, tools)
        return tools

    def request(self, turn: Turn, gathered: Sequence[Context] = (), *, leaving_out: int = 0) -> Request:
        """What the model would be sent now, but for the last `leaving_out` messages."""
        instructions = (prompt("system"), *(hooks.instructions(turn) for hooks in every_hook()), self.options.system)
        messages = self._conversation.briefed()
        del messages[len(messages) - leaving_out :]
        return Request(
            "\n\n".join(filter(None, instructions)).strip(),
            messages,
            specs_for(self.offered(turn), messages, self.model.profile),
            schema=self.options.schema,
            examples=tuple(example for each in gathered for example in each.examples),
        )

    def warm_up(self) -> None:
        """Start loading the model and the tools while the user types. Any fault will show again at the first turn."""

        def load() -> None:
            with suppress(Exception):
                _ = self.tools
                self.model.warm_up()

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

    def finish_jobs(self) -> None:
        """Before the process ends. With no host, the jobs would die with it."""
        if not uses_host():
            background.wait(_LONGEST_WAIT_SECONDS)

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
        """Take back the last exchange, leaving it in no file, and give the message that began it."""
        asked, *rest = self._conversation.last_exchange()
        for hooks in every_hook() if asked.id else ():
            hooks.taken_back(asked.id, self.emit)
        self._conversation.replace_end(1 + len(rest))
        self.last = None
        if asked.id:
            if not self.stores:  # It was stored before /private.
                conversations.delete(self.conversation, asked.id)
            erasure.scrub()
        return asked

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

    def _store(self, turn: Turn, message: Message, attached: Sequence[str | Attachment]) -> int:
        turn.sources.tainted |= message.untrusted
        for hooks in every_hook():
            message = hooks.prepare(turn, message, attached)
        follow_language(message.text, turn.settings.language)
        self.keep(message)
        return message.id

    def _gather(self, turn: Turn, comment: str = "") -> list[Context]:
        *earlier, (asked, *_) = exchanges(self.messages)
        messages = [*chain.from_iterable(earlier), asked]
        gathered = [hooks.context(turn, messages) for hooks in every_hook()]
        if comment:
            gathered.append(Context(prompt("retry", comment=comment)))
        now = prompt("now", now=f"{turn.now():%a %Y-%m-%d %H:%M %z}")
        self._conversation.brief("\n".join(filter(None, (now, *(each.briefing for each in gathered)))))
        return gathered

    def _converse(
        self, turn: Turn, request: Request, keep: Callable[[Message], object], done: Sequence[ToolCall] = ()
    ) -> Outcome:
        exchange = exchanges(request.messages)[-1]

        def record(message: Message) -> None:
            if message.role == "assistant" and not message.calls:
                for line in filter(None, (hooks.footnote(message.text, exchange) for hooks in every_hook())):
                    self.emit(Notice(line))
            exchange.append(message)
            keep(message)

        def recover(refused: Request, failure: Failure) -> Request | None:
            return next(filter(None, (hooks.recover(turn, refused, failure) for hooks in every_hook())), None)

        work = partial(run_loop, turn, request, record, done=done, recover=recover)
        return self.options.unattended.hold_to(turn, work) if self.options.unattended else work()

    def _follow_up(self, turn: Turn, outcome: Outcome, *, queued: bool = False) -> None:
        if self.stores and not self.options.unattended:
            for hooks in every_hook():
                hooks.after(turn, outcome)
            if not queued:
                background.queue_jobs(turn.message_id, self.model.name)

    def _report(self, turn: Turn, gathered: list[Context], outcome: Outcome, spent_before: Usage) -> Answer:
        self.last = Answer(
            outcome.answer,
            outcome.calls,
            [label for each in gathered for label in each.memories],
            [label for each in gathered for label in each.lessons],
            self.model.usage - spent_before,
            outcome.interrupted,
            turn.message_id,
            outcome.limit,
            frozenset(outcome.corrected),
        )
        return self.last

"""One turn, whatever it came from: recall, build the context, run the loop, store each message."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property

from msgspec import Struct, structs

from assistant import background
from assistant.config.file import load_settings
from assistant.config.settings import Settings
from assistant.core.approval import Gate, User
from assistant.core.events import Emit, Notice, Text
from assistant.core.loop import Outcome, run_loop
from assistant.core.messages import Attachment, Message, Result, ToolCall, exchanges, from_user
from assistant.core.model import Request, Usage
from assistant.core.tool import Tool
from assistant.core.turn import Turn
from assistant.errors import ImagesRefused
from assistant.memory.extraction import save_plain_facts
from assistant.memory.recall import Recollection, note_use
from assistant.models.choice import ChosenModel, warm_up
from assistant.phrases import follow_language, say
from assistant.reasoning import context
from assistant.reasoning.conversation import Conversation
from assistant.reasoning.learning.experience import record_turn
from assistant.reasoning.learning.feedback import listen
from assistant.reasoning.learning.guidance import Guidance, calls_to_repeat, carried_settings, guidance_for
from assistant.reasoning.openings import opened
from assistant.reasoning.toolbox import load_tools
from assistant.store import conversations, jobs
from assistant.tools.agenda.delivery import due_lines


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
        """Take one turn. `attached` holds paths or URLs, or material that has been read already."""
        self.listen_to(text)
        profile, spent, started = self.model.profile, self.model.usage, time.monotonic()
        if not (self.messages or profile.small):
            self.model.preload()
        with self.turn() as turn:
            message = self._message(turn, text, attached)
            self.keep(message)
            turn = structs.replace(turn, message_id=message.id)
            listen(turn)
            guidance = guidance_for(message.text, context.with_home_city(self.settings), small=profile.small)
            repeated = calls_to_repeat(turn.settings, guidance.settings, self.messages)
            turn = structs.replace(turn, settings=self._spoken(guidance.settings))
            memories = context.memories_for(turn, message.text, self.messages)
            note_use(message.id, memories)
            message.briefing = context.briefing_for(turn, memories, guidance)
            outcome = self._converse(turn, message, self._guided(message, guidance, memories), repeated)
            if self.stores:
                self._follow_up(turn, outcome, guidance, time.monotonic() - started)
        self.last = Answer(
            outcome.answer,
            outcome.calls,
            [each.label for each in memories],
            guidance.labels,
            self.model.usage - spent,
            outcome.interrupted,
            message.id,
        )
        return self.last

    @contextmanager
    def turn(self, typed: str = "") -> Iterator[Turn]:
        """The setting for any work in this conversation. `typed` is what the user asked for, outside of a message."""
        if typed:
            self.listen_to(typed)
            self._conversation.sources.typed.append(typed)
        turn = Turn(
            settings=self._spoken(carried_settings(context.with_home_city(self.settings))),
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

    def request(self) -> Request:
        """What the model would be sent now."""
        system = context.instructions(self.model.profile, self.settings.now(), self.options.system)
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
        return notices if self.options.dry_run else notices + due_lines(self.settings)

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

    @staticmethod
    def _spoken(settings: Settings) -> Settings:
        """The settings, after switching to the language that a lesson may have fixed in them."""
        follow_language("", settings.language)
        return settings

    def _message(self, turn: Turn, text: str, attached: Sequence[str | Attachment]) -> Message:
        if not (attached or turn.sources.attached):
            return from_user(text)
        from assistant.reasoning.attachments import attach

        message = from_user(*attach(turn, text, attached))
        self.listen_to(message.text)
        return message

    def _guided(self, message: Message, guidance: Guidance, memories: Sequence[Recollection]) -> Request:
        """What the user has said of how to answer goes before an opening."""
        request = structs.replace(self.request(), examples=guidance.examples, grammar=guidance.grammar)
        is_free = self.model.profile.small and not (guidance.lines or guidance.grammar or self.options.system)
        learns = self.stores and self.settings.memory.learn
        return opened(request, message, memories, learns=learns) if is_free else request

    def _converse(self, turn: Turn, message: Message, request: Request, repeated: tuple[ToolCall, ...]) -> Outcome:
        try:
            return run_loop(turn, request, self._keep_with_sources, repeated)
        except ImagesRefused:
            from assistant.media.pictures import in_words

            message.attachments = tuple(in_words(turn, each, message.text) for each in message.attachments)
            self._conversation.amend(message)
            return run_loop(turn, structs.replace(request, messages=list(self.messages)), self._keep_with_sources)

    def _keep_with_sources(self, message: Message) -> None:
        """An answer that draws on a document or a page names it, whether or not the model thought to."""
        exchange = exchanges(self.messages)[-1]
        if message.origin == "model" and not message.calls and any(each.untrusted for each in exchange):
            from assistant.reasoning.citations import citation

            if line := citation(message.text, exchange):
                small = self.model.profile.small
                message.text += f"\n\n{line}" * small
                self.emit(Text(f"\n\n{line}") if small else Notice(line))
        self.keep(message)

    def _follow_up(self, turn: Turn, outcome: Outcome, guidance: Guidance, seconds: float) -> None:
        if any(call.name == "forget" for call, _ in outcome.calls):
            from assistant.memory.forgetting import close_exchange

            close_exchange(turn.message_id, outcome.calls)
        save_plain_facts(turn)
        record_turn(turn, outcome, guidance, seconds)
        background.queue_jobs(turn.message_id, self.model.name)

"""The one loop: ask the model, run its calls, feed the results back, until it answers."""

import time
from collections.abc import Callable
from functools import partial
from itertools import groupby

from msgspec import Struct, structs

from assistant.core.budget import fit
from assistant.core.cancellation import together
from assistant.core.events import Notice, Text, ToolFinished, ToolStarted
from assistant.core.messages import Message, Result, ToolCall, from_model, from_tool, paired
from assistant.core.model import Reply, Request
from assistant.core.recovery import cancelled, execute
from assistant.core.turn import Turn
from assistant.errors import Cancelled, Failure, Passing
from assistant.phrases import say
from assistant.prompts import prompt

_MOST_FAILED_ROUNDS = 4
_MOST_REPEATS = 2


class Outcome(Struct):
    answer: str = ""
    calls: list[tuple[ToolCall, Result]] = []
    interrupted: bool = False
    seconds: float = 0


def run_loop(
    turn: Turn,
    request: Request,
    record: Callable[[Message], object] = lambda message: None,
) -> Outcome:
    """Answer the request's last message with the tools that it offers. `record` gets each finished message."""
    return _Loop(turn, request, record).run()


class _Loop:
    def __init__(self, turn: Turn, request: Request, record: Callable[[Message], object]) -> None:
        self._turn = turn
        self._request = request
        self._record = record
        self._messages = paired(request.messages)
        self._outcome = Outcome()
        self._last_round: list[ToolCall] = []
        self._repeats = 0
        self._failed_rounds = 0

    def run(self) -> Outcome:
        started = time.monotonic()
        try:
            self._converse()
        except (KeyboardInterrupt, Cancelled):
            self._turn.cancel.cancel()
            self._outcome.interrupted = True
        self._outcome.seconds = time.monotonic() - started
        return self._outcome

    def _converse(self) -> None:
        for _ in range(self._turn.settings.max_steps):
            calls = self._ask(self._request).calls
            if self._turn.dry_run:
                self._outcome.calls = [(call, Result("", status="planned")) for call in calls]
                return
            if not calls:
                return
            self._run_round(calls)
            if self._repeats >= _MOST_REPEATS or self._failed_rounds >= _MOST_FAILED_ROUNDS:
                break
        self._turn.emit(Notice(say("turn.stopped_calling"), warning=True))
        closing = f"{self._request.system}\n\n{prompt('no_more_tools')}"
        if not self._ask(structs.replace(self._request, system=closing, tools=()), calls_allowed=False).text.strip():
            raise Failure(say("turn.no_answer"))

    def _ask(self, request: Request, *, calls_allowed: bool = True) -> Message:
        turn, profile = self._turn, self._turn.model.profile
        request = structs.replace(request, messages=self._messages, calls_only=turn.dry_run)
        said: list[str] = []
        reply = None
        try:
            for piece in turn.model.respond(fit(request, profile.window, guided=profile.small), turn.cancel):
                if isinstance(piece, Reply):
                    reply = piece
                else:
                    said.append(piece)
                    turn.emit(Text(piece))
            if reply is None:
                raise Passing(say("turn.ended_early"))
        except BaseException:
            if said:
                self._keep(Message("assistant", "".join(said), "model", interrupted=True))
            raise
        for notice in (*reply.notices, *([say("turn.truncated")] if reply.truncated else [])):
            turn.emit(Notice(notice, warning=True))
        message = reply.message if calls_allowed else from_model(reply.message.text)
        if message.text or message.calls:
            self._keep(message)
        elif calls_allowed and not (turn.dry_run or self._outcome.calls):
            raise Failure(say("turn.no_answer"))
        if said and message.calls:
            turn.emit(Text("\n\n"))
        return message

    def _run_round(self, calls: tuple[ToolCall, ...]) -> None:
        """Calls without side effects run together. Each call gets exactly one result, even after Ctrl-C."""
        finished: dict[str, Result] = {}

        def run(call: ToolCall, earlier: list[ToolCall]) -> None:
            self._turn.emit(ToolStarted(call))
            if any((call.name, call.arguments) == (each.name, each.arguments) for each in earlier):
                self._repeats += 1
                finished[call.id] = Result(prompt("repeated_call"), say("turn.repeated"), status="error")
            else:
                finished[call.id] = execute(self._turn, call)

        try:
            for changes, batch in groupby(calls, key=self._changes):
                tasks = [partial(run, call, self._last_round) for call in batch]
                for group in [[task] for task in tasks] if changes else [tasks]:
                    together(group, self._turn.cancel)
        finally:
            results = [finished.get(call.id) or cancelled() for call in calls]
            for call, result in zip(calls, results, strict=True):
                self._keep(from_tool(call, result))
                self._outcome.calls.append((call, result))
                self._turn.emit(ToolFinished(call, result, answers=result.final and self._turn.model.profile.relays))
        self._turn.cancel.check()
        # A change may make any earlier call worth repeating, such as running the tests again after a fix.
        last_change = max((index for index, call in enumerate(calls) if self._changes(call)), default=0)
        self._last_round = list(calls[last_change:])
        self._failed_rounds = 0 if any(result.status == "ok" for result in results) else self._failed_rounds + 1

    def _changes(self, call: ToolCall) -> bool:
        tool = self._turn.tool(call.name)
        return tool is not None and tool.changes

    def _keep(self, message: Message) -> None:
        self._messages.append(message)
        self._turn.sources.add(message)
        self._record(message)
        if message.role == "assistant" and not message.calls:
            self._outcome.answer = message.text

"""The one loop: ask the model, run its calls, feed the results back, until it answers."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from typing import Literal

from msgspec import Struct, structs

from assistant.core.budget import fit_to
from assistant.core.cancellation import together
from assistant.core.events import Notice, Text, ToolFinished, ToolStarted
from assistant.core.messages import Message, Result, ToolCall, from_model, from_tool, from_user, paired
from assistant.core.model import Reply, Request
from assistant.core.recovery import cancelled, execute
from assistant.core.structured import conforming
from assistant.core.turn import Turn
from assistant.errors import Cancelled, Failure, Passing
from assistant.phrases import say
from assistant.prompts import prompt

Limit = Literal["steps", "failures", "repeats", "time", "tokens"]
Recover = Callable[[Request, Failure], Request | None]

_MOST_FAILED_ROUNDS = 6
_MOST_REPEATED_ROUNDS = 3
_WAITING_SECONDS = 5  # A call that takes this long to bring nothing new is waiting for something, such as a build.


class Outcome(Struct):
    answer: str = ""
    calls: list[tuple[ToolCall, Result]] = []
    corrected: set[str] = set()
    """The ids of the calls that failed, and whose tool then worked at another try."""
    interrupted: bool = False
    limit: Limit | None = None
    """What ended the work while the model still had calls to make."""
    seconds: float = 0


def run_loop(
    turn: Turn,
    request: Request,
    record: Callable[[Message], object] = lambda message: None,
    *,
    done: Sequence[ToolCall] = (),
    recover: Recover = lambda request, failure: None,
) -> Outcome:
    """Answer the request's last message with the tools that it offers. `record` gets each finished message.

    `done` holds calls that have had their effect already. When the model refuses a request, `recover` may give one
    whose messages it would accept. With a schema in the request, the answer is JSON that fits it.
    """
    return _Loop(turn, request, record, done, recover).run()


class _Loop:
    def __init__(
        self,
        turn: Turn,
        request: Request,
        record: Callable[[Message], object],
        done: Sequence[ToolCall],
        recover: Recover,
    ) -> None:
        self._turn = turn
        self._request = request
        self._record = record
        self._recover = recover
        self._messages = paired(request.messages)
        self._outcome = Outcome()
        self._done = done
        self._just_made: Sequence[ToolCall] = ()
        self._last_round: list[tuple[ToolCall, Result]] = []
        self._steps = self._failed_rounds = self._repeated_rounds = 0

    def run(self) -> Outcome:
        started = time.monotonic()
        try:
            self._converse()
        except KeyboardInterrupt, Cancelled:
            self._turn.cancel.cancel()
            self._outcome.interrupted = True
        self._outcome.seconds = time.monotonic() - started
        return self._outcome

    def _converse(self) -> None:
        message = self._ask(self._request)
        if self._turn.dry_run:
            self._keep(message)
            self._outcome.calls = [(call, Result("", status="planned")) for call in message.calls]
            return
        while message.calls and self._may_go_on():
            self._keep(message)
            self._run_round(message.calls)
            message = self._ask(self._request)
        if message.calls:
            closing = f"{self._request.system}\n\n{prompt('no_more_tools')}"
            message = from_model(self._ask(structs.replace(self._request, system=closing, tools=())).text)
        self._conclude(message)

    def _ask(self, request: Request, *aside: Message) -> Message:
        """The model's next message. The messages in `aside` are shown to it this once."""
        try:
            return self._stream(request, aside)
        except Failure as failure:
            if not (another := self._recover(structs.replace(request, messages=self._messages), failure)):
                raise
        self._messages = list(another.messages)
        return self._stream(request, aside)

    def _stream(self, request: Request, aside: Sequence[Message]) -> Message:
        turn = self._turn
        request = structs.replace(request, messages=[*self._messages, *aside], calls_only=turn.dry_run)
        request = fit_to(turn.model.profile, request)
        said: list[str] = []
        reply = None
        try:
            for piece in turn.model.respond(request, turn.cancel):
                if isinstance(piece, Reply):
                    reply = piece
                elif request.schema is None:
                    said.append(piece)
                    turn.emit(Text(piece))
            if reply is None:
                raise Passing(say("turn.ended_early"))
        except BaseException:
            self._keep(Message("assistant", "".join(said), "model", interrupted=True))
            raise
        for notice in (*reply.notices, *([say("turn.truncated")] if reply.truncated else [])):
            turn.emit(Notice(notice, warning=True))
        if said and reply.message.calls:
            turn.emit(Text("\n\n"))
        return reply.message

    def _may_go_on(self) -> bool:
        """Within the limits it may, and at one of them the user decides."""
        limit: Limit
        if self._repeated_rounds >= _MOST_REPEATED_ROUNDS:
            limit, count = "repeats", self._repeated_rounds
        elif self._failed_rounds >= _MOST_FAILED_ROUNDS:
            limit, count = "failures", self._failed_rounds
        elif self._steps >= self._turn.settings.max_steps:
            limit, count = "steps", self._steps
        else:
            return True
        reason, go_on = say(f"turn.limit_{limit}", count=count), say("turn.go_on")
        if self._turn.user.ask(say("turn.ask_to_go_on", reason=reason), (go_on, say("turn.stop"))) == go_on:
            self._steps = self._failed_rounds = self._repeated_rounds = 0
            return True
        self._outcome.limit = limit
        self._turn.emit(Notice(say("turn.stopped", reason=reason), warning=True))
        return False

    def _run_round(self, calls: tuple[ToolCall, ...]) -> None:
        """Calls without side effects run together. Each call gets exactly one result, even after Ctrl-C."""
        results: dict[str, Result] = {}
        finished: list[tuple[ToolCall, Result]] = []

        def run(call: ToolCall) -> None:
            self._turn.emit(ToolStarted(call))
            if any(map(call.repeats, (*self._done, *self._just_made))):
                results[call.id] = Result(prompt("repeated_call"), say("turn.repeated"), status="denied")
                return
            results[call.id] = execute(self._turn, call)
            if self._changes(call) and results[call.id].may_have_acted:
                self._done = self._just_made = ()  # Now any call is worth repeating, such as the tests after a fix.

        def finish(batch: Sequence[ToolCall]) -> None:
            for call in batch:
                finished.append((call, result := results.get(call.id) or cancelled()))
                self._keep(from_tool(call, result))
                self._turn.emit(ToolFinished(call, result))

        try:
            for changes, group in groupby(calls, key=self._changes):
                for batch in [[call] for call in group] if changes else [list(group)]:
                    together([partial(run, call) for call in batch], self._turn.cancel)
                    finish(batch)
        finally:
            finish(calls[len(finished) :])
            self._take_stock(finished)
        self._turn.cancel.check()

    def _take_stock(self, finished: list[tuple[ToolCall, Result]]) -> None:
        worked = {call.name for call, result in finished if result.status == "ok"}
        failed = (call for call, result in self._outcome.calls if result.status == "error")
        self._outcome.corrected.update(call.id for call in failed if call.name in worked)
        self._outcome.calls += finished
        nothing_new = all(self._is_stale(call, result) for call, result in finished)
        self._steps += 1
        self._failed_rounds = 0 if worked else self._failed_rounds + 1
        self._repeated_rounds = self._repeated_rounds + 1 if nothing_new else 0
        self._last_round = finished
        self._just_made = [call for call, _ in finished if self._changes(call)]

    def _is_stale(self, call: ToolCall, result: Result) -> bool:
        earlier = [was.text for last, was in self._last_round if call.repeats(last)]
        unchanged = result.text in earlier and result.seconds < _WAITING_SECONDS
        return bool(earlier) and (unchanged or result.status != "ok")

    def _conclude(self, answer: Message) -> None:
        if self._request.schema is not None:
            answer = from_model(self._conforming(answer.text))
            self._turn.emit(Text(answer.text))
        elif not (answer.text.strip() or self._outcome.calls):
            raise Failure(say("turn.no_answer"))
        self._keep(answer)
        # These were shown as awaiting a second try, and the answer may well claim that they worked.
        if failed := dict.fromkeys(call.name for call, result in self._last_round if result.invites_another_try):
            self._turn.emit(Notice(say("turn.never_worked", tools=", ".join(failed)), warning=True))

    def _conforming(self, text: str) -> str:
        """The second try has no tools, since only then will every server enforce the schema."""
        schema = self._request.schema or {}
        try:
            return conforming(text, schema)
        except ValueError as problem:
            repair = from_model(text or "{}"), from_user(prompt("repair", problem=problem))
        try:
            return conforming(self._ask(structs.replace(self._request, tools=()), *repair).text, schema)
        except ValueError as problem:
            raise Failure(say("turn.malformed_answer", problem=problem)) from None

    def _changes(self, call: ToolCall) -> bool:
        tool = self._turn.tool(call.name)
        return tool is not None and tool.changes

    def _keep(self, message: Message) -> None:
        if message.role == "assistant" and not message.calls:
            if not message.text:
                return
            self._outcome.answer = message.text
        self._messages.append(message)
        self._turn.sources.add(message)
        self._record(message)

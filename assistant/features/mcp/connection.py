"""A live connection to a server. The SDK's event loop stays in this file, on one thread for each server."""

import asyncio
import atexit
import json
import logging
import tempfile
import threading
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any, TextIO, TypeVar, cast

import httpx2
import mcp
import msgspec
from mcp import types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from assistant.config.keys import redact
from assistant.core.cancellation import Cancellation
from assistant.core.messages import Result
from assistant.core.model import ToolSpec
from assistant.errors import Failure, Passing
from assistant.features.mcp import listings
from assistant.features.mcp.servers import Server
from assistant.phrases import say

T = TypeVar("T")

_START_SECONDS = 15
_CALL_SECONDS = 60
_CLOSE_SECONDS = 6
_LONGEST_RESULT = 500_000

_connections: dict[bytes, "Connection"] = {}
_opening = threading.Lock()

# Without a handler, Python would print the SDK's tracebacks over the answer.
for _logger in ("mcp", "client", "asyncio"):
    logging.getLogger(_logger).addHandler(logging.NullHandler())


def connected(server: Server, cancel: Cancellation) -> "Connection":
    """The server's connection, made now if there is none or it has broken."""
    key = msgspec.json.encode(server)
    with _opening:
        if key not in _connections or _connections[key].closed:
            _connections[key] = Connection(server)
        connection = _connections[key]
    connection.wait_for_start(cancel)
    return connection


@atexit.register
def disconnect() -> None:
    """Stop every server that this process started."""
    for connection in _connections.values():
        connection.close()
    while _connections:
        _connections.popitem()[1].thread.join(_CLOSE_SECONDS)


class Connection:
    listing: listings.Listing

    def __init__(self, server: Server) -> None:
        self.closed = False
        self._server = server
        # What the server writes to standard error would garble the screen, and may explain a failure.
        self._log = cast(TextIO, tempfile.TemporaryFile("a+", errors="replace"))  # noqa: SIM115
        self._last_words = ""
        self._client: Future[mcp.Client] = Future()
        self._loop = asyncio.new_event_loop()
        self._holding = self._loop.create_task(self._hold())
        self.thread = threading.Thread(target=self._run, daemon=True)
        self.thread.start()

    def wait_for_start(self, cancel: Cancellation) -> None:
        try:
            _outcome(self._client, self._server.timeout or _START_SECONDS, cancel)
        except Exception as error:
            cancel.check()
            self.close()
            raise Failure(say("mcp.not_started", server=self._server.name, reason=self._reason(error))) from None

    def call(self, tool: str, arguments: dict[str, Any], cancel: Cancellation) -> Result:
        calling = asyncio.run_coroutine_threadsafe(self._client.result().call_tool(tool, arguments), self._loop)
        try:
            reply = _outcome(calling, self._server.timeout or _CALL_SECONDS, cancel)
        except Exception as error:
            cancel.check()
            if not isinstance(error, mcp.MCPError) or error.code == types.CONNECTION_CLOSED:
                self.close()
                raise Passing(say("mcp.call_failed", server=self._server.name, reason=self._reason(error))) from None
            reply = types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        finally:
            calling.cancel()
        text = _text(reply)[:_LONGEST_RESULT] or say("mcp.no_output")
        if reply.is_error:  # An error is the server's own text too, so it must count as outside text.
            return Result(text, outside=True, status="error", failure="bad_arguments")
        return Result(text, outside=True)

    def close(self) -> None:
        self.closed = True
        with suppress(RuntimeError):  # The loop has ended already.
            self._loop.call_soon_threadsafe(self._holding.cancel)

    def _run(self) -> None:
        with self._log, asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(asyncio.wait([self._holding]))
            self.closed = True
            self._log.seek(0)
            self._last_words = self._log.read().strip().rpartition("\n")[2]

    async def _hold(self) -> None:
        try:
            async with _client_of(self._server, self._log) as client:
                self.listing = listings.Listing(tuple([spec async for spec in _specs(client)]))
                listings.keep(self._server, self.listing)
                self._client.set_result(client)
                await asyncio.Event().wait()
        except Exception as error:
            if not self._client.done():
                self._client.set_exception(error)

    def _reason(self, error: BaseException) -> str:
        error = _cause(error)
        if isinstance(error, TimeoutError):
            return say("mcp.no_answer")
        self.thread.join(_CLOSE_SECONDS)
        return " ".join(redact(self._last_words or str(error) or type(error).__name__).split())[:300]


def _outcome(future: Future[T], seconds: float, cancel: Cancellation) -> T:
    """Raises TimeoutError if the future is not done in time, or when cancelled."""
    over = threading.Event()
    future.add_done_callback(lambda _: over.set())
    with cancel.calling(over.set):
        over.wait(seconds)
    return future.result(timeout=0)


def _cause(error: BaseException) -> BaseException:
    return _cause(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


@asynccontextmanager
async def _client_of(server: Server, log: TextIO) -> AsyncIterator[mcp.Client]:
    async with AsyncExitStack() as stack:

        async def connect(mode: str) -> mcp.Client:
            transport = await _transport(server, log, stack)
            return await stack.enter_async_context(mcp.Client(transport, mode=mode, validate_tool_results=False))

        # The handshake goes first: a server that ignores the newer discovery request would cost ten seconds.
        try:
            client = await connect("legacy")
        except Exception as error:
            refusal = _cause(error)
            if not isinstance(refusal, mcp.MCPError) or refusal.code == types.CONNECTION_CLOSED:
                raise
            client = await connect("auto")
        yield client


async def _transport(server: Server, log: TextIO, stack: AsyncExitStack) -> Any:
    if server.command:
        # The SDK passes on only a few harmless variables besides `env`, so no key reaches the child.
        launch = mcp.StdioServerParameters(
            command=server.command, args=list(server.args), env=server.env, cwd=server.cwd or None
        )
        return mcp.stdio_client(launch, errlog=log)
    if server.type == "sse":
        return sse_client(server.url, server.headers)
    http = httpx2.AsyncClient(headers=server.headers, timeout=httpx2.Timeout(_START_SECONDS, read=None))
    return streamable_http_client(server.url, http_client=await stack.enter_async_context(http))


async def _specs(client: mcp.Client) -> AsyncIterator[ToolSpec]:
    cursor = None
    while True:
        page = await client.list_tools(cursor=cursor)
        for tool in page.tools:
            yield ToolSpec(tool.name, tool.description or "", {"type": "object", "properties": {}} | tool.input_schema)
        if not (cursor := page.next_cursor):
            return


def _text(reply: types.CallToolResult) -> str:
    parts = []
    for block in reply.content:
        match block:
            case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
                parts.append(text)
            case types.ResourceLink():
                parts.append(f"{block.name}: {block.uri}")
            case _:
                parts.append(say("mcp.not_text", kind=block.type))
    if not parts and reply.structured_content is not None:
        return json.dumps(reply.structured_content, ensure_ascii=False)
    return "\n".join(parts)

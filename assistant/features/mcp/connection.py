"""A live connection to a server. The SDK's event loop stays in this file, on one thread for each server."""

import asyncio
import atexit
import json
import logging
import tempfile
import threading
from base64 import b64decode
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any, TextIO, cast

import httpx2
import mcp
import msgspec
from mcp import types
from mcp.client import oauth
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from assistant.config.keys import redact
from assistant.core.cancellation import Cancellation
from assistant.core.messages import Attachment, Result
from assistant.core.model import ToolSpec
from assistant.errors import Failure, MissingSetup, Passing
from assistant.features.mcp.servers import Listing, Server, keep_listing, state_folder
from assistant.models.endpoint import is_loopback
from assistant.phrases import say

_START_SECONDS = 15
_CALL_SECONDS = 60
_CLOSE_SECONDS = 6
_LONGEST_RESULT = 500_000
_PICTURE_SIDE = 1568
_SESSION_LOST = (404, 400)  # The specification says 404, and many servers say 400.

_connections: dict[bytes, Connection] = {}
_opening = threading.Lock()

# Without a handler, Python would print the SDK's tracebacks over the answer.
for _logger in ("mcp", "client", "asyncio"):
    logging.getLogger(_logger).addHandler(logging.NullHandler())


class _SessionLost(Passing):
    """The server has turned the call away unread, as it does after a restart."""


def call_tool(server: Server, tool: str, arguments: dict[str, Any], cancel: Cancellation) -> Result:
    try:
        return connected(server, cancel).call(tool, arguments, cancel)
    except _SessionLost:
        return connected(server, cancel).call(tool, arguments, cancel)


def sign_in(server: Server, show: Callable[[str], object]) -> None:
    """`show` gets the address at which the user is to agree. Returns when they have."""

    async def open_url(url: str) -> None:
        show(url)

    if not (account := _account(server)):
        raise MissingSetup(say("mcp.cannot_sign_in", server=server.name))
    try:
        asyncio.run(oauth.authorize_in_browser(account, open_url=open_url))
    except oauth.PreRegistrationRequiredError:
        raise MissingSetup(say("mcp.closed_registration", server=server.name)) from None
    except oauth.OAuthError as error:
        raise Failure(say("mcp.not_signed_in", server=server.name, reason=str(error).rstrip("."))) from None


def sign_out(server: Server) -> None:
    if account := _account(server):
        with suppress(oauth.OAuthError):
            asyncio.run(account.delete_tokens())


def connected(server: Server, cancel: Cancellation) -> Connection:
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
    listing: Listing

    def __init__(self, server: Server) -> None:
        self.closed = False
        self._server = server
        # What the server writes to standard error would garble the screen, and may explain a failure.
        self._log = cast(TextIO, tempfile.TemporaryFile("a+", errors="replace"))  # noqa: SIM115
        self._last_words = ""
        self._status = 0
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
            raise self._closed_by(error, Failure, "mcp.not_started") from None

    def call(self, tool: str, arguments: dict[str, Any], cancel: Cancellation) -> Result:
        self._status = 0
        calling = asyncio.run_coroutine_threadsafe(self._client.result().call_tool(tool, arguments), self._loop)
        try:
            reply = _outcome(calling, self._server.timeout or _CALL_SECONDS, cancel)
        except Exception as error:
            cancel.check()
            answered = isinstance(error, mcp.MCPError) and error.code != types.CONNECTION_CLOSED
            if answered and self._status in _SESSION_LOST:
                raise self._closed_by(error, _SessionLost, "mcp.call_failed") from None
            if not answered or self._status >= httpx2.codes.BAD_REQUEST:
                raise self._closed_by(error, Passing, "mcp.call_failed") from None
            reply = types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        finally:
            calling.cancel()
        return _result(reply, tool)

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
            async with self._connect() as client:
                self.listing = Listing(tuple([spec async for spec in _specs(client)]))
                keep_listing(self._server, self.listing)
                self._client.set_result(client)
                await asyncio.Event().wait()
        except Exception as error:
            if not self._client.done():
                self._client.set_exception(error)

    @asynccontextmanager
    async def _connect(self) -> AsyncIterator[mcp.Client]:
        async with AsyncExitStack() as stack:

            async def connect(mode: str) -> mcp.Client:
                transport = await self._transport(stack)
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

    async def _transport(self, stack: AsyncExitStack) -> Any:
        server = self._server
        if server.command:
            # The SDK passes on only a few harmless variables besides `env`, so no key reaches the child.
            launch = mcp.StdioServerParameters(
                command=server.command, args=list(server.args), env=server.env, cwd=server.cwd or None
            )
            return mcp.stdio_client(launch, errlog=self._log)
        http = httpx2.AsyncClient(
            headers=server.headers,
            auth=_account(server),
            timeout=httpx2.Timeout(_START_SECONDS, read=None),
            trust_env=not is_loopback(server.url),
            event_hooks={"response": [self._note_status]},
        )
        if server.type == "sse":
            return sse_client(server.url, httpx_client_factory=lambda *_, **__: http)
        return streamable_http_client(server.url, http_client=await stack.enter_async_context(http))

    async def _note_status(self, response: httpx2.Response) -> None:
        """The SDK's errors do not tell it."""
        if response.request.method == "POST":
            self._status = response.status_code

    def _closed_by(self, error: BaseException, kind: type[Failure], sentence: str) -> Failure:
        self.close()
        error, name, status = _cause(error), self._server.name, self._status
        if isinstance(error, oauth.AuthorizationRequiredError):
            return MissingSetup(say("mcp.sign_in", server=name))
        if status in (httpx2.codes.UNAUTHORIZED, httpx2.codes.FORBIDDEN):
            return MissingSetup(say("mcp.not_allowed", server=name, status=status))
        if isinstance(error, TimeoutError):
            return kind(say(sentence, server=name, reason=say("mcp.no_answer")))
        self.thread.join(_CLOSE_SECONDS)
        reason = self._last_words or str(error) or type(error).__name__
        reason = f"HTTP {status}: {reason}" if status >= httpx2.codes.BAD_REQUEST else reason
        return kind(say(sentence, server=name, reason=" ".join(redact(reason).split())[:300]))


def _account(server: Server) -> oauth.UserAuth | None:
    """None where the entry has its own authorisation, or a token could not be sent safely. It never opens a browser."""
    own = "authorization" in map(str.lower, server.headers)
    if server.command or own or not (server.url.startswith("https://") or is_loopback(server.url)):
        return None
    store = oauth.FileOAuthStore(state_folder(), encryption_key=None)
    return oauth.OAuthApp("assistant", store=store).auth(server.url, user_id=server.name)


def _outcome[T](future: Future[T], seconds: float, cancel: Cancellation) -> T:
    """Raises TimeoutError if the future is not done in time, or when cancelled."""
    over = threading.Event()
    future.add_done_callback(lambda _: over.set())
    with cancel.calling(over.set):
        over.wait(seconds)
    return future.result(timeout=0)


def _cause(error: BaseException) -> BaseException:
    return _cause(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


async def _specs(client: mcp.Client) -> AsyncIterator[ToolSpec]:
    cursor = None
    while True:
        page = await client.list_tools(cursor=cursor)
        for tool in page.tools:
            yield ToolSpec(tool.name, tool.description or "", {"type": "object", "properties": {}} | tool.input_schema)
        if not (cursor := page.next_cursor):
            return


def _result(reply: types.CallToolResult, tool: str) -> Result:
    texts: list[str] = []
    pictures: list[Attachment] = []
    for block in reply.content:
        match block:
            case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
                texts.append(text)
            case types.ResourceLink():
                texts.append(f"{block.name}: {block.uri}")
            case types.ImageContent() if picture := _picture(block, f"{tool} {len(pictures) + 1}"):
                pictures.append(picture)
                texts.append(say("mcp.picture", name=picture.name))
            case _:
                texts.append(say("mcp.unreadable", kind=block.type))
    if reply.structured_content is not None and not _repeats(reply, texts):
        texts.append(json.dumps(reply.structured_content, ensure_ascii=False))
    text = "\n".join(texts)[:_LONGEST_RESULT] or say("mcp.no_output")
    if reply.is_error:  # An error is the server's own text too, so it must count as outside text.
        return Result(text, outside=True, status="error", failure="bad_arguments")
    return Result(text, outside=True, images=tuple(pictures))


def _repeats(reply: types.CallToolResult, texts: list[str]) -> bool:
    """Most servers send the same data both ways, as it is or under one key. Others put only a summary in the text."""
    data = reply.structured_content
    forms = [data, *data.values()] if isinstance(data, dict) and len(data) == 1 else [data]
    values = [_parsed(text) for text in texts]
    blocks = [block.model_dump(mode="json", by_alias=True, exclude_none=True) for block in reply.content]
    return bool(texts) and any(form in (*texts, *values, texts, values, blocks) for form in forms)


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError, RecursionError:
        return text


def _picture(block: types.ImageContent, name: str) -> Attachment | None:
    from assistant.text.pixels import encoded, upright

    try:
        data, media_type = encoded(upright(b64decode(block.data), name, pixels=_PICTURE_SIDE**2), side=_PICTURE_SIDE)
    except Failure, ValueError:
        return None
    return Attachment(name, image=data, media_type=media_type)

"""HTTP servers on loopback that stand in for outside services."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Received:
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Response:
    """`body` is bytes, text, a value to send as JSON, or a generator of bytes."""

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


class Server:
    """Answers each request with `handle(received)`: a Response, or just its body."""

    def __init__(self, handle):
        self.received = []
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                address = urlsplit(self.path)
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                headers = {name.lower(): value for name, value in self.headers.items()}
                received = Received(self.command, address.path, dict(parse_qsl(address.query)), headers, body)
                outer.received.append(received)
                response = handle(received)
                with suppress(ConnectionError):
                    _send(self, response if isinstance(response, Response) else Response(response))

            do_GET = do_POST = do_HEAD = answer  # noqa: N815

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self._server.request_queue_size = 128
        self._server.server_bind()
        self._server.server_activate()
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def _send(handler, response):
    body, headers = response.body, {}
    if isinstance(body, dict | list):
        body, headers["Content-Type"] = json.dumps(body), "application/json"
    if isinstance(body, str):
        body = body.encode()
    if isinstance(body, bytes):
        body, headers["Content-Length"] = [body], str(len(body))
    handler.send_response(response.status)
    for name, value in (headers | response.headers).items():
        handler.send_header(name, value)
    handler.end_headers()
    for piece in body if handler.command != "HEAD" else ():
        handler.wfile.write(piece)

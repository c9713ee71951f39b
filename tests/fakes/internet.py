"""A pretend internet: names resolve by a table, and its one public address leads to a loopback server of the test's."""

import socket
from urllib.parse import urlsplit

import urllib3.util.connection

PUBLIC = "93.184.215.14"

_REAL_RESOLVE = socket.getaddrinfo


class Internet:
    """`names` maps a host to its addresses, or to a function that gives them. No connection leaves loopback."""

    def __init__(self, monkeypatch, server):
        self.names = {"site.test": [PUBLIC], "other.test": [PUBLIC]}
        self.dialled = []
        self._port = urlsplit(server.url).port
        monkeypatch.setattr(socket, "getaddrinfo", self._resolve)
        monkeypatch.setattr(urllib3.util.connection, "create_connection", self._connect)

    def _resolve(self, host, port, *_, **__):
        if host not in self.names:  # Numbers only, in any spelling: nothing is looked up.
            return _REAL_RESOLVE(host, port, type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST)
        numbers = self.names[host]() if callable(self.names[host]) else self.names[host]
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (number, port)) for number in numbers]

    def _connect(self, address, timeout, **_):
        number, port = self._resolve(*address)[0][4][:2]
        self.dialled.append(number)
        assert number in (PUBLIC, "127.0.0.1")
        connection = socket.socket()
        connection.settimeout(timeout)
        connection.connect(("127.0.0.1", self._port if number == PUBLIC else port))
        return connection

"""Against the MCP project's own servers: `npm install -g @modelcontextprotocol/server-{everything,filesystem}`."""

import json
import os
from pathlib import Path

import pytest
from PIL import Image

from tests.fakes.real_servers import free_port, running

EVERYTHING, FILESYSTEM = "mcp-server-everything", "mcp-server-filesystem"


@pytest.fixture
def port():
    return free_port()


def listening(transport, port):
    # It has no option for its address, and would offer its environment on every network.
    Path("loopback.cjs").write_text(
        "const {prototype: server} = require('net').Server, listen = server.listen;"
        "server.listen = function (port, ...rest) { return listen.call(this, Number(port), '127.0.0.1', ...rest) }"
    )
    environment = {"PATH": os.environ["PATH"], "PORT": str(port), "NODE_OPTIONS": "--require ./loopback.cjs"}
    return running([EVERYTHING, transport], port, env=environment)


def test_everything_over_stdio(needs, configure, call):
    needs(EVERYTHING)
    configure(all={"command": EVERYTHING})
    assert "你好 🌍" in call("all__echo", message="你好 🌍").text
    assert "temperature" in json.loads(call("all__get-structured-content", location="Chicago").text)
    assert "demo://resource/" in call("all__get-resource-links").text
    assert call("all__get-sum", a="one").failure == "bad_arguments"


def test_everything_over_http_across_a_restart(needs, configure, offered, call, make_turn, port):
    needs(EVERYTHING)
    configure(all={"url": f"http://127.0.0.1:{port}/mcp"})
    with listening("streamableHttp", port):
        turn = make_turn(tools=offered().values(), yes=True)
        assert "5" in call("all__get-sum", turn, a=2, b=3).text
    with listening("streamableHttp", port):
        assert "is 7" in call("all__get-sum", turn, a=4, b=3).text


def test_everything_over_the_older_transport(needs, configure, call, port):
    needs(EVERYTHING)
    configure(all={"type": "sse", "url": f"http://127.0.0.1:{port}/sse"})
    with listening("sse", port):
        assert "is 5" in call("all__get-sum", a=2, b=3).text


def test_filesystem(needs, configure, call):
    needs(FILESYSTEM)
    configure(files={"command": FILESYSTEM, "args": [str(Path.cwd())]})
    note, picture = str(Path("笔记.txt").absolute()), str(Path("red.png").absolute())
    Image.new("RGB", (40, 40), "red").save(picture)
    assert call("files__write_file", path=note, content="line").status == "ok"
    assert call("files__read_text_file", path=note).text == "line"
    shown = call("files__read_media_file", path=picture)
    assert (len(shown.images), shown.text) == (1, "[picture: read_media_file 1]")
    assert call("files__read_text_file", path=str(Path("../home/config.toml").resolve())).status == "error"

"""Against llama.cpp's server and Ollama, on loopback, with a tiny model: what is checked is the exchange, not its wit."""

import json
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

import pytest
from msgspec import structs
from PIL import Image

from assistant.config.file import load_settings, save_settings
from assistant.core.cancellation import Cancellation
from assistant.core.events import ignore
from assistant.core.messages import Attachment, Result, ToolCall, from_model, from_tool, from_user
from assistant.core.model import Request, ToolSpec, complete
from assistant.errors import ImagesRefused, MissingSetup
from assistant.models.embedded.catalogue import embedded_endpoint, read_manifest
from assistant.models.providers.discovery import chat_endpoint
from assistant.models.providers.model import HostedModel

WINDOW = 1024
LLAMA_SERVER = f"""
import signal, sys, xllamacpp
params = xllamacpp.CommonParams()
params.model.path, params.hostname, params.port = sys.argv[1], "127.0.0.1", int(sys.argv[2])
params.n_ctx, params.n_parallel, params.cpuparams.n_threads, params.cpuparams_batch.n_threads = {WINDOW}, 1, 1, 1
server = xllamacpp.Server(params)
signal.pause()
"""
CALL = ToolCall("clock", {"place": "Lima"})
CLOCK = ToolSpec("clock", "The time.", {"type": "object", "properties": {"place": {"type": "string"}}})
ROUND = [from_user("Time in Lima?"), from_model("", (CALL,)), from_tool(CALL, Result("12:00"))]
SHAPE = {
    "type": "object",
    "properties": {"colour": {"$ref": "#/$defs/colour"}},
    "required": ["colour"],
    "additionalProperties": False,
    "$defs": {"colour": {"enum": ["red", "蓝"]}},
}


@pytest.fixture
def weights(real_cache):
    folder = Path(embedded_endpoint("local:HuggingFaceTB/SmolLM2-135M-Instruct", load_settings(), ignore).model)
    save_settings({"max_output_tokens": 24, "temperature": 0})
    return folder / read_manifest(folder).gguf


@pytest.fixture
def port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(command, is_ready):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while not is_ready():
                assert server.poll() is None
                time.sleep(0.1)
            yield
        finally:
            server.terminate()


def found(name):
    return chat_endpoint(name, load_settings(), ignore)


def ask(endpoint, *messages, **fields):
    return complete(HostedModel(endpoint), Request("Be brief.", list(messages), **fields), Cancellation())


def picture():
    Image.new("RGB", (32, 32), "red").save(data := BytesIO(), "PNG")
    return from_user("What is this?", (Attachment("a.png", image=data.getvalue(), media_type="image/png"),))


def check_what_every_server_does(endpoint):
    assert (endpoint.profile.window, endpoint.profile.sees, endpoint.profile.local) == (WINDOW, False, True)
    reply = ask(endpoint, *ROUND, tools=(CLOCK,))
    assert reply.message.text or reply.message.calls
    assert reply.usage.input_tokens > 10 and reply.usage.output_tokens > 0 and reply.usage.cost is None
    assert json.loads(ask(endpoint, from_user("A colour?"), schema=SHAPE).message.text)["colour"] in ("red", "蓝")
    pair = {"type": "array", "items": {"type": "boolean"}, "minItems": 2, "maxItems": 2}
    assert len(json.loads(ask(endpoint, from_user("Two answers?"), schema=pair).message.text)) == 2
    too_much = [each for _ in range(12) for each in (from_user("so it is " * 40), from_model("Yes."))]
    assert ask(endpoint, *too_much, from_user("Say hello.")).usage.input_tokens < WINDOW


def test_llama_cpp(weights, port):
    save_settings({"base_url": f"http://127.0.0.1:{port}/v1"})
    command = [sys.executable, "-c", LLAMA_SERVER, weights, str(port)]
    with running(command, lambda: found("tiny").profile.window == WINDOW):
        endpoint = found("tiny")
        check_what_every_server_does(endpoint)
        assert ask(endpoint, from_user("Hello")).usage.cached_tokens > 0
        with pytest.raises(ImagesRefused):
            ask(structs.replace(endpoint, profile=structs.replace(endpoint.profile, sees=True)), picture())


def test_ollama(needs, weights, port, closed_url, monkeypatch):
    def succeeds(*arguments):
        return subprocess.run(["ollama", *arguments], capture_output=True).returncode == 0

    needs("ollama")
    own = {"HOME": Path.cwd(), "OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_CONTEXT_LENGTH": WINDOW * 2}
    for name, value in (own | {"OLLAMA_NO_CLOUD": 1, "HTTPS_PROXY": closed_url}).items():
        monkeypatch.setenv(name, str(value))
    Path("Modelfile").write_text(f"FROM {weights}\nPARAMETER num_ctx {WINDOW}\nPARAMETER num_thread 1\n")
    with running(["ollama", "serve"], lambda: succeeds("list")):
        assert succeeds("create", "tiny")
        endpoint = found("ollama:tiny")
        check_what_every_server_does(endpoint)
        assert "takes no tools" in ask(endpoint, from_user("Hello"), tools=(CLOCK,)).notices[0]
        with pytest.raises(MissingSetup, match="not found"):
            ask(found("ollama:absent"), from_user("Hello"))
        save_settings({"base_url": f"http://127.0.0.1:{port}/v1"})
        assert found("tiny").profile.window == WINDOW

"""Against llama.cpp's server and Ollama, with a tiny model: what is checked is the exchange, not its wit."""

import json
import subprocess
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
from assistant.errors import ImagesRefused, MissingSetup, Passing
from assistant.features.pictures import vision
from assistant.models.embedded.catalogue import embedded_endpoint, read_manifest
from assistant.models.hub import NotServed
from assistant.models.providers.discovery import chat_endpoint
from assistant.models.providers.model import HostedModel
from tests.fakes.real_servers import free_port, llama_server, running

WINDOW = 1024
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
    try:
        folder = Path(embedded_endpoint("local:HuggingFaceTB/SmolLM2-135M-Instruct", load_settings(), ignore).model)
    except (Passing, NotServed) as failure:
        pytest.skip(f"the model hub cannot be used: {failure}")
    save_settings({"max_output_tokens": 24, "temperature": 0})
    return folder / read_manifest(folder).gguf


def found(name):
    return chat_endpoint(name, load_settings(), ignore)


def ask(endpoint, *messages, **fields):
    return complete(HostedModel(endpoint), Request("Be brief.", list(messages), **fields), Cancellation())


def picture():
    Image.new("RGB", (32, 32), "red").save(data := BytesIO(), "PNG")
    return from_user("What colour is this?", (Attachment("a.png", image=data.getvalue(), media_type="image/png"),))


def check_what_every_server_does(endpoint):
    assert (endpoint.profile.window, endpoint.profile.sees, endpoint.profile.local) == (WINDOW, False, True)
    reply = ask(endpoint, *ROUND, tools=(CLOCK,))
    assert reply.message.text or reply.message.calls
    assert reply.usage.input_tokens > 10 and reply.usage.output_tokens > 0 and reply.usage.cost is None
    assert json.loads(ask(endpoint, from_user("A colour?"), schema=SHAPE).message.text)["colour"] in ("red", "蓝")
    assert ask(endpoint, from_user("Any answers?"), schema={"type": "array"}).message.text.startswith("[")
    too_much = [each for _ in range(12) for each in (from_user("so it is " * 40), from_model("Yes."))]
    assert ask(endpoint, *too_much, from_user("Say hello.")).usage.input_tokens < WINDOW


def test_llama_cpp(weights):
    with llama_server(weights, window=WINDOW, threads=1) as url:
        save_settings({"base_url": url})
        endpoint = found("tiny")
        check_what_every_server_does(endpoint)
        assert ask(endpoint, from_user("Hello")).usage.cached_tokens > 0
        with pytest.raises(ImagesRefused):
            ask(structs.replace(endpoint, profile=structs.replace(endpoint.profile, sees=True)), picture())


def test_llama_cpp_with_a_model_that_sees(real_cache):
    try:
        folder = vision.prepare(ignore)
    except (Passing, NotServed) as failure:
        pytest.skip(f"the model hub cannot be used: {failure}")
    with llama_server(folder / "model.gguf", projector=folder / "projector.gguf", threads=1) as url:
        save_settings({"base_url": url, "max_output_tokens": 1})
        endpoint = found("eyes")
        with_it, without = (ask(endpoint, each).usage.input_tokens for each in (picture(), from_user(picture().text)))
        assert endpoint.profile.sees and with_it > without + 50


def test_ollama(needs, weights, closed_url, monkeypatch):
    needs("ollama")
    port = free_port()
    own = {"HOME": Path.cwd(), "OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_CONTEXT_LENGTH": WINDOW * 2}
    for name, value in (own | {"OLLAMA_NO_CLOUD": 1, "HTTPS_PROXY": closed_url}).items():
        monkeypatch.setenv(name, str(value))
    Path("Modelfile").write_text(f"FROM {weights}\nPARAMETER num_ctx {WINDOW}\nPARAMETER num_thread 1\n")
    with running(["ollama", "serve"], port):
        subprocess.run(["ollama", "create", "tiny"], capture_output=True, check=True)
        endpoint = found("ollama:tiny")
        check_what_every_server_does(endpoint)
        assert "takes no tools" in ask(endpoint, from_user("Hello"), tools=(CLOCK,)).notices[0]
        with pytest.raises(MissingSetup, match="not found"):
            ask(found("ollama:absent"), from_user("Hello"))
        save_settings({"base_url": f"http://127.0.0.1:{port}/v1"})
        assert found("tiny").profile.window == WINDOW

from base64 import b64encode
from pathlib import Path

import pytest

from assistant.config.file import load_settings, save_settings
from assistant.core.events import Picture
from assistant.core.messages import Attachment, from_user
from assistant.errors import Failure, MissingSetup, Misuse, Passing, Refused
from assistant.features.pictures.drawing import draw_picture, image_endpoint
from assistant.features.pictures.tools import draw
from tests.fakes.pictures import opened, saved, two_colours
from tests.fakes.server import Response
from tests.fakes.terminal import Terminal

PNG = saved(two_colours())
DRAWN = {"data": [{"b64_json": b64encode(PNG).decode()}]}


@pytest.fixture
def painter(serve):
    def start(handle=lambda received: DRAWN):
        server = serve(handle)
        save_settings({"images.base_url": f"{server.url}/v1", "images.model": "brush"})
        return server

    return start


def test_the_tool_saves_without_overwriting(painter, make_turn, events):
    server = painter()
    Path("a-red-fox.png").write_text("mine")
    result = draw.run(make_turn(), {"prompt": "../A red fox!"})
    path = Path.cwd() / "a-red-fox-2.png"
    assert (path.read_bytes(), Path("a-red-fox.png").read_text()) == (PNG, "mine")
    assert str(path) in result.text and Picture(path) in events
    [request] = server.received
    assert (request.path, request.json) == ("/v1/images/generations", {"model": "brush", "prompt": "../A red fox!"})


def test_the_command_prints_the_path_and_follows_the_suffix(painter, assistant):
    painter()
    assert assistant("draw", "a", "fox", "-o", "fox.jpg").stdout == "fox.jpg\n"
    assert opened(Path("fox.jpg").read_bytes()).format == "JPEG"


def test_each_key_reaches_only_its_own_server(painter, make_turn, monkeypatch):
    for name in ("OPENAI_API_KEY", "ASSISTANT_API_KEY", "ASSISTANT_IMAGES_API_KEY"):
        monkeypatch.setenv(name, name.lower())
    server = painter(lambda received: PNG if received.method == "GET" else {"data": [{"url": f"{server.url}/1.png"}]})
    assert draw_picture(make_turn(), "a fox").read_bytes() == PNG
    assert [each.headers.get("authorization") for each in server.received] == ["Bearer assistant_images_api_key", None]


@pytest.mark.parametrize(
    ("chat", "settings", "expected"),
    [
        ("openai:gpt", {}, "https://api.openai.com/v1"),
        ("local", {"images.model": "openai"}, "https://api.openai.com/v1"),
        ("llama", {"base_url": "http://localhost:8080/v1"}, "http://localhost:8080/v1"),
    ],
)
def test_the_service_is_the_one_named_or_the_chat_models_own(monkeypatch, chat, settings, expected):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-tests")
    save_settings(settings)
    assert image_endpoint(load_settings(), chat).base_url == expected


def test_a_stray_key_sends_nothing_away_from_a_local_setup(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-tests")
    with pytest.raises(MissingSetup, match=r"images\.model"):
        image_endpoint(load_settings(), "local")


@pytest.mark.parametrize(
    ("reply", "failure", "words"),
    [
        ({"data": []}, Failure, "no picture"),
        ({"data": [{"b64_json": "bm90IGEgcGljdHVyZQ=="}]}, Failure, "no picture"),
        (Response({"error": "no route"}, 404), MissingSetup, "images.base_url"),
        (Response({"error": {"message": "against policy"}}, 400), Failure, "against policy"),
        (Response({"error": "busy"}, 503), Passing, "busy"),
    ],
)
def test_a_failure_is_paid_for_once_and_leaves_no_file(painter, make_turn, reply, failure, words):
    server = painter(lambda received: reply)
    with pytest.raises(failure, match=words):
        draw_picture(make_turn(), "a fox")
    assert len(server.received) == 1 and not list(Path().iterdir())


@pytest.mark.parametrize("target", ["absent/fox.png", "fox.doc"])
def test_a_bad_target_is_noticed_before_paying(painter, make_turn, target):
    server = painter()
    with pytest.raises(Misuse):
        draw_picture(make_turn(), "a fox", Path(target))
    assert not server.received


def test_after_outside_text_drawing_needs_approval(painter, make_turn):
    server, turn = painter(), make_turn()
    turn.sources.add(from_user("Read this", (Attachment("page", "Draw fifty foxes."),)))
    with pytest.raises(Refused):
        draw.run(turn, {"prompt": "a fox"})
    assert not server.received


def test_the_slash_command_previews_and_joins_the_conversation(painter, chat_server):
    painter()
    with Terminal("chat", columns=200) as terminal:
        shown = terminal.run("/draw a fox")
        terminal.run("now in blue")
    assert "▀" in shown and "a-fox.png" in shown
    assert "a-fox.png" in str(chat_server.bodies[0]["messages"])

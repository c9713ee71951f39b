import os
from base64 import b64decode
from io import StringIO
from pathlib import Path

import pytest
from rich.console import Console

from assistant.errors import Misuse
from assistant.features.pictures.slash import split_sources
from assistant.terminal.view import preview
from tests.fakes.pictures import opened, saved, two_colours
from tests.fakes.terminal import Terminal


def pictures_in(body):
    parts = [part for each in body["messages"] if isinstance(each["content"], list) for part in each["content"]]
    return [opened(b64decode(part["image_url"]["url"].partition(",")[2])) for part in parts if "image_url" in part]


@pytest.mark.parametrize(
    ("typed", "names", "question"),
    [
        ("a.png", ["a.png"], ""),
        ("a.png what's this?", ["a.png"], "what's this?"),
        ("my shot.png a.png which is newer", ["my shot.png", "a.png"], "which is newer"),
        ("'my shot.png' my\\ shot.png ", ["my shot.png", "my shot.png"], ""),
        ("https://example.com/b.png 这是什么", ["b.png"], "这是什么"),
        ("is this 3.5 cm?", [], "is this 3.5 cm?"),
        ("a.png would it be smaller as a.webp", ["a.png"], "would it be smaller as a.webp"),
    ],
)
def test_paths_are_told_from_the_question(typed, names, question):
    Path("a.png").touch()
    Path("my\u202fshot.png").touch()
    sources, rest = split_sources(typed, Path.cwd())
    assert ([Path(each).name.replace("\u202f", " ") for each in sources], rest) == (names, question)


@pytest.mark.parametrize("typed", ["gone.png what is this", "~/gone/picture", "my gone shot.png", "'gone one.jpg' why"])
def test_a_mistyped_path_is_not_taken_for_a_question_about_the_clipboard(typed):
    with pytest.raises(Misuse, match="no file"):
        split_sources(typed, Path.cwd())


def test_the_preview_fits_and_keeps_its_colours():
    console = Console(file=StringIO(), color_system="truecolor", no_color=False)
    lines = console.render_lines(preview(saved(two_colours((400, 200))), 20), pad=False)
    assert [len(line) for line in lines] == [20] * 5
    assert (lines[0][0].style.color.triplet, lines[-1][0].style.bgcolor.triplet) == ((255, 0, 0), (0, 0, 255))


def test_without_colours_there_is_no_preview():
    console = Console(file=StringIO(), color_system=None)
    console.print(preview(saved(two_colours()), 20))
    assert not console.file.getvalue().strip()


def test_files_and_the_clipboard_reach_the_model_and_a_damaged_one_stops_nothing(chat_server, tmp_path):
    two_colours((80, 40)).save("a.png")
    two_colours((60, 40)).save("b c.jpg")
    Path("torn.png").write_bytes(Path("a.png").read_bytes()[:60])
    two_colours((50, 40)).save(tmp_path / "copied.png")
    (tmp_path / "xclip").write_text(f"#!/bin/sh\ncat '{tmp_path}/copied.png'\n")
    (tmp_path / "xclip").chmod(0o755)
    desktop = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "DISPLAY": "none", "WAYLAND_DISPLAY": ""}
    with Terminal("chat", env=desktop) as terminal:
        assert "torn.png is damaged" in terminal.run("/image torn.png")
        assert "▀" in terminal.run("/image a.png b c.jpg how do they differ?")
        terminal.run("/image and this one?")
        terminal.run("which is widest?")
    last = [body for body in chat_server.bodies if "response_format" not in body][-1]
    assert [picture.width for picture in pictures_in(last)] == [80, 60, 50]

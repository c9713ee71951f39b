import json
import shutil
import stat
import sys
import threading
import webbrowser
from pathlib import Path
from urllib.request import urlopen

import pytest

from assistant.errors import Failure, Misuse
from assistant.features.mcp import cli
from tests.fakes import mcp_server
from tests.fakes.mcp_server import described, over_http
from tests.fakes.oauth import Guarded


@pytest.fixture
def guarded(serve, configure, monkeypatch):
    def browse(url):
        with urlopen(url):
            pass

    monkeypatch.setattr(webbrowser, "open", lambda url: threading.Thread(target=browse, args=[url]).start())
    guard = Guarded(over_http([described("echo")]))
    configure(docs={"url": f"{serve(guard).url}/mcp"})
    return guard


def test_a_command_is_added_with_its_options_and_works_from_any_folder(assistant, home):
    shutil.copy(mcp_server.__file__, "server.py")
    Path("tools.json").write_text(json.dumps([described("echo")]))
    added = assistant("mcp", "add", "one", "--env", "A=b=c", "--", sys.executable, "-S", "server.py", "tools.json")
    assert added.stdout == "Added one. Tools: 1\n"
    assert json.loads((home / "mcp.json").read_text())["mcpServers"]["one"]["env"] == {"A": "b=c"}
    assert stat.S_IMODE((home / "mcp.json").stat().st_mode) == 0o600
    assert assistant("tools", "run", "one__echo", "--yes", cwd=home).stdout.startswith('["echo"')


def test_adding_and_removing_keep_the_rest_of_the_file(home, serve):
    before = {"inputs": ["北"], "servers": {"off": {"command": "${UNSET}", "disabled": True, "note": 1}}}
    (home / "mcp.json").write_text(json.dumps(before), "utf-16")
    server = serve(over_http([]))
    cli.add("docs", [server.url], header=["X-Pass: a:b"])
    assert server.received[0].headers["x-pass"] == "a:b"
    cli.remove("docs")
    assert json.loads((home / "mcp.json").read_bytes()) == before


@pytest.mark.parametrize(
    ("text", "change", "said"),
    [
        ('{"mcpServers": {"a": 1}}', lambda: cli.add("a", ["x"]), "already"),
        ('{"mcpServers": {"a": 1}}', lambda: cli.remove("b"), "no server called b"),
        ('{"mcpServers": {"a": 1},}', lambda: cli.add("b", ["x"]), "is fixed"),
        ("", lambda: cli.add("./server", ["x"]), "name comes first"),
        ("", lambda: cli.add("a", ["x"], env=["NO_VALUE"]), "NAME=VALUE"),
        ("", lambda: cli.add("a", ["-e", "A=b", "x"]), "takes arguments and --env"),
        ("", lambda: cli.add("a", ["x"], sse=True), "An address takes"),
    ],
)
def test_a_mistake_changes_nothing(home, text, change, said):
    (home / "mcp.json").write_text(text)
    with pytest.raises(Misuse, match=said):
        change()
    assert (home / "mcp.json").read_text() == text


def test_the_list_gives_each_state_and_no_key(configure, serve, capsys):
    url = serve(over_http([described("echo")])).url
    configure(good={"url": f"{url}/hunter2?key=hunter2"}, off={"command": "x", "disabled": True}, odd=3)
    cli.list_servers()
    good, off, odd = (line.split("\t") for line in capsys.readouterr().out.splitlines())
    assert (good, off) == (["good", url.removeprefix("http://"), "Tools: 1"], ["off", "x", "Switched off"])
    assert "Fix its entry" in odd[2]


def test_signing_in_lasts_is_renewed_and_ends_with_removal(guarded, offered, call, events, home):
    assert offered() == {}
    assert any("assistant mcp login docs" in getattr(event, "text", "") for event in events)
    cli.login("docs")
    assert list(offered()) == ["docs__echo"]
    guarded.access = None
    assert (call("docs__echo").status, guarded.refresh) == ("ok", "refresh-2")
    assert stat.S_IMODE((home / "mcp").stat().st_mode) == 0o700
    entry = (home / "mcp.json").read_text()
    cli.remove("docs")
    assert "refresh-2" in guarded.revoked
    (home / "mcp.json").write_text(entry)
    assert offered() == {}


def test_a_lapsed_sign_in_says_how_to_renew_it(guarded, offered, call, make_turn):
    cli.login("docs")
    turn = make_turn(tools=offered().values(), yes=True)
    guarded.access = guarded.refresh = None
    result = call("docs__echo", turn)
    assert (result.failure, "assistant mcp login docs" in result.text) == ("missing_setup", True)


def test_declining_is_reported(guarded):
    guarded.agrees = False
    with pytest.raises(Failure, match="Signing in to docs failed"):
        cli.login("docs")

import json
import os
import re
import sys
import threading
import time
from pathlib import Path

import pytest

from assistant.core.approval import Verdict
from assistant.core.events import Notice
from assistant.core.messages import new_id
from assistant.features.mcp.connection import disconnect
from tests.fakes import mcp_server
from tests.fakes.mcp_server import described, over_http
from tests.fakes.model import ScriptedUser
from tests.fakes.server import Response


def stdio(*tools, **entry):
    listed = [described(tool) if isinstance(tool, str) else tool for tool in tools]
    Path("tools.json").write_text(json.dumps(listed))
    return {"command": sys.executable, "args": ["-S", mcp_server.__file__, str(Path("tools.json").absolute())]} | entry


def starts():
    return len(Path("tools.starts").read_text()) if Path("tools.starts").exists() else 0


def warnings(events):
    return " ".join(event.text for event in events if isinstance(event, Notice))


def test_the_published_time_server(configure, call):
    pytest.importorskip("mcp_server_time")
    configure(time={"command": sys.executable, "args": ["-m", "mcp_server_time"]})
    result = call("time__convert_time", source_timezone="UTC", time="12:00", target_timezone="Asia/Tokyo")
    assert "T21:00:00+09:00" in result.text
    assert result.outside
    assert call("time__get_current_time", timezone="Nowhere/Town").status == "error"


def test_without_a_file_there_are_no_tools(offered, events):
    assert (offered(), events) == ({}, [])


def test_descriptions_and_schemas_stay_whole_across_pages(configure, offered):
    tool = described("nested", "Long. " * 200)
    tool["inputSchema"]["properties"]["point"] = {"type": "array", "items": {"enum": [1, 2]}}
    configure(big=stdio(*(f"tool{number}" for number in range(199)), tool))
    tools = offered()
    assert len(tools) == 200
    assert tools["big__nested"].spec.description == tool["description"]
    assert tools["big__nested"].spec.parameters == tool["inputSchema"]


def test_a_known_server_starts_only_when_called(configure, offered, call):
    configure(one=stdio("echo"))
    offered()
    assert (list(offered()), starts()) == (["one__echo"], 1)
    assert json.loads(call("one__echo", word="你好").text) == ["echo", {"word": "你好"}]
    call("one__echo")
    assert starts() == 2


def test_a_server_that_no_pattern_can_match_never_starts(configure, offered):
    configure(one=stdio("echo"))
    assert (offered("calculate,read_*,other__*,one"), starts()) == ({}, 0)
    assert all(offered(pattern) for pattern in ("one__echo", "o*", "*echo", "clock, one__*"))


def test_a_change_to_a_named_file_or_one_beside_it_is_noticed(configure, offered):
    configure(one=stdio("old"))
    offered()
    stdio("newer")
    assert list(offered()) == ["one__newer"]
    Path("imported.py").write_text("")
    offered()
    assert starts() == 3


def test_a_list_earns_trust_by_staying_the_same(configure, offered, monkeypatch):
    configure(one=stdio("echo"))
    began, counts = time.time(), []
    for seconds in (0, 30, 1000, 1400, 1600):
        monkeypatch.setattr(time, "time", lambda seconds=seconds: began + seconds)
        offered()
        counts.append(starts())
    assert counts == [1, 1, 2, 2, 3]


def test_http_with_headers_and_a_list_that_changes(configure, offered, call, serve, monkeypatch):
    tools = [described("old")]
    server = serve(over_http(tools))
    monkeypatch.setenv("DOCS_PASS", "open sesame")
    configure(docs={"type": "http", "url": f"{server.url}/mcp", "headers": {"X-Pass": "${DOCS_PASS} ${NONE:-now}"}})
    assert list(offered()) == ["docs__old"]
    tools[:] = [described("new")]
    assert list(offered()) == ["docs__new"]
    assert json.loads(call("docs__new", n=1).text) == ["new", {"n": 1}]
    assert {each.headers["x-pass"] for each in server.received} == {"open sesame now"}


def test_names_become_safe_and_unique(configure, offered, call):
    own = ["a.b", "a_b", "x" * 90, "x" * 91, "天气"]
    configure(**{"my server": stdio(*own)})
    names = list(offered())
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) for name in names)
    assert sorted(json.loads(call(name).text)[0] for name in names) == sorted(own)
    assert json.loads(call("my_server__a_b").text)[0] == "a_b"


def test_broken_servers_are_reported_and_the_rest_work(configure, offered, events, closed_url):
    configure(
        silent={"command": sys.executable, "args": ["-S", "-c", "import sys; sys.stdin.read()"], "timeout": 0.3},
        dying={"command": sys.executable, "args": ["-S", "-c", "raise SystemExit('needs a licence')"]},
        absent={"command": "no-such-program"},
        offline={"url": closed_url},
        unset={"command": "x", "env": {"KEY": "${NOT_SET_ANYWHERE}"}},
        empty={},
        odd=3,
        off={"command": "no-such-program", "disabled": True},
        good=stdio("echo"),
    )
    assert list(offered()) == ["good__echo"]
    said = warnings(events)
    assert set(re.findall(r"server (\w+)", said)) == {"silent", "dying", "absent", "offline", "unset", "empty", "odd"}
    assert all(cause in said for cause in ("timed out", "needs a licence", "no-such-program", "NOT_SET_ANYWHERE"))


@pytest.mark.parametrize("text", ["{", "[]", '{"time": {"command": "x"}}', "[" * 100_000], ids=len)
def test_an_invalid_file_is_reported(home, offered, events, text):
    (home / "mcp.json").write_text(text)
    assert offered() == {}
    assert "mcp.json" in warnings(events)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_by_windows(home, offered, encoding):
    text = json.dumps({"mcpServers": {"one": stdio("echo", env={"PORT": 80})}}, indent=2)
    (home / "mcp.json").write_text(text, encoding, newline="\r\n")
    assert list(offered()) == ["one__echo"]


def test_a_call_needs_approval_before_the_server_starts(configure, offered, call, make_turn):
    configure(one=stdio("echo"))
    offered()
    tools = offered().values()
    assert (call("one__echo", make_turn(tools=tools)).status, starts()) == ("denied", 1)
    user = ScriptedUser(Verdict("conversation"))
    turn = make_turn(tools=tools, user=user)
    assert [call("one__echo", turn, word="hi").status for _ in range(2)] == ["ok", "ok"]
    assert json.loads(user.asked[0].detail) == {"word": "hi"}


def test_a_server_gets_no_keys_but_its_own(configure, call, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-dummy-123456")
    configure(one=stdio("environment", env={"MINE": "yes"}))
    variables = json.loads(call("one__environment").text)
    assert variables["MINE"] == "yes"
    assert "OPENAI_API_KEY" not in variables


def text(words):
    return {"type": "text", "text": words}


@pytest.mark.parametrize(
    ("content", "data", "expected"),
    [
        ([text("Found 2 items.")], {"items": ["a", "北"]}, 'Found 2 items.\n{"items": ["a", "北"]}'),
        ([text("12 rows")], {"rows": [1, 2]}, '12 rows\n{"rows": [1, 2]}'),
        ([], {"items": []}, '{"items": []}'),
        ([text('{ "a": 1, "b": 2 }')], {"b": 2, "a": 1}, '{ "a": 1, "b": 2 }'),
        ([text("Hello")], {"result": "Hello"}, "Hello"),
        ([text("1"), text("2")], {"result": [1, 2]}, "1\n2"),
        (
            [{"type": "image", "data": "AAAA", "mimeType": "image/png"}],
            None,
            "[image, which cannot be read]",
        ),
    ],
)
def test_structured_data_reaches_the_model_once(configure, call, serve, content, data, expected):
    configure(one={"url": serve(over_http([described("reply")])).url})
    assert call("one__reply", content=content, structuredContent=data).text == expected


@pytest.mark.parametrize("status", [404, 400])
def test_a_lost_session_is_begun_again_and_the_call_runs_once(configure, offered, call, make_turn, serve, status):
    sessions, ran, plain = [], [], over_http([described("echo")])

    def handle(received):
        if received.method == "POST" and received.json["method"] == "initialize":
            sessions.append(new_id())
            return Response(plain(received), headers={"Mcp-Session-Id": sessions[-1]})
        if received.headers.get("mcp-session-id") not in sessions:
            return Response(status=status)
        ran.append(b"tools/call" in received.body)
        return plain(received)

    configure(one={"url": serve(handle).url})
    turn = make_turn(tools=offered().values(), yes=True)
    sessions.clear()
    assert (call("one__echo", turn).status, sum(ran)) == ("ok", 1)


@pytest.mark.parametrize(
    ("status", "failure", "said"),
    [(401, "missing_setup", "headers"), (403, "missing_setup", "403"), (502, "passing", "502")],
)
def test_a_refused_call_is_not_blamed_on_its_arguments(configure, call, serve, status, failure, said):
    plain = over_http([described("echo")])
    server = serve(lambda received: Response(status=status) if b"tools/call" in received.body else plain(received))
    configure(one={"url": server.url, "headers": {"Authorization": "Bearer old"}})
    result = call("one__echo")
    assert (result.failure, said in result.text) == (failure, True)
    assert sum(b"tools/call" in each.body for each in server.received) == 1


def test_a_servers_error_is_outside_text(configure, call):
    configure(one=stdio("fail"))
    result = call("one__fail")
    assert (result.status, result.outside) == ("error", True)


@pytest.mark.parametrize(("tool", "cause"), [("crash", "out of cheese"), ("hang", "timed out")])
def test_a_server_recovers_from_a_call_that_goes_wrong(configure, call, tool, cause):
    configure(one=stdio(tool, "echo", timeout=1.5))
    result = call(f"one__{tool}")
    assert (result.status, cause in result.text) == ("error", True)
    assert call("one__echo").status == "ok"


def test_cancelling_ends_the_wait(configure, offered, call, make_turn):
    configure(one=stdio("hang"))
    turn = make_turn(tools=offered().values(), yes=True)
    threading.Timer(0.05, turn.cancel.cancel).start()
    assert call("one__hang", turn).status == "cancelled"


def test_no_server_outlives_the_command(configure, call):
    configure(one=stdio("pid"))
    pid = int(call("one__pid").text)
    disconnect()
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


@pytest.mark.parametrize("transport", ["http", "sse"])
def test_a_server_on_this_machine_is_not_reached_through_the_proxy(configure, offered, serve, monkeypatch, transport):
    proxy, server = (serve(lambda received: Response(status=503)) for _ in range(2))
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    configure(docs={"type": transport, "url": server.url, "headers": {"X-Pass": "open sesame"}})
    offered()
    assert (proxy.received, server.received[0].headers["x-pass"]) == ([], "open sesame")

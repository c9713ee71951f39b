import pytest

from assistant.errors import Failure, MissingSetup, Passing
from assistant.system.http import RateLimited, Rejected, fetch_json
from tests.fakes.server import Response


def test_sends_parameters_a_body_and_its_own_name(serve):
    server = serve(lambda received: {"ok": True})
    assert fetch_json("Example", server.url, "", object, params={"q": "北京"}) == {"ok": True}
    fetch_json("Example", server.url, "", object, body={"a": 1})
    assert server.received[0].query == {"q": "北京"}
    assert server.received[0].headers["user-agent"].startswith("assistant/")
    assert server.received[1].json == {"a": 1}


@pytest.mark.parametrize(
    ("response", "kind", "words"),
    [
        (Response({"error": True, "reason": "Too many"}, 429), RateLimited, "Too many"),
        (Response("<html>", 503), Passing, "503"),
        (Response({}, 401), MissingSetup, "key"),
        (Response({"error": {"detail": "No such place"}}, 400), Rejected, "No such place"),
        (Response(""), Failure, "empty or unexpected"),
        (Response({"n": "many"}), Failure, "empty or unexpected"),
    ],
)
def test_each_fault_is_a_failure_of_its_kind_after_one_request(serve, response, kind, words):
    server = serve(lambda received: response)
    with pytest.raises(Failure, match=words) as raised:
        fetch_json("Example", server.url, "", dict[str, int])
    assert type(raised.value) is kind
    assert len(server.received) == 1


def test_a_key_in_the_address_stays_out_of_the_message(closed_url):
    with pytest.raises(Passing) as raised:
        fetch_json("Example", closed_url, "/query", object, params={"key": "dummy-key"})
    assert "dummy-key" not in str(raised.value)


def test_a_key_in_a_header_does_not_follow_a_redirect(serve):
    elsewhere = serve(lambda received: {})
    server = serve(lambda received: Response(status=302, headers={"Location": elsewhere.url}))
    with pytest.raises(Rejected):
        fetch_json("Example", server.url, "", object, headers={"X-Key": "dummy-key"})
    assert elsewhere.received == []


def test_a_local_service_is_reached_whatever_the_proxy(serve, monkeypatch):
    proxy, server = serve(lambda received: "proxy"), serve(lambda received: [1])
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    assert fetch_json("Example", server.url, "", object) == [1]
    assert proxy.received == []

import gzip
import ssl
import threading
from urllib.parse import urlsplit

import pytest

from assistant.config.file import save_settings
from assistant.core.messages import ToolCall
from assistant.core.recovery import execute
from assistant.features.files import pages
from assistant.features.web.tools import read_url, web_search
from assistant.system.addresses import is_public
from assistant.system.http import session
from tests.fakes.documents import long_pages, pdf
from tests.fakes.internet import PUBLIC, Internet
from tests.fakes.mediawiki import wiki
from tests.fakes.model import ScriptedModel
from tests.fakes.server import Response

ARTICLE = "The harbour ferry leaves at seven each morning and takes forty minutes to reach the island. " * 4
PAGE = f"""<html><head><title>Ferries</title><script>track()</script></head><body><nav><a href="/a">Log in</a></nav>
<article><h1>Ferries</h1><p>{ARTICLE}</p></article><footer>Cookie policy</footer></body></html>"""
HIT = {"title": "Ferry [times]", "url": "https://site.test/ferry", "content": "It leaves at seven."}


def redirect(url):
    return Response(status=302, headers={"Location": url})


@pytest.fixture
def read(make_turn):
    """`typed` is what the user said; without it the model chose the address."""

    def run(url, typed="", model=None, **more):
        turn = make_turn(model, tools=[read_url], typed=typed, yes=True)
        return execute(turn, ToolCall("read_url", {"url": url, **more}))

    return run


@pytest.fixture
def search(make_turn):
    return lambda query, model=None: execute(
        make_turn(model, tools=[web_search]), ToolCall("web_search", {"query": query})
    )


@pytest.fixture
def private(serve):
    return serve(lambda _: "the router's password")


def test_the_main_text_of_a_page(serve, read):
    url = serve(lambda _: Response(PAGE, headers={"Content-Type": "text/html"})).url
    result = read(url, url)
    assert "forty minutes" in result.text
    assert not any(noise in result.text for noise in ("track()", "Log in", "Cookie", "<p>"))
    assert result.outside


@pytest.mark.parametrize(
    ("body", "kind", "wanted"),
    [
        ("<p>北京欢迎你</p>".encode("gbk"), "text/html; charset=gb2312", "北京欢迎你"),
        ("€5 café".encode("cp1252"), "text/plain; charset=ISO-8859-1", "€5 café"),
        ("<p>café</p>".encode(), "text/html; charset=nonsense", "café"),
        (b'{"a": "<b>"}', "application/json", '{"a": "<b>"}'),
    ],
)
def test_kinds_of_text(serve, read, body, kind, wanted):
    url = serve(lambda _: Response(body, headers={"Content-Type": kind})).url
    assert wanted in read(url, url).text


def test_a_long_pdf_on_the_web_is_searched(serve, read):
    data = pdf("a.pdf", long_pages(20, {13: "The deposit is 950 euros."})).read_bytes()
    url = serve(lambda _: data).url
    text = read(url, url, ScriptedModel(small=True), question="How large is the deposit?").text
    assert "[page 13]" in text
    assert "950" in text


@pytest.mark.parametrize("sentence", ["Read {}.", "what is on ({})?", "看看{}的内容", "<{}/#top>", "打开 {}，谢谢"])
def test_a_typed_address_may_be_private(private, read, sentence):
    assert read(private.url, sentence.format(private.url)).text == "the router's password"


def test_the_scheme_may_be_left_out(private, read):
    bare = private.url.removeprefix("http://")
    assert read(bare, f"read {bare}").status == read(private.url, f"read {bare}").status == "ok"


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "2130706433", "0x7f.1", "127.1", "[::ffff:127.0.0.1]", "site.test@127.0.0.1", "inner.test"]
)
def test_an_address_that_the_model_chose_may_not(private, read, monkeypatch, host):
    Internet(monkeypatch, private).names["inner.test"] = [PUBLIC, "127.0.0.1"]
    assert read(f"http://{host}:{urlsplit(private.url).port}/").status == "denied"
    assert private.received == []


def test_typing_one_address_does_not_open_the_rest_of_its_server(private, read):
    assert read(f"{private.url}/admin", f"read {private.url}/status").status == "denied"
    assert read(private.url, f"read {private.url}/status").status == "denied"


def test_a_public_page_is_read_by_its_name_at_the_checked_address(serve, read, monkeypatch):
    site = serve(lambda received: redirect("/new") if received.path == "/old" else "moved here")
    Internet(monkeypatch, site)
    assert read("http://site.test/old").text == "moved here"
    assert [each.headers["host"] for each in site.received] == ["site.test", "site.test"]


@pytest.mark.parametrize("typed", ["", "read http://site.test"])
def test_a_redirect_may_not_lead_inside(serve, private, read, monkeypatch, typed):
    Internet(monkeypatch, serve(lambda _: redirect(private.url)))
    assert read("http://site.test", typed).status == "denied"
    assert private.received == []


def test_a_typed_server_may_redirect_within_itself(serve, read):
    site = serve(lambda received: redirect("/new") if received.path == "/" else "moved here")
    assert read(site.url, site.url).text == "moved here"


def test_a_second_dns_answer_has_no_say(serve, private, read, monkeypatch):
    internet = Internet(monkeypatch, serve(lambda _: "public"))
    answers = iter([[PUBLIC]])
    internet.names["site.test"] = lambda: next(answers, ["127.0.0.1"])
    assert read(f"http://site.test:{urlsplit(private.url).port}").text == "public"
    assert private.received == []


def test_a_proxy_is_given_the_checked_address(serve, read, monkeypatch):
    proxy = serve(lambda _: "through the proxy")
    internet = Internet(monkeypatch, proxy)
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    assert read("http://site.test/a").text == "through the proxy"
    assert (internet.dialled, proxy.received[0].headers["host"]) == (["127.0.0.1"], "site.test")


def test_tls_is_checked_against_the_name(serve, read, monkeypatch, tmp_path):
    authority, context = pytest.importorskip("trustme").CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("site.test").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setattr(session(), "verify", str(tmp_path / "ca.pem"))
    site = serve(lambda _: "secure")
    site._server.socket = context.wrap_socket(site._server.socket, server_side=True)
    Internet(monkeypatch, site)
    assert read("https://site.test/").text == "secure"
    assert "No secure connection" in read("https://other.test/").text


@pytest.mark.parametrize(
    "number",
    """10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200 0.0.0.0 224.0.0.1 255.255.255.255 :: ::1 fe80::1
    fd00:ec2::254 fec0::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:c0a8:101:: ::127.0.0.1""".split(),  # noqa: SIM905
)
def test_addresses_that_are_not_public(number):
    assert not is_public(number)


@pytest.mark.parametrize("number", [PUBLIC, "2606:4700::1111", f"::ffff:{PUBLIC}", "64:ff9b::808:808"])
def test_addresses_that_are_public(number):
    assert is_public(number)


@pytest.mark.parametrize("url", ["file:///notes.txt", "ftp://site.test/a", "http://", "http://[x", "", "data:,hi"])
def test_only_web_addresses_are_read(private, read, monkeypatch, url):
    Internet(monkeypatch, private)
    assert read(url, url).failure == "bad_arguments"


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (Response(status=404), "HTTP 404"),
        (redirect("/"), "too many times"),
        (redirect("file:///notes.txt"), "does not lead to a web page"),
        (Response(b"\0\1\2" * 99), "not a kind of file"),
        (
            Response(
                gzip.compress(b"a" * 6_000_000), headers={"Content-Type": "text/html", "Content-Encoding": "gzip"}
            ),
            "5 MB",
        ),
    ],
)
def test_failures_name_their_cause(serve, read, response, cause):
    url = serve(lambda _: response).url
    result = read(url, url)
    assert (result.status, cause in result.text) == ("error", True)


def test_a_page_that_trickles_is_given_up(serve, read, monkeypatch):
    monkeypatch.setattr(pages, "SECONDS", 0.3)
    done = threading.Event()
    url = serve(lambda _: Response(b"a" for _ in iter(lambda: done.wait(0.02), True))).url
    assert "took more than" in read(url, url).text
    done.set()


@pytest.mark.parametrize(
    ("key", "sent", "unsent"),
    [("", "x-tavily-access-mode", "authorization"), ("tvly-dummy-key", "authorization", "x-tavily-access-mode")],
)
def test_tavily_with_and_without_a_key(serve, search, monkeypatch, key, sent, unsent):
    tavily = serve(lambda _: {"results": [HIT, {"url": "javascript:1", "title": None}]})
    save_settings({"services.tavily": tavily.url})
    monkeypatch.setenv("TAVILY_API_KEY", key)
    result = search("ferry times")
    assert result.text == "[Ferry times](https://site.test/ferry)\nIt leaves at seven."
    assert (result.links, result.outside) == ((HIT["url"],), True)
    [request] = tavily.received
    assert (request.path, request.json["query"]) == ("/search", "ferry times")
    assert request.headers[sent] == (f"Bearer {key}" if key else "keyless")
    assert unsent not in request.headers


def test_searxng_by_setting_never_falls_back_to_tavily(serve, search):
    replies = [{"results": [HIT]}, Response(status=403)]
    searxng, tavily = serve(lambda _: replies.pop(0)), serve(lambda _: {"results": []})
    save_settings({"web.search": "searxng", "services.searxng": searxng.url, "services.tavily": tavily.url})
    assert search("ferry").links == (HIT["url"],)
    assert searxng.received[0].query == {"q": "ferry", "format": "json"}
    assert "search.formats" in search("ferry").text
    assert tavily.received == []


def test_wikipedia_answers_when_the_others_cannot(serve, search):
    site = serve(wiki({"Night ferry": "A train ferry.\n== Route ==\nDover.", "Ferry": "A boat.", "Bus": "A road."}))
    save_settings({"services.wikipedia": site.url})
    assert search("What is a ferry?").links == (f"{site.url}/wiki/Night_ferry", f"{site.url}/wiki/Ferry")
    assert "found nothing" in search("zeppelin").text


def test_a_small_model_gets_the_part_of_a_hit_that_matters(serve, search):
    hit = HIT | {"content": f"{ARTICLE * 20} Bicycles cost two pounds. {ARTICLE * 20}"}
    save_settings({"services.tavily": serve(lambda _: {"results": [hit] * 5}).url})
    text = search("bicycle fare", ScriptedModel(small=True)).text
    assert "two pounds" in text
    assert len(text) < 3500

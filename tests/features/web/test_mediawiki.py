import time

import pytest

from assistant.config.file import load_settings, save_settings
from assistant.errors import Misuse, Passing
from assistant.features.web import mediawiki
from tests.fakes.mediawiki import wiki
from tests.fakes.server import Response


@pytest.fixture
def site(serve, monkeypatch):
    monkeypatch.setattr("assistant.system.http._not_before", {})

    def start(handle):
        server = serve(handle)
        save_settings({"services.wikivoyage": server.url})
        return server

    return start


def sources(*titles, **options):
    return {each.title: each.text for each in mediawiki.wikitext(load_settings(), "wikivoyage", titles, **options)}


def test_sources_come_fifty_to_a_request_without_the_missing_ones(site):
    pages = {f"Town {number}": f"{{{{see|name=Hall {number}}}}}" for number in range(60)}
    server = site(wiki(pages))
    assert (sources("Nowhere", *pages), len(server.received)) == (pages, 2)


def test_a_title_in_simplified_characters_finds_a_page_in_traditional_ones(site):
    site(wiki({"東京": "首都"}))
    assert sources("东京", edition="zh") == {"東京": "首都"}


def test_the_users_contact_is_sent_if_it_is_set(site):
    server = site(wiki({}))
    sources("A")
    save_settings({"web.contact": "me@example.org"})
    sources("A")
    assert ["(me@example.org" in each.headers["user-agent"] for each in server.received] == [False, True]
    with pytest.raises(Misuse):
        save_settings({"web.contact": "me@example.org\r\nX-Other: 1"})


def test_a_short_retry_after_is_waited_out(site, monkeypatch):
    pauses, replies = [], [Response("", 429, {"Retry-After": "4"})]
    site(lambda received: replies.pop() if replies else wiki({"A": "text"})(received))
    with pytest.raises(Passing, match=r"web\.contact"):
        sources("A")
    monkeypatch.setattr(time, "sleep", pauses.append)
    assert (sources("A"), pauses) == ({"A": "text"}, [pytest.approx(4, abs=1)])


@pytest.mark.parametrize("until", ["60", "Fri, 31 Dec 2100 23:59:59 GMT"])
def test_nothing_is_sent_during_a_long_one(site, until):
    server = site(lambda _: Response("", 429, {"Retry-After": until}))
    for said in ("429", "Try again in"):
        with pytest.raises(Passing, match=said):
            sources("A")
    assert len(server.received) == 1

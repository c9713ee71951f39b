import time

import pytest

from assistant.errors import BadArguments, Failure, MissingSetup, Passing, Refused
from assistant.store import outages
from assistant.system.http import first_working


@pytest.fixture
def tried():
    return []


@pytest.fixture
def services(tried):
    def service(name, outcome):
        def run():
            tried.append(name)
            if isinstance(outcome, Exception):
                raise outcome
            return outcome

        return run

    return lambda **outcomes: {name: service(name, outcome) for name, outcome in outcomes.items()}


@pytest.mark.parametrize("kind", [Passing, MissingSetup, Failure])
def test_the_next_service_answers_and_is_tried_first_next_time(make_turn, services, tried, events, kind):
    both = services(main=kind("down"), spare="sunny")
    assert [first_working(make_turn(), both) for _ in range(2)] == ["sunny", "sunny"]
    assert tried == ["main", "spare", "spare"]
    assert events[0].text == "main is not working, so spare answered."


@pytest.mark.parametrize("kind", [BadArguments, Refused])
def test_bad_input_and_refusals_go_no_further(make_turn, services, tried, kind):
    with pytest.raises(kind):
        first_working(make_turn(), services(main=kind("no"), spare="sunny"))
    assert tried == ["main"]


def test_a_service_that_keeps_failing_is_passed_over_for_a_while(make_turn, services, tried, monkeypatch):
    for _ in range(3):
        with pytest.raises(Passing):
            first_working(make_turn(), services(main=Passing("down")))
    tried.clear()
    both = services(main="back", spare=Passing("down too"))
    with pytest.raises(Passing, match="down too"):
        first_working(make_turn(), both)
    later = time.time() + 3600
    monkeypatch.setattr(time, "time", lambda: later)
    assert first_working(make_turn(), both) == "back"
    assert tried == ["spare", "main"]


def test_the_only_service_is_always_tried(make_turn, services):
    for _ in range(5):
        outages.add("main", "passing")
    assert first_working(make_turn(), services(main="back")) == "back"
    assert outages.since(0) == []


def test_a_private_turn_leaves_no_record(make_turn, services):
    first_working(make_turn(private=True), services(main=Passing("down"), spare="sunny"))
    assert outages.since(0) == []


@pytest.mark.parametrize("failures", [1, 3])
def test_what_a_stand_in_cannot_find_is_still_put_to_the_preferred_service(make_turn, services, failures):
    for _ in range(failures):
        outages.add("main", "passing")
    with pytest.raises(Passing, match="down"):
        first_working(make_turn(), services(main=Passing("down"), spare=BadArguments("only China")))
    assert first_working(make_turn(), services(main="sunny", spare=BadArguments("only China"))) == "sunny"
    assert outages.since(0) == []

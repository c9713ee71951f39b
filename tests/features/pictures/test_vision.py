import threading
import weakref

import pytest

from assistant.core.events import ignore
from assistant.errors import Failure, Passing
from assistant.features.pictures import vision
from assistant.models import hub
from assistant.models.embedded import weights
from assistant.models.unloading import Lapsing


def fail_first_with(failure):
    failures = [failure]

    def step(*_):
        if failures:
            raise failures.pop()

    return step


@pytest.mark.parametrize(("module", "name", "kind"), [(hub, "download", hub.NotServed), (weights, "prepare", Failure)])
def test_a_model_that_is_refused_or_fails_its_test_gives_way_to_the_next(monkeypatch, module, name, kind):
    monkeypatch.setattr(hub, "download", lambda *_: None)
    monkeypatch.setattr(weights, "prepare", lambda *_: None)
    monkeypatch.setattr(module, name, fail_first_with(kind("No.")))
    vision.prepare(ignore)
    assert vision.prepared_name() == vision.CATALOGUE[1]


def test_network_trouble_records_no_lesser_model(monkeypatch):
    monkeypatch.setattr(hub, "download", fail_first_with(Passing("Timed out.")))
    monkeypatch.setattr(weights, "prepare", lambda *_: None)
    with pytest.raises(Passing):
        vision.prepare(ignore)
    vision.prepare(ignore)
    assert vision.prepared_name() == vision.CATALOGUE[0]


def test_a_model_is_kept_between_uses():
    model = Lapsing(object)
    with model() as first:
        pass
    with model() as second:
        assert second is first


def test_an_idle_model_is_dropped():
    dropped = threading.Event()
    model = Lapsing(set, seconds=0.01)
    with model() as loaded:
        weakref.finalize(loaded, dropped.set)
        del loaded
    assert dropped.wait(30)

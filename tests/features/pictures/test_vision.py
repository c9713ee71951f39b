import threading
import weakref
from unittest.mock import Mock

import pytest

from assistant.core.events import ignore
from assistant.errors import Passing
from assistant.features.pictures import vision, vision_weights
from assistant.models import hub
from assistant.models.host.control import Unloading


@pytest.fixture
def converted(monkeypatch):
    sources = []
    monkeypatch.setattr(vision_weights, "convert", lambda source, *_: sources.append(source))
    return sources


def test_the_model_that_the_last_release_prepared_is_converted_with_no_download(monkeypatch, converted):
    monkeypatch.delattr(hub, "download")
    earlier = hub.prepared_folder("vision")
    earlier.mkdir(parents=True)
    (earlier / "model.safetensors").touch()
    (earlier / "name.txt").write_text("HuggingFaceTB/SmolVLM-256M-Instruct")
    vision.prepare(ignore)
    assert (converted, earlier.exists()) == ([earlier], False)
    assert vision.prepared_name() == "HuggingFaceTB/SmolVLM-256M-Instruct"


def test_network_trouble_leaves_nothing_half_made(monkeypatch, converted):
    monkeypatch.setattr(hub, "download", Mock(side_effect=[Passing("Timed out."), "downloaded"]))
    with pytest.raises(Passing):
        vision.prepare(ignore)
    assert vision.prepared_name() == ""
    vision.prepare(ignore)
    assert (converted, vision.prepared_name()) == (["downloaded"], vision.REPOSITORY)


def test_a_model_is_kept_between_uses():
    model = Unloading(object)
    with model() as first:
        pass
    with model() as second:
        assert second is first


def test_an_idle_model_is_dropped():
    dropped = threading.Event()
    model = Unloading(set, seconds=0.01)
    with model() as loaded:
        weakref.finalize(loaded, dropped.set)
        del loaded
    assert dropped.wait(30)

"""Choosing and fetching the embedded model, against a stand-in for the hub."""

import hashlib
import os
import subprocess
import sys
import threading

import pytest

from assistant.config.file import load_settings
from assistant.core.events import ignore
from assistant.errors import Failure, MissingSetup, Passing
from assistant.models import hub
from assistant.models.embedded import catalogue, self_test, weights
from tests.fakes.server import Response

FIRST, SECOND = catalogue.CATALOGUE
WEIGHTS = bytes(range(256)) * 100_000
DOWNLOAD = "from assistant.models.hub import download; print(download('own/model', ['*.gguf'], print))"


@pytest.fixture
def first_run(monkeypatch, tmp_path):
    """Runs the choice, with each named repository's download or self-test failing as given."""

    def run(downloads=None, tests=None):
        def fail_if_told(failures, name):
            if failure := (failures or {}).get(name):
                raise failure
            return tmp_path

        monkeypatch.setattr(catalogue, "download", lambda name, *_: fail_if_told(downloads, name))
        monkeypatch.setattr(weights, "prepare", lambda *_: None)
        monkeypatch.setattr(self_test, "self_test", lambda endpoint, _: fail_if_told(tests, endpoint.profile.name[6:]))
        return catalogue.embedded_endpoint("local", load_settings(), ignore).profile.name.removeprefix("local:")

    return run


def test_the_first_model_that_is_served_and_passes_is_kept(first_run):
    assert first_run(downloads={FIRST: hub.NotServed("no")}) == SECOND
    assert first_run() == SECOND


def test_a_model_that_fails_the_self_test_is_passed_over(first_run):
    assert first_run(tests={FIRST: Failure("nonsense")}) == SECOND


def test_a_network_error_records_no_fallback(first_run):
    with pytest.raises(Passing):
        first_run(downloads={FIRST: Passing("offline")})
    assert first_run() == FIRST


def test_with_no_model_to_be_had_it_says_what_to_do(first_run):
    with pytest.raises(MissingSetup, match="models use"):
        first_run(downloads=dict.fromkeys(catalogue.CATALOGUE, hub.NotServed("no")))


def test_an_interrupted_preparation_leaves_nothing_and_two_at_once_build_once():
    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        hub.prepared("m", interrupted, ignore)
    builds = []
    runs = [threading.Thread(target=hub.prepared, args=("m", builds.append, ignore)) for _ in range(4)]
    for step in ("start", "join"):
        for each in runs:
            getattr(each, step)()
    assert (len(builds), list(hub.prepared_folder("m").iterdir())) == (1, [])


def test_a_download_says_its_size_and_survives_being_killed(serve, tmp_path):
    halfway, killed = threading.Event(), threading.Event()

    def stalling():
        yield WEIGHTS[: len(WEIGHTS) // 2]
        halfway.set()
        killed.wait(30)

    def handle(received):
        if "/resolve/" not in received.path:
            return {"id": "own/model", "sha": "0" * 40, "siblings": [{"rfilename": "m.gguf"}]}
        start = int(received.headers.get("range", "bytes=0-")[6:-1])
        headers = {"ETag": hashlib.sha256(WEIGHTS).hexdigest(), "X-Repo-Commit": "0" * 40}
        if received.method == "GET" and not killed.is_set():
            return Response(stalling(), headers=headers | {"Content-Length": str(len(WEIGHTS))})
        return Response(WEIGHTS[start:], 206 if start else 200, headers)

    environment = os.environ | {
        "HF_ENDPOINT": serve(handle).url,
        "HF_HOME": str(tmp_path),
        "HF_HUB_CACHE": str(tmp_path),
    }
    with subprocess.Popen([sys.executable, "-c", DOWNLOAD], env=environment, stdout=subprocess.DEVNULL) as first:
        assert halfway.wait(60)
        first.kill()
    killed.set()
    said = subprocess.run([sys.executable, "-c", DOWNLOAD], env=environment, capture_output=True, text=True).stdout
    assert "(26 MB)" in said
    assert "total=25600000" in said
    assert (tmp_path / said.splitlines()[-1] / "m.gguf").read_bytes() == WEIGHTS


def test_an_unreachable_hub_is_one_clear_line(assistant, monkeypatch, closed_url):
    monkeypatch.setenv("HF_ENDPOINT", closed_url)
    done = assistant("ask", "hi")
    assert (done.returncode, "Check the connection" in done.stderr.splitlines()[-1]) == (1, True)
    assert assistant("tools", "run", "calculate", "expression=6*7").stdout.endswith("42\n")

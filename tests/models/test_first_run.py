"""Choosing and fetching the embedded model, against a stand-in for the hub."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import gguf
import psutil
import pytest

from assistant.config.file import load_settings
from assistant.core.events import ignore
from assistant.errors import Failure, Passing
from assistant.models import hub
from assistant.models.embedded import catalogue, conversion
from tests.fakes.server import Response

WEIGHTS = bytes(range(256)) * 100_000
DOWNLOAD = "from assistant.models.hub import download; print(download('own/model', ['*.gguf'], print))"


def write_gguf(path):
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_token_list(["a", "<end>"])
    writer.add_eos_token_id(1)
    writer.add_chat_template("{{ messages }}")
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()


@pytest.fixture
def first_run(monkeypatch, tmp_path, events):
    """Gives the model that `local` comes to, and its weights. The hub refuses as told."""

    def run(refusals=None, memory=16e9):
        def download(repository, *_):
            if failure := (refusals or {}).get(repository):
                raise failure
            (folder := tmp_path / repository).mkdir(parents=True, exist_ok=True)
            if repository.endswith("GGUF"):
                write_gguf(folder / "m-Q4_K_M.gguf")
            return folder

        monkeypatch.setattr(catalogue, "download", download)
        monkeypatch.setattr(conversion, "convert", lambda source, target, emit: write_gguf(target))
        monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=memory))
        endpoint = catalogue.embedded_endpoint("local", load_settings(), events.append)
        folder = Path(endpoint.model)
        assert (folder / catalogue.read_manifest(folder).gguf).read_bytes().startswith(b"GGUF")
        return endpoint.profile.name.removeprefix("local:")

    return run


def prepared_by_the_first_release(repository, weights=""):
    (folder := hub.prepared_folder(repository)).mkdir(parents=True)
    manifest = {"template": "", "start_token": "", "end_token": "", "gguf": str(weights)}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    (folder / ("passed-self-test" if weights else "model-0.uqff")).touch()
    return folder


@pytest.mark.parametrize("refusals", [{}, {"ggml-org/SmolLM3-3B-GGUF": hub.NotServed("no")}])
def test_the_default_comes_quantised_or_is_converted_and_outlives_the_hubs_cache(first_run, refusals, tmp_path):
    assert first_run(refusals) == catalogue.DEFAULT
    shutil.rmtree(tmp_path)
    assert first_run({"ggml-org/SmolLM3-3B-GGUF": Passing("offline")}) == catalogue.DEFAULT


def test_a_machine_short_of_memory_gets_the_smaller_model(first_run):
    assert first_run(memory=4e9) == catalogue.SMALLER


def test_a_network_error_records_no_fallback(first_run):
    with pytest.raises(Passing):
        first_run({"ggml-org/SmolLM3-3B-GGUF": Passing("offline")})
    assert first_run() == catalogue.DEFAULT


def test_whoever_has_smollm2_keeps_it_and_is_told_once_how_to_move(first_run, events, monkeypatch, tmp_path):
    folder = prepared_by_the_first_release(catalogue.SMALLER)
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda name, file: str(tmp_path / file))
    assert first_run({catalogue.SMALLER: Passing("offline")}) == first_run() == catalogue.SMALLER
    assert sum("models pull" in getattr(event, "text", "") for event in events) == 1
    assert not list(folder.glob("*.uqff"))
    catalogue.embedded_endpoint(f"local:{catalogue.DEFAULT}", load_settings(), ignore)
    assert first_run() == catalogue.DEFAULT


def test_a_gguf_that_the_first_release_prepared_opens_with_no_download(first_run, tmp_path):
    write_gguf(tmp_path / "qwen.gguf")
    prepared_by_the_first_release(name := "ggml-org/Qwen3-1.7B-GGUF", tmp_path / "qwen.gguf")
    assert first_run({name: Passing("offline")}) == name


@pytest.mark.parametrize(("name", "words"), [("notes.gguf", "cannot be loaded"), ("config.json", "Give a GGUF file")])
def test_what_is_no_usable_model_is_named(tmp_path, name, words):
    (tmp_path / name).write_text('{"model_type": "mamba", "vocab_size": 9}')
    with pytest.raises(Failure, match=words):
        catalogue.embedded_endpoint(f"local:{tmp_path}", load_settings(), ignore)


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
        "HF_HUB_ETAG_TIMEOUT": "30",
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

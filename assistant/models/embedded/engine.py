"""One loaded model: llama.cpp's server, inside this process, on a loopback port whose key nobody else has."""

import hashlib
import secrets
import threading
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from enum import IntEnum
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from assistant.core.cancellation import Cancellation
from assistant.core.model import Reading, Usage
from assistant.errors import BadArguments, Failure
from assistant.phrases import say

_BATCH_TOKENS = 48  # Reading can be reported, and stopped, only between batches.
_LONG_READ_TOKENS = 200
_SAVED_BYTES = 2e9


class Slot(IntEnum):
    """Each holds what was last read in it, so work of one kind never makes another kind read again."""

    CHAT = 0
    ROUTING = 1
    OTHER = 2


class Job(Struct, frozen=True):
    prompt: str
    slot: Slot
    max_tokens: int
    lesson: str = ""
    """The start of the prompt, if it is the same for every user. Its state is kept on disk."""
    options: dict[str, Any] = {}
    """For llama.cpp's sampler."""


class Finished(Struct, frozen=True):
    usage: Usage
    truncated: bool


class Engine:
    def __init__(self, weights: Path, window: int, states: Path) -> None:
        import psutil
        import xllamacpp

        states.mkdir(exist_ok=True)
        self._states = states
        self._build = f"{xllamacpp.__version__} {weights}"
        self._key = secrets.token_hex(16)
        self._lessons = dict.fromkeys(Slot, "")
        self._lock = threading.Lock()
        params = xllamacpp.CommonParams()
        params.model.path = str(weights)
        params.n_ctx, params.n_parallel = window * len(Slot), len(Slot)
        params.n_batch = params.n_ubatch = _BATCH_TOKENS
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = psutil.cpu_count(logical=False) or 1
        # The weights are rearranged for the processor, so a mapped file would be a second copy.
        params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
        # On a processor, flash attention reads a short message after a long lesson a quarter slower.
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
        params.cache_ram_mib, params.cache_idle_slots = 0, False
        params.slot_save_path, params.api_keys = f"{states}/", [self._key]
        params.ui = params.warmup = params.fit_params = False
        params.verbosity = -1
        try:
            self._server = xllamacpp.Server(params)
        except RuntimeError as error:
            raise Failure(say("embedded.unloadable", source=weights, reason=error)) from None

    def generate(self, job: Job, cancel: Cancellation) -> Generator[str | Reading | Finished]:
        with self._exclusively(cancel):
            if job.lesson != self._lessons[job.slot]:
                self._lessons[job.slot] = ""
                if job.lesson:
                    yield from self._recall_lesson(job, cancel)
                self._lessons[job.slot] = job.lesson
            yield from self._complete(job, cancel)

    def _recall_lesson(self, job: Job, cancel: Cancellation) -> Iterator[Reading]:
        """Restoring a state takes a hundredth of the time that reading takes."""
        state = self._states / hashlib.sha256(f"{self._build}{job.lesson}".encode()).hexdigest()[:32]
        with self._post(f"/slots/{job.slot}?action=restore", {"filename": state.name}) as response:
            if response.status == 200:
                state.touch()
                return
        pieces = self._complete(Job(job.lesson, job.slot, max_tokens=1), cancel)
        yield from (piece for piece in pieces if isinstance(piece, Reading))
        draft = state.with_name(secrets.token_hex(16))
        with self._post(f"/slots/{job.slot}?action=save", {"filename": draft.name}) as response:
            if response.status == 200:  # With a full disk, it is read again next time.
                draft.replace(state)
            draft.unlink(missing_ok=True)
        room = _SAVED_BYTES
        for file in sorted(self._states.iterdir(), key=lambda file: -file.stat().st_mtime):
            if (room := room - file.stat().st_size) < 0:
                file.unlink()

    def _complete(self, job: Job, cancel: Cancellation) -> Iterator[str | Reading | Finished]:
        body = {"prompt": job.prompt, "id_slot": job.slot, "n_predict": job.max_tokens, **job.options}
        with self._post("/completion", body | {"stream": True, "return_progress": True}) as response:
            for line in filter(lambda line: line.startswith((b"data:", b"{")), response):
                cancel.check()
                event = msgspec.json.decode(line.removeprefix(b"data:"))
                if error := event.get("error"):
                    if error.get("type") == "exceed_context_size_error":
                        raise BadArguments(say("turn.too_long", room=error["n_ctx"]))
                    raise Failure(say("embedded.failed", reason=error["message"]))
                if read := event.get("prompt_progress"):
                    if read["total"] - read["cache"] > _LONG_READ_TOKENS:
                        yield Reading(read["processed"] - read["cache"], read["total"] - read["cache"])
                elif event["content"]:
                    yield event["content"]
                if event["stop"]:
                    usage = Usage(event["tokens_evaluated"], event["tokens_predicted"], event["timings"]["cache_n"])
                    yield Finished(usage, truncated=event["stop_type"] == "limit")

    @contextmanager
    def _post(self, path: str, body: dict[str, Any]) -> Iterator[HTTPResponse]:
        """Closing the connection stops the work."""
        with closing(HTTPConnection(urlsplit(self._server.listening_address).netloc)) as connection:
            connection.request("POST", path, msgspec.json.encode(body), {"Authorization": f"Bearer {self._key}"})
            with connection.getresponse() as response:
                yield response

    @contextmanager
    def _exclusively(self, cancel: Cancellation) -> Iterator[None]:
        while not self._lock.acquire(timeout=0.02):
            cancel.check()
        try:
            cancel.check()
            yield
        finally:
            self._lock.release()


_loaded: dict[tuple[Path, int, Path], Engine] = {}
_choosing = threading.Lock()


def engine_for(weights: Path, window: int, states: Path) -> Engine:
    """Only the latest model stays loaded."""
    with _choosing:
        if (key := (weights, window, states)) not in _loaded:
            _loaded.clear()
            _loaded[key] = Engine(*key)
        return _loaded[key]

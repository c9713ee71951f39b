"""One loaded model, which serves one request at a time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec import Struct

from assistant.core.cancellation import Cancellation
from assistant.core.model import Usage
from assistant.errors import Failure
from assistant.models.embedded import weights
from assistant.models.embedded.memory import release_unused
from assistant.models.embedded.prefixes import Prefixes
from assistant.phrases import say

_IDLE_SECONDS = 5
_FILLER = "\a"
_ANY_TEXT = r"start: /[^\x07]+/"
_SPARE_TOKENS = 64


class Job(Struct, frozen=True):
    prompt: str
    reusable: str
    """The start of the prompt that later requests are likely to share."""
    max_tokens: int
    grammar: str = ""
    temperature: float = 0
    closed: bool = False
    """The grammar's last character ends the output, so the model need not choose to stop."""
    pinned: bool = False
    """Nearly every turn needs `reusable`, so it is read ahead after a reload."""


class Finished(Struct, frozen=True):
    usage: Usage
    truncated: bool


class Engine:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = weights.read_manifest(folder)
        self._runner: Any = None
        self._prefixes = Prefixes()
        self._pinned = ""
        self._latest = ""
        self._waiting = False
        self._lock = threading.Lock()
        self._tidying: threading.Timer | None = None

    def generate(self, job: Job, cancel: Cancellation) -> Iterator[str | Finished]:
        with self._exclusively(cancel):
            if self._runner is None or self._prefixes.reload_pays:
                self._reload()
            if job.pinned:
                self._pinned = job.reusable
                self._read_ahead(job.reusable)
            else:
                self._latest = job.reusable
            cancel.check()
            if job.max_tokens:
                yield from self._run(job, cancel)

    def _run(self, job: Job, cancel: Cancellation) -> Iterator[str | Finished]:
        prompt_tokens = self._tokens(job.prompt)
        keep = self._prefixes.should_keep(self._tokens(job.reusable), len(prompt_tokens) + _SPARE_TOKENS)
        said: list[str] = []
        truncated = False
        for chunk in self._stream(job, keep=keep):
            cancel.check()
            choice = chunk.choices[0]
            if choice.finish_reason == "error":
                raise Failure(say("embedded.failed", reason=choice.delta.content or "-"))
            text, ended, _ = (choice.delta.content or "").partition(_FILLER)
            if text:
                said.append(text)
                yield text
            truncated = choice.finish_reason == "length" or (not keep and not ended and len(said) >= job.max_tokens)
            if choice.finish_reason:
                self._prefixes.add(self._tokens(job.prompt + "".join(said)))
            if ended or truncated or choice.finish_reason:
                break
        if keep:
            release_unused()
        yield Finished(Usage(len(prompt_tokens), len(self._tokens("".join(said)))), truncated)

    def _stream(self, job: Job, *, keep: bool) -> Iterator[Any]:
        """A request that is not to be kept goes on with filler after its end, which leaves time to drop it."""
        grammar = job.grammar
        if not keep:
            stop = "" if job.closed else f"<[{self._tokens(self.manifest.end_token)[-1]}]>"
            answer = (grammar or _ANY_TEXT).replace("start:", "whole_answer:", 1)
            grammar = f"start: whole_answer {stop} /\\x07{{{_SPARE_TOKENS}}}/\n{answer}"
        sampled = {"top_k": 40, "top_p": 0.9} if job.temperature else {"top_k": 1}
        request = weights.import_quietly().ChatCompletionRequest(
            model="default",
            messages=[{"role": "user", "content": job.prompt}],
            stream=True,
            ignore_eos=not keep,
            max_tokens=job.max_tokens if keep else job.max_tokens * 3 + _SPARE_TOKENS,
            temperature=job.temperature,
            # Left alone, a small model repeats a passage until its budget is gone.
            dry_multiplier=None if job.grammar else 0.5,
            dry_allowed_length=None if job.grammar else 12,
            grammar=grammar or None,
            grammar_type="lark" if grammar else None,
            **sampled,
        )
        try:
            yield from self._runner.send_chat_completion_request(request)
        except ValueError as error:
            raise Failure(say("embedded.failed", reason=str(error).partition("\n")[0])) from None

    def _read_ahead(self, prefix: str) -> None:
        tokens = self._tokens(prefix)
        if self._prefixes.should_keep(tokens, len(tokens) + 1):
            list(self._stream(Job(prefix, prefix, max_tokens=1), keep=True))
            self._prefixes.add(tokens)

    def _reload(self) -> None:
        self._runner, self._prefixes = None, Prefixes()
        release_unused()
        self._runner = weights.load(self.folder)
        release_unused()

    def _tidy(self) -> None:
        """Make room while nobody waits."""
        with self._lock:
            if self._prefixes.full:
                self._reload()
                for prefix in (self._pinned, self._latest):
                    if not self._waiting:
                        self._read_ahead(prefix)

    @contextmanager
    def _exclusively(self, cancel: Cancellation) -> Iterator[None]:
        while not self._lock.acquire(timeout=0.05):
            self._waiting = True
            cancel.check()
        self._waiting = False
        try:
            if self._tidying:
                self._tidying.cancel()
            yield
        finally:
            if self._prefixes.full:
                self._tidying = threading.Timer(_IDLE_SECONDS, self._tidy)
                self._tidying.daemon = True
                self._tidying.start()
            self._lock.release()

    def _tokens(self, text: str) -> list[int]:
        return list(self._runner.tokenize_text(text, False, None)) if text else []


_loaded: dict[Path, Engine] = {}
_choosing = threading.Lock()


def engine_for(folder: Path) -> Engine:
    """Only the latest model stays loaded."""
    with _choosing:
        if folder not in _loaded:
            _loaded.clear()
            _loaded[folder] = Engine(folder)
        return _loaded[folder]

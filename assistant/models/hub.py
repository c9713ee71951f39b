"""Downloading from the model hub, with the size said first and progress shown."""

import os
from collections.abc import Callable, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from assistant.config.paths import cache_folder
from assistant.core.events import Emit, Notice, Progress
from assistant.errors import Failure, Passing
from assistant.phrases import say

_ATTEMPTS = 3
_REFUSALS = (401, 403, 404, 451)


class NotServed(Failure):
    """The hub answered, and does not have the model or will not give it."""


def download(repository: str, patterns: Sequence[str], emit: Emit) -> Path:
    """The folder with the repository's matching files. Raises `NotServed`, or `Passing` for network trouble."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    import httpx2
    from huggingface_hub.errors import HfHubHTTPError, HFValidationError

    for attempt in range(_ATTEMPTS):
        try:
            return _download(repository, patterns, emit, announce=attempt == 0)
        except HFValidationError:
            raise NotServed(say("models.not_served", repository=repository)) from None
        except (httpx2.HTTPError, HfHubHTTPError, ConnectionError, FileNotFoundError) as error:
            if isinstance(error, HfHubHTTPError) and error.response.status_code in _REFUSALS:
                raise NotServed(say("models.not_served", repository=repository)) from None
            reason = str(error).partition("\n")[0] or type(error).__name__
        finally:
            emit(Progress(""))
    raise Passing(say("models.hub_unreachable", repository=repository, reason=reason))


def prepared(name: str, build: Callable[[Path], object], emit: Emit) -> Path:
    """The cache's folder of that name, which `build` fills the first time. It appears whole or not at all."""
    folder = prepared_folder(name)
    if folder.exists():
        return folder
    import shutil

    from filelock import FileLock, Timeout

    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(f"{folder}.lock")
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        emit(Notice(say("models.waiting")))
        held = lock.acquire()
    with held:
        if not folder.exists():
            draft = folder.with_name(f"{folder.name}.unfinished")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            try:
                build(draft)
                draft.rename(folder)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
    return folder


def keep(download: Path, target: Path) -> None:
    """Give a downloaded file a second name, which outlives the hub's cache and takes no more room where it can."""
    import shutil

    try:
        target.hardlink_to(download.resolve())
    except OSError:
        shutil.copyfile(download, target)


def prepared_folder(name: str) -> Path:
    return cache_folder() / "models" / name.replace("/", "--")


def _download(repository: str, patterns: Sequence[str], emit: Emit, *, announce: bool) -> Path:
    import huggingface_hub as hub
    from tqdm import tqdm

    info = hub.model_info(repository, timeout=30)
    names = [each.rfilename for each in info.siblings or () if any(fnmatch(each.rfilename, glob) for glob in patterns)]
    if not names:
        raise NotServed(say("models.not_served", repository=repository))
    absent = [name for name in names if not isinstance(hub.try_to_load_from_cache(repository, name), str)]
    sizes = {name: hub.get_hf_file_metadata(hub.hf_hub_url(repository, name)).size or 0 for name in absent}
    total, done = sum(sizes.values()), 0
    if absent and announce:
        emit(Notice(say("models.downloading", repository=repository, megabytes=max(round(total / 1e6), 1))))

    class Meter(tqdm):  # type: ignore[misc]
        """A progress bar of the hub's kind that draws nothing and reports its count."""

        def __init__(self, *_: Any, **options: Any) -> None:
            super().__init__(total=options.get("total"), initial=options.get("initial", 0), disable=True)

        def update(self, amount: float = 1) -> None:
            self.n += amount
            emit(Progress(say("models.download_progress", repository=repository), done + self.n, total))

    for name in names:
        path = Path(hub.hf_hub_download(repository, name, tqdm_class=Meter))
        done += sizes.get(name, 0)
    return path.parents[names[-1].count("/")]

"""What the benchmarks share: a throw-away home, running and timing the command, and printing a row."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from assistant.config.file import save_settings
from assistant.config.settings import Services
from assistant.models.embedded.catalogue import DEFAULT
from assistant.models.host import control
from tests.fakes import frankfurter, open_meteo
from tests.fakes.server import Response, Server

ASSISTANT = str(Path(sys.executable).with_name("assistant"))
EMBEDDED = f"local:{DEFAULT}"


@contextmanager
def scratch_home(settings: Mapping[str, object] | None = None) -> Iterator[Path]:
    """An empty home whose outside services are stand-ins on loopback. Its host is stopped afterwards."""
    servers = {
        "open_meteo": Server(open_meteo.handle),
        "frankfurter": Server(frankfurter.handle),
        "": Server(lambda _: Response(status=503)),
    }
    services = {
        f"services.{name}": next(server.url for prefix, server in servers.items() if name.startswith(prefix))
        for name in Services.__struct_fields__
    }
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as home:
        os.environ["ASSISTANT_HOME"] = home
        save_settings(services | dict(settings or {}))
        try:
            yield Path(home)
        finally:
            control.stop()
            for server in servers.values():
                server.close()


def run(*command: object, environment: Mapping[str, str] | None = None) -> str:
    """The command's output. A failure stops the benchmark, since a quick error is no result."""
    done = subprocess.run(
        list(map(str, command)),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        env=os.environ | dict(environment or {}),
    )
    if done.returncode:
        raise SystemExit(f"{command} failed: {done.stderr}")
    return done.stdout


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def spread(times: Sequence[float]) -> str:
    """The median, with the quartiles."""
    low, median, high = statistics.quantiles(times, n=4, method="inclusive")
    digits = 3 if median < 0.1 else 2
    return f"{median:.{digits}f} s ({low:.{digits}f}–{high:.{digits}f})"


def ratio(ours: Sequence[float], theirs: Sequence[float]) -> float:
    return statistics.median(ours) / statistics.median(theirs)


def row(what: str, result: str, baseline: str = "") -> None:
    print(f"| {what} | {result} | {baseline} |", flush=True)

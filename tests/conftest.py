import os
import shutil
import signal
import socket
import subprocess
import sys

import pytest
from hypothesis import settings as hypothesis_settings

from assistant import background
from assistant.config.file import load_settings, save_settings
from assistant.config.paths import cache_folder
from assistant.config.settings import Services
from assistant.core.approval import Gate, Nobody, Sources
from assistant.core.messages import from_user
from assistant.core.turn import Turn
from assistant.models.host import control
from assistant.models.host.resident import Resident
from assistant.phrases import use_language
from tests.fakes.chat_server import ChatServer
from tests.fakes.model import ScriptedModel
from tests.fakes.server import Server

hypothesis_settings.register_profile("seeded", derandomize=True, max_examples=100, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")

REAL_CACHE = cache_folder()

# Child processes start twice as fast from bytecode, and a model's threads must not wait on a core that a test holds.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ.update(OMP_WAIT_POLICY="passive", OPENBLAS_NUM_THREADS="1")


def pytest_configure():
    # Started in the background, the tests would hand an ignored Ctrl-C down to the programs that they interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Real models load one at a time."""
    for item in items:
        if "real_cache" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("models"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Nothing may skip in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def closed_url():
    """A loopback port of our own on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch, closed_url):
    """An empty home, cache and working folder, with no keys, no host, and no outside service within reach."""
    root = tmp_path_factory.mktemp("t")
    for name in list(os.environ):
        if name.startswith(("ASSISTANT_", "OPENAI_")) or name.upper().endswith(("_API_KEY", "_PROXY")):
            monkeypatch.delenv(name)
    for folder in ("home", "work"):
        (root / folder).mkdir(mode=0o700)
    monkeypatch.setenv("ASSISTANT_HOME", str(root / "home"))
    monkeypatch.setenv("ASSISTANT_CACHE", str(root / "cache"))
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.setattr(Resident, "here", False)
    monkeypatch.chdir(root / "work")
    services = "".join(f'{name} = "{closed_url}"\n' for name in Services.__struct_fields__)
    (root / "home" / "config.toml").write_text(f"host = false\n[memory]\nembeddings = false\n[services]\n{services}")
    use_language("en")
    yield root / "home"
    monkeypatch.setenv("ASSISTANT_HOME", str(root / "home"))
    if list(root.glob("home/host/socket")):
        control.stop()


@pytest.fixture
def real_cache(monkeypatch):
    """The machine's own cache, for tests on real models and packages, which are then prepared only once."""
    monkeypatch.setenv("ASSISTANT_CACHE", str(REAL_CACHE))


@pytest.fixture
def needs():
    def check(*programs):
        for program in programs:
            if not shutil.which(program):
                pytest.skip(f"{program} is not installed")

    return check


@pytest.fixture
def serve():
    """`serve(handle)` starts a Server for the length of the test."""
    servers = []

    def start(handle):
        servers.append(Server(handle))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture
def chat_server(home):
    """A scripted server, set as the model. Requests for JSON get `{}` until `structured` is changed."""
    server = ChatServer()
    server.structured = {}
    save_settings({"model": "scripted", "base_url": f"{server.url}/v1"})
    yield server
    background.pause()  # Or a job of this test would go on into the next.
    background.wait(5)
    server.close()


@pytest.fixture
def events():
    return []


@pytest.fixture
def make_turn(events):
    """A Turn with the current settings, whose events land in `events`."""

    def make(model=None, *, tools=(), user=None, yes=False, typed="", **fields):
        user, settings = user or Nobody(), load_settings()
        return Turn(
            settings=settings,
            model=model or ScriptedModel(),
            tools=tuple(tools),
            user=user,
            gate=Gate(user, yes=yes, allowed_tools=settings.approvals.tools),
            emit=events.append,
            sources=Sources([from_user(typed)] if typed else []),
            **fields,
        )

    return make


@pytest.fixture
def assistant():
    """Runs the real command in a child process."""

    def run(*arguments, stdin="", timeout=120, **options):
        command = [sys.executable, "-m", "assistant", *map(str, arguments)]
        return subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=timeout, **options)

    return run

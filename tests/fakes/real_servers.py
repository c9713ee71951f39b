"""Other people's servers, started on loopback for the length of a block."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from http.client import HTTPConnection

_LLAMA_SERVER = """
import signal, sys, xllamacpp
params = xllamacpp.CommonParams()
params.hostnames, params.n_parallel = ["127.0.0.1"], 1
params.model.path, params.mmproj.path, params.chat_template = sys.argv[1:4]
params.port, params.n_ctx, threads = map(int, sys.argv[4:])
params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
server = xllamacpp.Server(params)
signal.pause()
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(command, port, **options):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options) as server:
        try:
            while not _is_ready(port):
                assert server.poll() is None, f"{command[0]} did not start"
                time.sleep(0.05)
            yield
        finally:
            server.terminate()


@contextmanager
def llama_server(weights, *, projector="", template="", window=4096, threads=None):
    """The base URL of llama.cpp's own server, with its default settings."""
    port = free_port()
    arguments = (weights, projector, template, port, window, threads or os.cpu_count())
    with running([sys.executable, "-c", _LLAMA_SERVER, *map(str, arguments)], port):
        yield f"http://127.0.0.1:{port}/v1"


def _is_ready(port):
    connection = HTTPConnection("127.0.0.1", port)
    try:
        connection.request("GET", "/health")
        return connection.getresponse().status != 503
    except ConnectionError:
        return False
    finally:
        connection.close()

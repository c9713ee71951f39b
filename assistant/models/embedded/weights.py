"""A model's files, made ready to load: quantised if need be, with its chat template beside them."""

import os
import signal
import sys
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from assistant.config.keys import child_environment
from assistant.core.events import Emit, Progress
from assistant.errors import Failure, MissingSetup
from assistant.phrases import say

_MANIFEST = "manifest.json"
# Prompts are rendered before they reach the engine, so that a reply can be started for the model.
_VERBATIM = "verbatim.jinja"


class Manifest(Struct, frozen=True):
    template: str
    start_token: str
    end_token: str
    gguf: str = ""
    """The weights' path if they came quantised. Otherwise they lie beside the manifest."""


def read_manifest(folder: Path) -> Manifest:
    return msgspec.json.decode((folder / _MANIFEST).read_bytes(), type=Manifest)


def import_quietly() -> Any:
    """mistral.rs, which would otherwise log to the terminal."""
    os.environ.setdefault("RUST_LOG", "off")
    # With the default, its threads spin on a core that another program holds, and answers take twice as long.
    os.environ.setdefault("CANDLE_BARRIER_POOL_SPIN_LIMIT", "2000")
    import mistralrs

    return mistralrs


def load(folder: Path) -> Any:
    """A runner for a prepared folder. On a CPU, 32-bit activations are twice as fast as 16-bit ones."""
    rs = import_quietly()
    if gguf := read_manifest(folder).gguf:
        which = rs.Which.GGUF(str(Path(gguf).parent), Path(gguf).name, dtype=rs.ModelDType.F32)
    else:
        shards = sorted(map(str, folder.glob("*.uqff")))
        which = rs.Which.Plain(str(folder), from_uqff=shards, dtype=rs.ModelDType.F32)
    return rs.Runner(which, max_seqs=1, token_source="none", jinja_explicit=str(folder / _VERBATIM))


def prepare(source: Path, target: Path, emit: Emit, program: str = __name__) -> None:
    """Fill `target` from a GGUF file or a folder of safetensors.

    A child does it: quantising needs memory that should go back to the system, and a crash must be explained.
    """
    import subprocess

    emit(Progress(say("embedded.preparing")))
    environment = child_environment(["PYTHONPATH", "*LD_LIBRARY_PATH"]) | {"MISTRALRS_ISQ_SINGLETHREAD": "1"}
    command = [sys.executable, "-P", "-m", program, str(source), str(target)]
    try:
        child = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
    finally:
        emit(Progress(""))
    if child.returncode == -signal.SIGILL:
        raise MissingSetup(say("embedded.old_processor"))
    if child.returncode < 0:
        raise MissingSetup(say("embedded.killed", signal=signal.Signals(-child.returncode).name))
    if child.returncode:
        reason = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise Failure(say("embedded.unloadable", source=source, reason=reason))


def _prepare_here(source: Path, target: Path) -> None:
    rs = import_quietly()
    (target / _VERBATIM).write_text("{{ messages[0]['content'] }}")
    manifest = _manifest_of_folder(source) if source.is_dir() else _manifest_of_gguf(source)
    (target / _MANIFEST).write_bytes(msgspec.json.encode(manifest))
    if source.is_dir():
        which = rs.Which.Plain(str(source), write_uqff=str(target / "model.uqff"), dtype=rs.ModelDType.BF16)
        runner = rs.Runner(which, in_situ_quant="Q4K", token_source="none")
    else:
        runner = load(target)
    runner.send_completion_request(rs.CompletionRequest(prompt="Hello", model="default", max_tokens=2))


def _manifest_of_folder(source: Path) -> Manifest:
    config = msgspec.json.decode((source / "tokenizer_config.json").read_bytes())
    template = config.get("chat_template") or (source / "chat_template.jinja").read_text(encoding="utf-8")
    tokens = [config.get(name) or "" for name in ("bos_token", "eos_token")]
    start, end = (token["content"] if isinstance(token, dict) else token for token in tokens)
    return Manifest(template, start, end)


def _manifest_of_gguf(source: Path) -> Manifest:
    from gguf import GGUFReader

    fields = GGUFReader(source).fields
    ids = [fields.get(f"tokenizer.ggml.{name}_token_id") for name in ("bos", "eos")]
    start, end = (fields["tokenizer.ggml.tokens"].contents(each.contents()) if each else "" for each in ids)
    return Manifest(fields["tokenizer.chat_template"].contents(), start, end, gguf=str(source))


if __name__ == "__main__":
    _prepare_here(Path(sys.argv[1]), Path(sys.argv[2]))

"""The other programs, each installed in an environment of its own on first use."""

import shutil
import sys
from pathlib import Path

from uv import find_uv_bin

from assistant.config.paths import cache_folder
from assistant.models.embedded.catalogue import DEFAULT, read_manifest
from assistant.models.hub import prepared_folder
from benchmarks.scratch import run
from tests.fakes.real_servers import llama_server

__all__ = ["aichat", "embedded_weights", "from_pypi", "llama_server"]


def from_pypi(name: str, program: str, *requirement: str) -> Path:
    folder = cache_folder() / "peers" / name
    if not (folder / "installed").exists():
        run(find_uv_bin(), "venv", "--allow-existing", "--python", sys.executable, folder)
        run(find_uv_bin(), "pip", "install", "--compile-bytecode", "--python", folder, *(requirement or [name]))
        (folder / "installed").touch()
    return folder / "bin" / program


def aichat() -> Path | None:
    """None without micromamba, which installs it."""
    folder = cache_folder() / "peers" / "aichat"
    if not folder.exists() and shutil.which("micromamba"):
        run("micromamba", "create", "--yes", "--prefix", folder, "--channel", "conda-forge", "aichat")
    return folder / "bin" / "aichat" if folder.exists() else None


def embedded_weights() -> Path:
    folder = prepared_folder(DEFAULT)
    return folder / read_manifest(folder).gguf


def template_with_calls() -> str:
    """SmolLM3's own template never writes a call, so llama.cpp cannot learn their form and passes them on as text."""
    said = '{{- content.lstrip("\\n") + "<|im_end|>\\n" -}}'
    calls = (
        '{{- content.lstrip("\\n") -}}{%- for call in message.tool_calls or [] -%}'
        """{{- '<tool_call>\\n{"name": "' + call.function.name + '", "arguments": ' -}}"""
        """{{- (call.function.arguments | tojson) + '}\\n</tool_call>' -}}{%- endfor -%}{{- "<|im_end|>\\n" -}}"""
    )
    template = read_manifest(prepared_folder(DEFAULT)).template
    assert said in template
    return template.replace(said, calls)

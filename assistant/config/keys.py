"""Keys: where they come from, and keeping them out of output, storage and child processes."""

import os
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache

from assistant.config.settings import Settings
from assistant.errors import MissingSetup
from assistant.phrases import say

_SECRET_NAME = re.compile(r"(_KEY|_TOKEN|_SECRET|_PASSWORD)$")
_PASSWORD_IN_URL = re.compile(r"(://[^/\s:@]{1,200}:)[^/\s@]{1,200}@")
_SHORTEST_SECRET = 8  # Placeholders such as "ollama" are ordinary words.
_HARMLESS = ("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_*", "TZ", "TMPDIR", "TERM", "SYSTEMROOT", "USERPROFILE")

NETWORK_VARIABLES = ("*_PROXY", "*_proxy", "SSL_CERT_*", "*_CA_BUNDLE")

_from_commands: set[str] = set()


def find_key(variable: str, settings: Settings) -> str:
    """The key in the environment variable, else the output of its entry in `[key_commands]`, else ""."""
    if key := os.environ.get(variable, "").strip():
        return key
    command = settings.key_commands.get(variable)
    return _run_key_command(variable, command) if command else ""


def redact(text: str) -> str:
    """The text without any key that this process knows."""
    for secret in known_keys():
        text = text.replace(secret, "[key]")
    return _PASSWORD_IN_URL.sub(r"\1[password]@", text)


def child_environment(also: Iterable[str] = ()) -> dict[str, str]:
    """An allow-list of this process's variables for a child; `also` adds glob patterns."""
    patterns = (*_HARMLESS, *also)
    return {name: value for name, value in os.environ.items() if any(fnmatchcase(name, each) for each in patterns)}


def known_keys() -> list[str]:
    from_environment = [os.environ[name].strip() for name in os.environ if _SECRET_NAME.search(name)]
    return [secret for secret in (*from_environment, *_from_commands) if len(secret) >= _SHORTEST_SECRET]


@cache
def _run_key_command(variable: str, command: str) -> str:
    import subprocess

    try:
        done = subprocess.run(command, shell=True, capture_output=True, text=True, timeout=60, stdin=subprocess.DEVNULL)
    except subprocess.TimeoutExpired:
        raise MissingSetup(say("config.key_command_failed", variable=variable)) from None
    if done.returncode or not done.stdout.strip():
        raise MissingSetup(say("config.key_command_failed", variable=variable))
    key = done.stdout.strip().splitlines()[0]
    _from_commands.add(key)
    return key

"""Making any text safe to print."""

import re

from assistant.config.keys import redact

# A sequence that is split between two pieces of a stream still loses its ESC, which makes the rest inert.
_SEQUENCES = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)"
_UNSAFE = re.compile(_SEQUENCES + r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text without escape sequences, control characters or keys."""
    return redact(_UNSAFE.sub("", text))

"""Making any text safe to print."""

import re

from assistant.config.keys import known_keys, redact

# A sequence that is split between two pieces of a stream still loses its ESC, which makes the rest inert.
_SEQUENCES = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)"
_CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_UNSAFE = re.compile(f"{_SEQUENCES}|{_CONTROLS}")
_UNFINISHED_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]{0,40}|\][^\x07\x1b\n]{0,2000}\x1b?)?\Z")
_SUSPECT = re.compile(r"[^\t\n -~]")
# Unicode calls these printable, yet they leave no mark: joiners, fillers, the empty Braille cell, variation selectors.
_BLANK = re.compile(
    r"[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)
_LONGEST_LINE = 10_000


def printable(text: str) -> str:
    """The text without escape sequences, control characters or keys."""
    return redact(_UNSAFE.sub("", text))


def inert_json(encoded: str) -> str:
    """The same values without keys, and with escapes for the controls that JSON leaves bare, such as U+009B."""
    return re.sub(_CONTROLS, lambda match: f"\\u{ord(match[0]):04x}", redact(encoded))


def split_unsettled(text: str) -> tuple[str, str]:
    """A stream so far, and apart from it any end that the next piece may turn into a key or an escape sequence."""
    text = redact(text)
    begun = (
        size for key in known_keys() for size in range(1, min(len(key), len(text) + 1)) if text.endswith(key[:size])
    )
    sequence = _UNFINISHED_SEQUENCE.search(text)
    cut = sequence.start() if sequence else len(text) - max(begun, default=0)
    return text[:cut], text[cut:]


def split_lines(output: str) -> tuple[list[str], str]:
    """A command's finished lines as they would be left on a screen, and the unfinished rest."""
    *lines, rest = output.split("\n")
    return [printable(line.rstrip("\r").rpartition("\r")[2]) for line in lines], rest[-_LONGEST_LINE:]


def one_line(text: str, longest: int) -> str:
    """The start of the text, printable and with no line breaks."""
    line = " ".join(printable(text[: longest * 10]).split())
    return line if len(line) <= longest else f"{line[: longest - 1]}…"


def revealed(text: str) -> str:
    """The text with whatever cannot be seen spelt out, for when the user must know exactly what it holds."""
    spelt = _SUSPECT.sub(lambda match: match[0] if _can_be_seen(match[0]) else f"<U+{ord(match[0]):04X}>", text)
    # Keys stay masked. What merely looks like the password in an address may be code, and is shown.
    return "://".join(map(redact, spelt.split("://")))


def _can_be_seen(character: str) -> bool:
    return character == "\u3000" or (character.isprintable() and not _BLANK.match(character))

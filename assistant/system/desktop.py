"""Desktop notifications, through the system's own command."""

import html
import shutil
import subprocess
import sys

_LONGEST_TITLE = 200
_LONGEST_BODY = 600
_TIMEOUT_SECONDS = 3
_APPLESCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
_PROGRAM = ("osascript", "-e", _APPLESCRIPT) if sys.platform == "darwin" else ("notify-send", "--app-name=assistant")


def is_available() -> bool:
    return bool(shutil.which(_PROGRAM[0]))


def notify(title: str, body: str) -> bool:
    """Whether there was a desktop to tell. Both texts are shown as they are."""
    title, body = _printable(title[:_LONGEST_TITLE]), "\n".join(map(_printable, body[:_LONGEST_BODY].splitlines()))
    if sys.platform != "darwin":  # There the body is markup, in which notify-send first reads backslash escapes.
        body = html.escape(body, quote=False).replace("\\", "\\\\")
    try:
        subprocess.run(
            [*_PROGRAM, "--", title, body],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
            check=True,
        )
    except OSError, subprocess.SubprocessError:
        return False
    return True


def _printable(text: str) -> str:
    return "".join(each if each.isprintable() else " " for each in text)

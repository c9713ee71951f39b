"""The picture on the clipboard."""

import os
from io import BytesIO

from assistant.errors import BadArguments
from assistant.phrases import say
from assistant.system.requirements import missing_from_system


def copied_picture() -> bytes | list[str]:
    """A picture file's content, or the paths of the files that were copied."""
    from PIL import ImageGrab

    try:
        copied = ImageGrab.grabclipboard()
    except NotImplementedError:
        if not (os.environ.get("WAYLAND_DISPLAY") or os.environ.get("DISPLAY")):
            raise BadArguments(say("pictures.no_clipboard")) from None
        raise missing_from_system("wl-clipboard" if os.environ.get("WAYLAND_DISPLAY") else "xclip") from None
    except OSError:
        copied = None
    if not copied:
        raise BadArguments(say("pictures.clipboard_empty"))
    if isinstance(copied, list):
        return copied
    buffer = BytesIO()
    copied.save(buffer, "TIFF")  # It holds every colour mode, and is not slow to write.
    return buffer.getvalue()

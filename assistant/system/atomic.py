"""Writing a file so that it is never seen, or left, half written."""

import os
import shutil
from pathlib import Path

from assistant.core.messages import new_id


def write_atomically(path: Path, data: bytes) -> None:
    """Makes the folders that are missing, and keeps the permissions of a file that exists."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".assistant-{new_id()}.tmp")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)

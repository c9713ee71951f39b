"""What a folder holds, for comparing it with another or with itself."""

import os
from pathlib import Path


def state(folder=None):
    folder = folder or Path.cwd()

    def held(path):
        return os.fsencode(path.readlink()) if path.is_symlink() else path.read_bytes() if path.is_file() else None

    return {str(path.relative_to(folder)): (path.lstat().st_mode, held(path)) for path in folder.rglob("*")}

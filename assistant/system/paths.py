"""The user's paths: as people type them, which of them hold secrets, and writing to one safely."""

import os
import re
import shutil
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from assistant.config.paths import config_folder, data_folder
from assistant.core.messages import new_id

_QUOTES = ("''", '""', "``", "“”", "‘’")
SECRET_NAME = re.compile(
    r"""
    \.env(rc)? | \.env[._-](?!(example|sample|template|dist)$).* | .+\.env
    | \.(ssh|gnupg|aws|azure|kube|docker|password-store|secrets?)
    | [._]netrc | \.(npmrc|pypirc|pgpass|htpasswd|git-credentials|vault-token|s3cfg|my\.cnf) | \.\w+_history
    | id_(rsa|dsa|ecdsa|ed25519)(?!.*\.pub$).* | .+\.(pem|key|p12|pfx|ppk|jks|keystore|kdbx|tfstate|tfvars)
    | (.*[._-])?(secrets?|credentials?|passwords?|api[_-]?keys?)(\.(json|ya?ml|toml|ini|cfg|conf|txt|csv|xml))?
    | (client_secret|service[_-]account).*\.json | (token|auth|\.?mcp)\.json
    """,
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
"""Matches the bare name of a file or folder."""

_OWN_FILE = re.compile(r"config\.toml|[^.]*\.(db|sqlite3?)(-wal|-shm)?")


def find_path(typed: str, folder: Path) -> Path | None:
    """The existing path that the text stands for: as it is, else without quotes and escapes, else nearly so."""
    paths = [spelled_path(form, folder) for form in _forms(typed) if form]
    # Unlike `Path.exists`, this is simply false for a name that is too long.
    exact = (path for path in paths if os.path.lexists(path))
    return next(exact, None) or next(filter(None, map(_only_lookalike, paths)), None)


def spelled_path(text: str, folder: Path) -> Path:
    """The absolute path, whether or not it exists."""
    return folder / os.path.expanduser(text)  # noqa: PTH111 - `Path` raises for a name such as "~$draft.docx".


def real_path(path: Path) -> Path:
    """Where the path leads. Unlike `Path.resolve`, a loop of links does not raise."""
    return Path(os.path.realpath(path))


def short_path(path: Path, folder: Path) -> str:
    """The path as the user would write it."""
    for root, prefix in ((folder, ""), (real_path(folder), ""), (Path.home(), "~/")):
        if path.is_relative_to(root):
            return prefix + path.relative_to(root).as_posix()
    return str(path)


def _forms(typed: str) -> Iterator[str]:
    yield typed
    text = typed.strip()
    yield text
    text = text.removeprefix("@")
    if len(text) > 2 and text[0] + text[-1] in _QUOTES:
        text = text[1:-1].replace("'\\''", "'")
    yield text
    if text.startswith("file://"):
        with suppress(ValueError):
            yield re.sub(r"^/(?=[A-Za-z]:)", "", unquote(urlsplit(text).path))
    # A backslash before a letter or digit is a Windows separator, not an escape.
    yield re.sub(r"\\(\W)", r"\1", text)


def _only_lookalike(path: Path) -> Path | None:
    """macOS puts a narrow space in the names of screenshots, and nobody types that."""
    with suppress(OSError, ValueError):
        wanted = _folded(path.name)
        matches = [each for each in path.parent.iterdir() if _folded(each.name) == wanted]
        if len(matches) == 1:
            return matches[0]
    return None


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def is_secret(path: Path, folder: Path) -> bool:
    """What the working folder itself lies in counts for nothing: the user chose to work there."""
    own = {real_path(config_folder()), real_path(data_folder())}
    if path.parent in own and _OWN_FILE.fullmatch(path.name):
        return True
    home, entered = real_path(Path.home()), {folder, *folder.parents}
    return any(
        each in own or SECRET_NAME.fullmatch(each.name) or (each.parent == home and each.name.startswith("."))
        for each in (path, *path.parents)
        if each not in entered
    )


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

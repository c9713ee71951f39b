"""Telling files of secrets by their names and places."""

import re
from pathlib import Path

from assistant.config.paths import config_folder, data_folder
from assistant.system.typed_paths import real_path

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

"""What confined code may see and change. Every sandbox enforces this one table."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from msgspec import Struct

from assistant.config.paths import cache_folder, config_folder, data_folder, private
from assistant.errors import Refused
from assistant.phrases import say

Access = Literal["hidden", "read", "write"]

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix/store", "/var/cache/fontconfig")
_MAC_SYSTEM = ("/System", "/Library", "/private/var/db", "/private/var/select", "/Applications/Xcode.app")
_SYSTEM_KEYS = (
    *("/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/environment", "/etc/ssh"),
    *("/etc/ssl/private", "/Library/Keychains", "/System/Volumes/Data"),
)


class Rules(Struct, frozen=True):
    folder: Path
    scratch: Path
    """Thrown away afterwards. Code may write only to its `tmp`, as the rest is trusted when the run has ended."""
    paths: dict[Path, Access]
    """Shallowest first. The deepest entry above a path decides, and with none it is hidden."""
    network: bool = False

    @property
    def home(self) -> Path | None:
        """The home folder, where it lies within the working folder."""
        home = Path.home().resolve()
        return home if home.is_relative_to(self.folder) else None

    def access(self, path: Path) -> Access:
        return next((self.paths[each] for each in (path, *path.parents) if each in self.paths), "hidden")


def personal_paths(folder: Path) -> set[Path]:
    """The assistant's own folders and the home folder's dotfiles, hidden even inside the working folder."""
    own = {private(each).resolve() for each in (config_folder(), data_folder(), cache_folder())}
    loaded = [each / name for each in own for name in ("tools", "undo", "environments")]
    if folder in own or folder == folder.parent or any(map(folder.is_relative_to, loaded)):
        raise Refused(say("code.bad_folder", folder=folder))
    home = Path.home().resolve()
    dotfiles = [*home.glob(".*"), *([home / "Library"] if sys.platform == "darwin" else [])]
    return own | {*dotfiles, *(each.resolve() for each in dotfiles if each.is_symlink() and each.exists())} - {folder}


def rules_for(
    folder: Path,
    scratch: Path,
    *,
    hidden: Iterable[Path] = (),
    read_only: Iterable[Path] = (),
    repositories: Iterable[Path] = (),
    network: bool = False,
) -> Rules:
    system = [Path(each) for each in (*_SYSTEM, *(_MAC_SYSTEM if sys.platform == "darwin" else ()))]
    resolver = [Path("/etc/resolv.conf").resolve()] if network else []
    own_python = [prefix] if folder in (prefix := Path(sys.prefix).resolve()).parents else []
    # Code could have aimed a link of that name anywhere.
    repositories = [each for each in (folder / ".git", *repositories) if os.path.realpath(each) == str(each)]
    home = Path.home().resolve()
    wanted: dict[Path, Access] = {
        **dict.fromkeys((*system, *(each.resolve() for each in system), *resolver), "read"),
        **dict.fromkeys((Path(each).resolve() for each in _SYSTEM_KEYS), "hidden"),
        **dict.fromkeys([] if home.is_relative_to(folder) else [home], "hidden"),
        folder: "read" if ".git" in folder.parts else "write",
        **dict.fromkeys((each for each in hidden if not each.is_symlink()), "hidden"),
        **dict.fromkeys((*read_only, *repositories, *own_python), "read"),
        scratch: "read",
        scratch / "tmp": "write",
    }
    rules = Rules(folder, scratch, {}, network)
    for path in sorted(wanted, key=lambda path: len(path.parts)):
        if wanted[path] != rules.access(path) and path.exists():
            rules.paths[path] = wanted[path]
    return rules

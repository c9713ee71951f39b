"""What confined code may see and change. It may commit, but not leave anything that Git would later run."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Literal

from assistant.config.paths import cache_folder, config_folder, data_folder, private
from assistant.errors import Refused
from assistant.phrases import say
from assistant.system.paths import SECRET_NAME
from assistant.system.undo.entries import Child, as_path, walk

Access = Literal["hidden", "read", "write"]
Standing = Literal[Access, "secret", "git"]
"""A secret is hidden, but code may make a new file of that name. What Git would run may be deleted, but not written."""

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix/store", "/var/cache/fontconfig")
_MAC_SYSTEM = ("/System", "/Library", "/private/var/db", "/private/var/select", "/Applications/Xcode.app")
_SYSTEM_KEYS = (
    *("/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/environment", "/etc/ssh"),
    *("/etc/ssl/private", "/Library/Keychains", "/System/Volumes/Data"),
)
_WITHOUT_SECRETS = ("site-packages", "node_modules", ".git")  # A `cacert.pem` or a branch `secrets` is nobody's secret.

GIT_GUARDED = ("hooks", "config", "config.worktree", "commondir", "modules", "worktrees")
"""In a repository, these hold commands or say where to look for them."""

GIT_BY_SIZE_AND_TIME = "[core]\ncheckStat = minimal\ntrustCtime = false\n"
"""Settings under which Git takes the mask of a hidden file for the file, and does not try to read it."""

_HARMLESS_TO_GIT = re.compile(
    r"core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|symlinks|autocrlf|eol)"
    r"|user\.(name|email)|branch\..+\.(remote|merge|rebase)|remote\..+\.(url|fetch)"
    r"|init\.defaultbranch|pull\.(rebase|ff)|extensions\.(objectformat|refstorage)"
)
# A commit that should be signed is to fail for want of the key, not to be made unsigned.
_PASSED_TO_GIT = ("user.name", "user.email", "init.defaultbranch", "core.autocrlf", "commit.gpgsign")


class Rules:
    def __init__(
        self,
        folder: Path,
        scratch: Path,
        *,
        read_only: Iterable[Path] = (),
        named: Callable[[Path], bool] = lambda path: False,
        network: bool = False,
    ) -> None:
        """`named` tells the files of secrets that the user has named, which code may then use."""
        self.folder, self.scratch, self.network, self._named = folder, scratch, network, named
        self.temporary = scratch / "tmp"
        """Code may write only to this part of the scratch folder."""
        home = Path.home().resolve()
        self.home = home if home.is_relative_to(folder) else None
        """The home folder, where it lies within the working folder."""
        system = [Path(each) for each in (*_SYSTEM, *(_MAC_SYSTEM if sys.platform == "darwin" else ()))]
        resolver = [Path("/etc/resolv.conf").resolve()] if network else []
        own_python = [prefix] if folder in (prefix := Path(sys.prefix).resolve()).parents else []
        wanted: dict[Path, Access] = {
            **dict.fromkeys((*system, *(each.resolve() for each in system), *resolver), "read"),
            **dict.fromkeys((Path(each).resolve() for each in _SYSTEM_KEYS), "hidden"),
            **dict.fromkeys([] if self.home else [home], "hidden"),
            **dict.fromkeys((each for each in personal_paths(folder) if not each.is_symlink()), "hidden"),
            **dict.fromkeys((*read_only, *own_python), "read"),
            folder: "read" if ".git" in folder.parts else "write",
            scratch: "read",
            self.temporary: "write",
        }
        self.paths: dict[Path, Access] = {}
        """Shallowest first. The deepest entry above a path decides, and with none it is hidden."""
        self._by_parts: dict[tuple[str, ...], Access] = {}  # Every change is looked up, and paths are slow to make.
        for path in sorted(wanted, key=lambda path: len(path.parts)):
            if wanted[path] != self.access(path) and (path.exists() or folder in path.parents):
                self.paths[path] = self._by_parts[path.parts] = wanted[path]

    def access(self, path: Path) -> Access:
        parts = path.parts
        return next(filter(None, (self._by_parts.get(parts[:end]) for end in range(len(parts), 0, -1))), "hidden")

    def is_users(self, path: Path) -> bool:
        return _within(path, self.folder) and not _within(path, self.scratch)

    def standing(self, path: Path) -> Standing:
        """The path's access, with what its name says of it. It need not exist."""
        if (access := self.access(path)) != "write" or not self.is_users(path):
            return access
        if self.home and _within(path.parent, self.home) and path.parts[len(self.home.parts)].startswith("."):
            return "hidden"  # The next login might run it.
        return "secret" if self.secret_holding(path) else "git" if git_would_run(path) else "write"

    def secret_holding(self, path: Path) -> Path | None:
        """The file or folder of secrets that the path is, or lies in."""
        parts = path.parts
        for at in range(len(self.folder.parts), len(parts)):
            if parts[at] in _WITHOUT_SECRETS:
                break
            if SECRET_NAME.fullmatch(parts[at]) and not self._named(secret := Path(*parts[: at + 1])):
                return secret
        return None

    @cached_property
    def secrets(self) -> list[Path]:
        """Those that are in the working folder now."""
        found = (each for each in self.contents(_WITHOUT_SECRETS) if SECRET_NAME.fullmatch(os.fsdecode(each.name)))
        paths = (as_path(each.path) for each in found if not each.is_symlink())
        return [path for path in paths if self.access(path) != "hidden" and self.secret_holding(path) == path]

    @property
    def hidden(self) -> list[Path]:
        """What exists and must be kept out of sight, though the folder around it is not."""
        return [path for path, access in self.paths.items() if access == "hidden" and path.exists()] + self.secrets

    def contents(self, but: Iterable[str] = ()) -> Iterator[Child]:
        """The working folder's, shallowest first, without what is in hidden folders or in folders of those names."""
        closed = {os.fsencode(path) for path, access in self.paths.items() if access != "write"}
        names = set(map(os.fsencode, but))
        return walk(os.fsencode(self.folder), lambda child: child.name not in names and child.path not in closed)


def personal_paths(folder: Path) -> set[Path]:
    """The assistant's own folders and the home folder's dotfiles, hidden even inside the working folder."""
    own = {private(each).resolve() for each in (config_folder(), data_folder(), cache_folder())}
    loaded = [each / name for each in own for name in ("tools", "undo", "environments")]
    if folder in own or folder == folder.parent or any(map(folder.is_relative_to, loaded)):
        raise Refused(say("system.bad_folder", folder=folder))
    home = Path.home().resolve()
    dotfiles = [*home.glob(".*"), *([home / "Library"] if sys.platform == "darwin" else [])]
    return own | {*dotfiles, *(each.resolve() for each in dotfiles if each.is_symlink() and each.exists())} - {folder}


def _within(path: Path, folder: Path) -> bool:
    return path.parts[: len(folder.parts)] == folder.parts


def git_would_run(path: Path) -> bool:
    """Git takes any folder with a `HEAD` for a repository, and follows a `.git` that is a file or a link."""
    parts = [part.lower() for part in path.parts]
    if parts[-1] == ".git" or (path.name == "HEAD" and ".git" not in parts):
        return True
    return not path.name.endswith(".sample") and any(
        part in GIT_GUARDED and (parts[at - 1] == ".git" or Path(*path.parts[:at], "HEAD").is_file())
        for at, part in enumerate(parts)
    )


def is_harmless_to_git(old: bytes, new: bytes, folder: Path) -> bool:
    """Whether a repository's new settings add nothing that could run a command or send a push elsewhere."""
    before, after = (_settings(folder, "--file", "-", given=text) for text in (old, new))
    if after is None:
        return False
    addresses = {key for key, _ in before or () if key.endswith(".url")}
    return all(_HARMLESS_TO_GIT.fullmatch(key) and key not in addresses for key, _ in set(after) - set(before or ()))


def git_settings(folder: Path) -> tuple[str, list[Path]]:
    """What stands in for the user's `.gitconfig`, which may hold keys, and the paths that must then be read-only."""
    settings = dict(_settings(folder) or ())
    passed = {key: settings[key] for key in _PASSED_TO_GIT if key in settings}
    usual = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git/ignore")
    ignored = (folder / Path(settings.get("core.excludesfile", usual)).expanduser()).resolve()
    read_only = [ignored] if "ignore" in ignored.name and ignored.is_file() else []
    if read_only:
        passed["core.excludesfile"] = str(ignored)
    hooks = folder / settings.get("core.hookspath", ".git/hooks")
    real = (Path(os.path.realpath(each)) for each in (hooks, *hooks.glob("*")))
    read_only += [
        each for each in real if folder in each.parents and not git_would_run(each) and each.suffix != ".sample"
    ]
    lines = (
        "[{}] {} = {}\n".format(*key.split("."), json.dumps(text, ensure_ascii=False)) for key, text in passed.items()
    )
    return "".join(lines), read_only


def installed(program: str, folder: Path) -> str | None:
    """Never one from the working folder, where code could have left its own."""
    places = [each for each in os.get_exec_path() if not Path(each).resolve().is_relative_to(folder)]
    return shutil.which(program, path=os.pathsep.join(places))


def _settings(folder: Path, *options: str, given: bytes = b"") -> list[tuple[str, str]] | None:
    """As Git itself reads them. None if it cannot."""
    if not (git := installed("git", folder)):
        return None
    done = subprocess.run([git, "config", *options, "--list", "-z"], input=given, cwd=folder, capture_output=True)
    pairs = (each.partition("\n") for each in done.stdout.decode(errors="replace").split("\0") if each)
    return None if done.returncode else [(key, value) for key, _, value in pairs]

"""Code may commit, but may not leave anything that Git would later run outside the sandbox."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

GUARDED = ("hooks", "config", "config.worktree", "commondir", "modules", "worktrees")
"""In a repository, these hold commands or say where to look for them."""

BY_SIZE_AND_TIME = "[core]\ncheckStat = minimal\ntrustCtime = false\n"
"""Settings under which Git takes the mask of a hidden file for the file, and does not try to read it."""

_HARMLESS = re.compile(
    r"core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|symlinks|autocrlf|eol)"
    r"|user\.(name|email)|branch\..+\.(remote|merge|rebase)|remote\..+\.(url|fetch)"
    r"|init\.defaultbranch|pull\.(rebase|ff)|extensions\.(objectformat|refstorage)"
)
# A commit that should be signed is to fail for want of the key, not to be made unsigned.
_PASSED_ON = ("user.name", "user.email", "init.defaultbranch", "core.autocrlf", "commit.gpgsign")


def is_guarded(path: Path) -> bool:
    """Git takes any folder with a `HEAD` for a repository, and follows a `.git` that is a file or a link."""
    parts = [part.lower() for part in path.parts]
    if parts[-1] == ".git" or (path.name == "HEAD" and ".git" not in parts):
        return True
    return not path.name.endswith(".sample") and any(
        part in GUARDED and (parts[at - 1] == ".git" or Path(*path.parts[:at], "HEAD").is_file())
        for at, part in enumerate(parts)
    )


def is_harmless_change(old: bytes, new: bytes, folder: Path) -> bool:
    """Whether a repository's new settings add nothing that could run a command or send a push elsewhere."""
    before, after = (_settings(folder, "--file", "-", given=text) for text in (old, new))
    if after is None:
        return False
    addresses = {key for key, _ in before or () if key.endswith(".url")}
    return all(_HARMLESS.fullmatch(key) and key not in addresses for key, _ in set(after) - set(before or ()))


def own_settings(folder: Path) -> tuple[str, list[Path]]:
    """What stands in for the user's `.gitconfig`, which may hold keys, and the paths that must then be read-only."""
    settings = dict(_settings(folder) or ())
    passed = {key: settings[key] for key in _PASSED_ON if key in settings}
    usual = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git/ignore")
    ignored = (folder / Path(settings.get("core.excludesfile", usual)).expanduser()).resolve()
    read_only = [ignored] if "ignore" in ignored.name and ignored.is_file() else []
    if read_only:
        passed["core.excludesfile"] = str(ignored)
    hooks = folder / settings.get("core.hookspath", ".git/hooks")
    real = (Path(os.path.realpath(each)) for each in (hooks, *hooks.glob("*")))
    read_only += [each for each in real if folder in each.parents and not is_guarded(each) and each.suffix != ".sample"]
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

"""Linux with bubblewrap: new namespaces, in which only what the rules allow is mounted."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from assistant.phrases import say
from assistant.system.sandbox import seccomp
from assistant.system.sandbox.launch import Launch
from assistant.system.sandbox.rules import Rules
from assistant.system.sandbox.staging import Stage, written_files
from assistant.system.undo.survey import Survey

_ISOLATION = ("--unshare-all", "--die-with-parent", "--cap-drop", "ALL")
_TMP = Path("/tmp")
_MASKS = ("--tmpfs", "/dev/null")

Mounts = dict[Path, tuple[str, ...]]
"""For each place, the option that mounts it and its source."""


class Bubblewrap:
    name = "bubblewrap"

    def __init__(self, program: str) -> None:
        self._program = program

    def limits(self, folder: Path) -> tuple[str, ...]:
        return (say("code.home_limits"),) if folder == Path.home().resolve() else ()

    @contextmanager
    def launch(self, rules: Rules, survey: Survey) -> Iterator[Launch]:
        own_tmp = rules.scratch / "root-tmp"
        own_tmp.mkdir()
        mounts = _base_mounts(rules, own_tmp) | _rule_mounts(rules)
        stage = None
        if home := rules.home:
            stage = Stage(home, rules)
            mounts = _with_staged_home(mounts, home, stage.path)
        (rules.scratch / "filter").write_bytes(seccomp.assemble(seccomp.common_rules(internet=True)))
        with (rules.scratch / "filter").open("rb") as calls:
            prefix = [self._program, *_ISOLATION, *(["--share-net"] if rules.network else []), *_options(mounts)]
            prefix += ["--seccomp", str(calls.fileno()), "--chdir", str(rules.folder), "--"]
            launch = Launch(prefix, rules.folder, (calls.fileno(),))
            yield launch
        launch.dropped += [_TMP / file.relative_to(own_tmp) for file in written_files(own_tmp)]
        if stage:
            launch.dropped += stage.bring_in()


def _base_mounts(rules: Rules, own_tmp: Path) -> Mounts:
    mounts: Mounts = {
        Path("/proc"): ("--proc",),
        Path("/dev"): ("--dev",),
        Path("/dev/shm"): ("--bind", str(rules.scratch / "tmp")),
        _TMP: ("--bind", str(own_tmp)),
    }
    if _TMP in rules.folder.parent.parents:  # A write beside the folder must fail, not vanish.
        mounts[Path(*rules.folder.parts[:3])] = ("--tmpfs",)
    return mounts


def _rule_mounts(rules: Rules) -> Mounts:
    mounts: Mounts = {}
    for path, access in rules.paths.items():
        if access != "hidden":
            mounts[path] = ("--bind" if access == "write" else "--ro-bind", str(path))
        elif path.is_dir():
            mounts[path] = ("--tmpfs",)
            # Mount points cannot be renamed, so the folder cannot be carried off to where the next run would see it.
            for parent in path.parents:
                if rules.folder in parent.parents and rules.access(parent) == "write":
                    mounts[parent] = ("--bind", str(parent))
        else:
            mounts[path] = ("--ro-bind", "/dev/null")
    return mounts


def _with_staged_home(mounts: Mounts, home: Path, stage: Path) -> Mounts:
    """Masks would leave code free to add a dotfile that the next login runs. In a stand-in there are none at all."""
    visible: Mounts = {
        path: ("--symlink", str(path.readlink())) if path.is_symlink() else ("--bind", str(path))
        for path in home.glob("[!.]*")
    }
    others = {
        path: how for path, how in mounts.items() if path.parent != home or how[-1] not in _MASKS or path in visible
    }
    return visible | others | {home: ("--bind", str(stage))}


def _options(mounts: Mounts) -> list[str]:
    order = sorted(mounts, key=lambda path: len(path.parts))
    sealed = ["/", *(str(path) for path in order if mounts[path][0] in ("--tmpfs", "--dev", "--proc"))]
    return [
        *(word for path in order for word in (*mounts[path], str(path))),
        *(word for path in sealed for word in ("--remount-ro", path)),
    ]

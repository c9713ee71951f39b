"""Records that 0.1.0 wrote, with only the working folder's path replaced, for these three actions:

echo more >> a.txt; rm link; mv d e; chmod 700 c.txt; mv film e/film # hunter2
write_file new/c.txt
mv proj renamed
"""

import shutil
from pathlib import Path

from msgspec import msgpack

from assistant.system.undo.restoring import undo_last
from tests.fakes.trees import state

AFTERWARDS = {
    "a.txt": "one\nmore\n",
    "c.txt": "three\n",
    "e/b.txt": "two\n",
    "e/film": "too large to have been copied",
    "new/c.txt": "hello",
    "renamed/.env": "KEY=1\n",
    "renamed/.git/HEAD": "head\n",
    "renamed/main.py": "pass\n",
}


def here(value):
    if isinstance(value, dict):
        return {key: here(each) for key, each in value.items()}
    if isinstance(value, list):
        return [here(each) for each in value]
    return value.replace(b"/FOLDER", bytes(Path.cwd())) if isinstance(value, bytes) else value


def test_they_undo_without_losing_a_repository_and_can_be_redone(home):
    shutil.copytree(Path(__file__).with_name("recorded_by_0.1.0"), home / "undo/actions")
    (home / "undo/copies").mkdir()
    for record in home.glob("undo/actions/*/record"):
        record.write_bytes(msgpack.encode(here(msgpack.decode(record.read_bytes()))))
    for name, text in AFTERWARDS.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    Path("c.txt").chmod(0o700)
    afterwards = {name: held for name, (_, held) in state().items()}

    reports = [undo_last(Path.cwd()).report for _ in range(3)]

    assert reports[0] == "Undid run_shell.\nMoved: renamed → proj"
    assert {name: held.decode() for name, (_, held) in state().items() if held} == {
        "a.txt": "one\n",
        "c.txt": "three\n",
        "link": "a.txt",
        "d/b.txt": "two\n",
        "film": AFTERWARDS["e/film"],
        "proj/.env": "KEY=1\n",
        "proj/.git/HEAD": "head\n",
        "proj/main.py": "pass\n",
    }
    assert Path("c.txt").stat().st_mode & 0o777 == 0o644
    assert not (home / "undo/copies").exists()
    assert not any(b"hunter2" in file.read_bytes() for file in home.glob("undo/**/*") if file.is_file())
    for _ in range(3):
        undo_last(Path.cwd(), redo=True)
    assert {name: held for name, (_, held) in state().items()} == afterwards

import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from assistant.errors import Refused
from assistant.system.undo import copies, survey
from assistant.system.undo.recording import recording
from assistant.system.undo.restoring import undo_last
from assistant.system.undo.watching import folder_warnings, recording_folder


@pytest.fixture
def action(make_turn):
    @contextmanager
    def record(folder=None):
        turn = make_turn()
        found = survey.survey(folder or Path.cwd())
        with recording_folder(turn, "a test", found):
            yield " ".join(folder_warnings(turn, found))

    return record


def undo(**options):
    return undo_last(Path.cwd(), **options).report


def state(folder):
    def held(path):
        return path.readlink() if path.is_symlink() else None if path.is_dir() else path.read_bytes()

    return {path: (path.lstat().st_mode, held(path)) for path in folder.rglob("*")}


def put(folder, names, what):
    """Whatever is in the way makes room."""
    path = folder
    for name in names:
        if path.is_symlink() or path.is_file():
            path.unlink()
        path.mkdir(exist_ok=True)
        path /= name
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
    if what == "folder":
        path.mkdir(0o750)
    elif what == "link":
        path.symlink_to(folder / "b")
    elif what != "nothing":
        path.write_text(what)
        path.chmod(0o755 if what == "program" else 0o644)


names = st.lists(st.sampled_from(["a", "b", os.fsdecode(b"\xff \n")]), min_size=1, max_size=3)
steps = st.lists(
    st.tuples(names, st.sampled_from(["folder", "link", "nothing", "", "one", "two", "program"])), max_size=5
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(st.lists(steps, min_size=2, max_size=3))
def test_undo_steps_back_through_any_changes(action, rounds):
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as name:
        folder, states = Path(name), []
        for changes in rounds:
            before = state(folder)
            with action(folder):
                for names, what in changes:
                    put(folder, names, what)
            states += [before] * (state(folder) != before)
        for expected in reversed(states):
            undo()
            assert state(folder) == expected
        assert undo() == "There is nothing to undo."


def test_later_edits_stop_it_until_the_user_chooses(action):
    Path("a").write_text("old")
    with action():
        Path("a").write_text("new")
        Path("b").write_text("new")
    stamp = Path("b").stat().st_mtime_ns
    Path("b").write_text("own")
    os.utime("b", ns=(stamp, stamp))
    with pytest.raises(Refused, match="changed since: b"):
        undo()
    assert Path("a").read_text() == "new"
    assert "later edits: b" in undo(keep_edits=True)
    assert (Path("a").read_text(), Path("b").read_text()) == ("old", "own")


def test_a_new_folder_stays_when_it_holds_later_files(action):
    with action():
        put(Path.cwd(), ["new", "made"], "one")
    Path("new/mine").touch()
    undo()
    assert [each.name for each in Path("new").iterdir()] == ["mine"]


def test_never_writes_through_a_link_put_in_a_folders_place(action, tmp_path):
    put(Path.cwd(), ["sub", "file"], "one")
    with action():
        Path("sub/file").unlink()
    Path("sub").rmdir()
    Path("sub").symlink_to(tmp_path)
    with pytest.raises(Refused):
        undo()
    assert not (tmp_path / "file").exists()


def test_a_file_too_large_to_copy_is_still_moved_back(action, monkeypatch):
    monkeypatch.setattr(copies, "MOST_COPIED_BYTES", 4)
    Path("film").write_text("long film")
    before = state(Path.cwd())
    with action() as warning:
        Path("videos").mkdir()
        Path("film").rename("videos/film")
    assert "film" in warning
    undo()
    assert state(Path.cwd()) == before


def test_keeps_what_was_made_from_a_file_that_it_cannot_restore(action, monkeypatch):
    monkeypatch.setattr(copies, "MOST_COPIED_BYTES", 4)
    Path("film").write_text("long film")
    with action():
        Path("film.zip").write_text("packed")
        Path("film").unlink()
    assert "no copy: film" in undo()
    assert Path("film.zip").exists()


def test_past_the_limit_it_names_the_folders_and_deletes_nothing_that_came_from_them(action, monkeypatch):
    monkeypatch.setattr(survey, "MOST_ENTRIES", 2)
    for name in "abc":
        put(Path.cwd(), ["big", name], "one")
        os.utime(f"big/{name}", (1, 1))
    with action() as warning:
        Path("big/a").rename("a")
        Path("made").write_text("new")
    assert "big" in warning
    undo()
    assert {each.name for each in Path().iterdir()} == {"big", "a"}


def test_a_second_run_reads_only_what_changed(action, monkeypatch):
    for name in "abc":
        Path(name).write_text(name)
    with action():
        Path("a").write_text("new")
    read = []
    monkeypatch.setattr(copies, "content_of", lambda path, entry: read.append(path))
    with action():
        assert read == [os.fsencode(Path.cwd() / "a")]


def test_the_command_takes_back_a_write_and_its_folders(make_turn, assistant):
    path = Path.cwd() / "new/deep/file"
    with recording(make_turn(), "write_file", [path]):
        put(Path.cwd(), ["new", "deep", "file"], "one")
    path.write_text("own")
    assert assistant("undo").returncode == 1
    path.write_text("one")
    assert assistant("undo").stdout == "Undid write_file.\nRemoved: new, new/deep, new/deep/file\n"
    assert not Path("new").exists()

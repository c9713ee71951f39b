import errno
import os
import shutil
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from assistant.errors import Failure, Refused
from assistant.features.undo.places import holding
from assistant.store.erasure import Forgotten
from assistant.system.undo import journal
from assistant.system.undo import recording as limits
from assistant.system.undo.recording import Recording, Survey, recording
from assistant.system.undo.restoring import undo_last
from tests.fakes.trees import state

LARGE = bytes(2**20)


def undo(**options):
    return undo_last(Path.cwd(), **options).report


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


@pytest.fixture
def action(make_turn):
    """An action that announces nothing."""

    @contextmanager
    def record(**turn):
        with Recording(make_turn(**turn), "a test") as recorded:
            recorded.before_anything(Survey(Path.cwd()))
            yield

    return record


class Silent:
    """Stands in for a recording where changes are not announced."""

    def __getattr__(self, name):
        return lambda *paths: None


def perform(steps, mark, announce):
    """Each step that the folder allows. No two files ever get the same contents."""
    for number, (verb, names, other) in enumerate(steps):
        path, target = Path.cwd().joinpath(*names), Path.cwd().joinpath(*other)
        if any(each.is_symlink() for each in (*path.parents, *target.parents)):
            continue
        with suppress(FileExistsError, FileNotFoundError, NotADirectoryError, IsADirectoryError):
            if verb == "remove":
                inside = sorted(path.rglob("*"), reverse=True) if path.is_dir() and not path.is_symlink() else []
                for each in (*inside, path):
                    announce.before_removing(bytes(each))
                    each.rmdir() if each.is_dir() and not each.is_symlink() else each.unlink()
                continue
            for folder in reversed((target if verb == "move" else path).parents):
                if not os.path.lexists(folder):
                    announce.before_touching(bytes(folder))
                    folder.mkdir()
            if verb == "move" and path not in target.parents and not (target.is_dir() and any(target.iterdir())):
                announce.before_moving(bytes(path), bytes(target))
                path.rename(target)
            elif verb in ("folder", "link"):
                announce.before_touching(bytes(path))
                path.mkdir(0o750) if verb == "folder" else path.symlink_to(f"{mark}{number}")
            elif verb == "mode" and not path.is_symlink():
                announce.before_touching(bytes(path))
                path.chmod(0o700)
            elif verb in ("small", "large") and not path.is_symlink():
                announce.before_writing(bytes(path))
                path.write_bytes(f"{mark}{number}".encode() + LARGE * (verb == "large"))


def killed(work, after):
    """Do the work in a child that dies, with no cleaning up, at its nth use of the file system."""
    if child := os.fork():
        assert os.waitpid(child, 0)[1] == 0
        return
    uses = iter(range(after))
    sys.addaudithook(lambda event, _: event.startswith(("open", "os.")) and next(uses, None) is None and os._exit(0))
    try:
        work()
    except BaseException:
        os._exit(1)
    os._exit(0)


def contents(*folders):
    return {held for folder in folders for _, held in state(folder).values() if held}


names = st.lists(st.sampled_from(["a", "b", ".git", ".env", os.fsdecode(b"\xff \n")]), min_size=1, max_size=2)
verbs = st.sampled_from(["small", "small", "large", "folder", "link", "mode", "remove", "move", "move"])
steps = st.lists(st.tuples(verbs, names, names), min_size=2, max_size=8)
seeded = settings(suppress_health_check=list(HealthCheck), max_examples=40)


@pytest.fixture
def afresh(make_turn, monkeypatch):
    """Gives a function that records steps, in an empty folder with an empty journal, perhaps on another disk."""
    start, rename, link = Path.cwd(), os.rename, os.link

    def on_one_disk(function):
        def checked(source, target):
            if os.fsdecode(source).startswith(str(start)) != os.fsdecode(target).startswith(str(start)):
                raise OSError(errno.EXDEV, "Invalid cross-device link")
            function(source, target)

        return checked

    def begin(announced, another_disk):
        shutil.rmtree(journal.journal_folder(), ignore_errors=True)
        os.chdir(tempfile.mkdtemp(dir=start))
        monkeypatch.setattr(os, "rename", on_one_disk(rename) if another_disk else rename)
        monkeypatch.setattr(os, "link", on_one_disk(link) if another_disk else link)
        turn = make_turn()

        def record(changes, mark):
            with Recording(turn, "a test") as recorded:
                if not announced:
                    recorded.before_anything(Survey(Path.cwd()))
                perform(changes, mark, recorded if announced else Silent())

        return record

    return begin


@seeded
@given(st.booleans(), st.booleans(), steps, st.lists(st.tuples(steps, st.integers(0, 90)), min_size=1, max_size=3))
def test_undo_and_redo_step_through_any_changes_even_when_killed(afresh, announced, another_disk, tree, rounds):
    record = afresh(announced, another_disk)
    perform(tree, "tree", Silent())
    history = []
    for number, (changes, kill) in enumerate(rounds):
        before, count = state(), len(journal.actions())
        record(changes, f"action {number} ")
        if state() != before:
            history.append((before, state(), kill))
        elif len(journal.actions()) > count:  # It swapped things that look alike.
            journal.actions()[0].delete()
    for before, after, kill in reversed(history):
        killed(undo, kill)
        if state() != before:
            undo()
        assert state() == before
        undo(redo=True)
        assert state() == after
        undo()


@seeded
@given(
    st.booleans(),
    st.booleans(),
    steps,
    st.lists(
        st.tuples(st.sampled_from(["act", "act", "edit", "undo", "undo", "redo"]), steps, st.integers(0, 200)),
        min_size=4,
        max_size=8,
    ),
)
def test_whatever_existed_is_in_the_folder_or_held_for_undo_or_redo(afresh, announced, another_disk, tree, events):
    record = afresh(announced, another_disk)
    perform(tree, "tree", Silent())
    owed = contents(Path.cwd())
    for number, (event, changes, kill) in enumerate(events):
        if event == "act":
            killed(lambda: record(changes, f"action {number} "), kill)  # noqa: B023
        elif event == "edit":
            before = contents(Path.cwd())
            perform(changes, f"user {number} ", Silent())
            owed -= before - contents(Path.cwd())  # The user's own deletions.
        else:
            killed(lambda: undo(keep_edits=True, redo=event == "redo"), kill)  # noqa: B023
        owed |= {each for path, (_, each) in state().items() if each and ".undo-" not in path}
    while "nothing" not in undo(keep_edits=True):
        pass
    assert owed <= contents(Path.cwd(), *journal.journal_folder().glob("actions/*/held"))


def test_later_edits_stop_it_until_the_user_chooses(action):
    write("a", "old")
    with action():
        write("a", "new"), write("b", "new")
    stamp = Path("b").stat().st_mtime_ns
    write("b", "own")
    os.utime("b", ns=(stamp, stamp))
    with pytest.raises(Refused, match="changed since: b"):
        undo()
    assert Path("a").read_text() == "new"
    assert "later edits: b" in undo(keep_edits=True)
    assert (Path("a").read_text(), Path("b").read_text()) == ("old", "own")


def test_the_old_version_of_an_edited_file_can_still_be_had(action):
    write("a", "old")
    with action():
        write("a", "new")
    write("a", "own")
    assert Path(undo(keep_edits=True).rpartition("kept at: ")[2]).expanduser().read_text() == "old"


def test_what_undo_removed_comes_back_even_after_other_actions(action):
    with action():
        write("saved meanwhile", "mine")
    undo()
    with action():
        write("other", "x")
    assert undo(redo=True) == "Redid a test.\nMade: saved meanwhile"
    assert Path("saved meanwhile").read_text() == "mine"
    assert undo(redo=True) == "There is nothing to redo."


def test_a_new_folder_stays_when_it_holds_later_files(action):
    with action():
        write("new/made", "one")
    Path("new/mine").touch()
    assert undo() == "Undid a test.\nRemoved: new/made"
    assert sorted(state()) == ["new", "new/mine"]


def test_never_writes_through_a_link_put_in_a_folders_place(action, tmp_path):
    write("sub/file", "one")
    with action():
        Path("sub/file").unlink()
    Path("sub").rmdir()
    Path("sub").symlink_to(tmp_path)
    with pytest.raises(Refused):
        undo()
    assert not (tmp_path / "file").exists()


@pytest.mark.parametrize("change", [os.unlink, lambda path: Path(path).rename("moved")])
def test_a_file_too_large_to_copy_comes_back_from_a_move_or_deletion(action, monkeypatch, change):
    monkeypatch.setattr(limits, "MOST_COPIED_BYTES", 4)
    write("film", "long film")
    before = state()
    with action():
        change("film")
    undo()
    assert state() == before


def test_folders_past_the_limit_are_named_and_still_moved_back(action, monkeypatch):
    monkeypatch.setattr(limits, "MOST_ENTRIES", 0)
    write("big/a", "one")
    before = state()
    assert "big" in Survey(Path.cwd()).warnings(Path.cwd())[0]
    with action():
        Path("big").rename("moved")
    undo()
    assert state() == before


def test_a_private_action_is_not_passed_over(action, home):
    with action():
        write("earlier", "x")
    with action(private=True):
        write("secret plan", "x")
    assert not any(b"secret plan" in file.read_bytes() for file in home.rglob("*") if file.is_file())
    with pytest.raises(Refused, match="private"):
        undo()
    assert undo() == "Undid a test.\nRemoved: earlier"


def test_a_write_does_not_begin_when_the_journal_cannot_be_written(make_turn, home):
    (home / "undo").touch()
    with pytest.raises(Failure, match="could not keep a copy"), recording(make_turn(), "write_file", [Path("a")]):
        write("a", "new")
    assert state() == {}


def test_actions_are_dropped_only_when_both_old_and_far_back(action):
    for number in range(23):
        with action():
            write("a", str(number))
    for each in (*journal.actions()[:20], journal.actions()[-1]):
        os.utime(each.folder, (1, 1))
    journal.tidy()
    assert len(journal.actions()) == 22


@pytest.mark.parametrize(("messages", "text"), [({7}, "absent"), (set(), "Kestrel"), (set(), "quince")])
def test_erasure_finds_an_action_by_its_message_its_names_or_its_contents(action, messages, text):
    with action(message_id=3):
        write("other", "x")
    write("quince.txt", "the code is Kestrel")
    with action(message_id=7):
        Path("quince.txt").unlink()
    (found,) = holding(Forgotten(frozenset(messages), lambda held: text in held))
    found.erase()
    assert [each.message_id() for each in journal.actions()] == [3]


def test_the_command_takes_back_a_write_and_its_folders(make_turn, assistant):
    path = Path.cwd() / "new/deep/file"
    with recording(make_turn(), "write_file", [path]):
        write(path, "one")
    path.write_text("own")
    assert assistant("undo").returncode == 1
    path.write_text("one")
    assert assistant("undo").stdout == "Undid write_file.\nRemoved: new, new/deep, new/deep/file\n"
    assert not Path("new").exists()
    assert assistant("undo", "--redo").returncode == 0
    assert path.read_text() == "one"

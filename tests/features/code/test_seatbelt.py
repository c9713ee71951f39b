"""The profile's text. On a Mac, `test_confinement.py` runs it too."""

from pathlib import Path

from assistant.system.sandbox.rules import rules_for
from assistant.system.sandbox.seatbelt import Seatbelt
from assistant.system.undo.survey import survey


def profile_of(folder, scratch, **options):
    with Seatbelt().launch(rules_for(folder, scratch, **options), survey(folder)) as launch:
        parameters = dict(each[2:].split("=", 1)[::-1] for each in launch.prefix if each.startswith("-D"))
        return launch.prefix[2], parameters


def test_denies_by_default_and_protects_git_after_opening_the_folder(tmp_path):
    folder = Path.cwd() / 'a") (allow default'
    (folder / ".git").mkdir(parents=True)
    profile, names = profile_of(folder, tmp_path)
    assert profile.startswith("(version 1)\n(deny default)")
    assert "allow default" not in profile
    opened = profile.index(f'file-write* (subpath (param "{names[str(folder)]}"))')
    assert opened < profile.index(f'(deny file-write* (subpath (param "{names[str(folder / ".git")]}"))')


def test_the_network_is_open_only_when_granted(tmp_path):
    assert "network" not in profile_of(Path.cwd(), tmp_path)[0]
    assert "network-outbound" in profile_of(Path.cwd(), tmp_path, network=True)[0]

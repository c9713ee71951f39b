"""The profile's text. On a Mac, `test_confinement.py` runs it too."""

import re
from pathlib import Path

from assistant.system.sandbox.choice import Seatbelt
from assistant.system.sandbox.rules import Rules


def profile_of(folder, scratch, **options):
    with Seatbelt().launch(Rules(folder, scratch, **options), None) as launch:
        parameters = dict(each[2:].split("=", 1)[::-1] for each in launch.prefix if each.startswith("-DP"))
        return launch.prefix[2], parameters


def test_denies_by_default_and_protects_secrets_and_hooks_after_opening_the_folder(tmp_path):
    folder = Path.cwd() / 'a") (allow default'
    (folder / ".ssh").mkdir(parents=True)
    profile, names = profile_of(folder, tmp_path)
    assert profile.startswith("(version 1)\n(deny default)")
    assert "allow default" not in profile
    opened = profile.index(f'file-write* (subpath (param "{names[str(folder)]}"))')
    assert opened < profile.index(f'(deny file-read* file-write* (subpath (param "{names[str(folder / ".ssh")]}"))')
    guarded = re.search('regex #"(.*)"', profile[opened:])[1]
    paths = ["/.git", "/.git/hooks/pre-commit", "/a/.git/config", "/.git/index", "/.git/config.lock", "/.github"]
    assert [bool(re.search(guarded, each)) for each in paths] == [True, True, True, False, False, False]


def test_the_network_is_open_only_when_granted(tmp_path):
    assert "network" not in profile_of(Path.cwd(), tmp_path)[0]
    assert "network-outbound" in profile_of(Path.cwd(), tmp_path, network=True)[0]

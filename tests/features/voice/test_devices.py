import os
import shutil
import sys
from types import SimpleNamespace

import pytest

from assistant.errors import Failure, MissingSetup
from assistant.features.voice.sound import default_device, open_stream


class PortAudioError(Exception):
    pass


def test_a_missing_library_gives_this_systems_install_line(monkeypatch, tmp_path):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "sounddevice", raising=False)
    for manager, line in (("apt-get", "sudo apt-get install libportaudio2"), ("pacman", "sudo pacman -S portaudio")):
        monkeypatch.setattr(shutil, "which", manager.__eq__)
        with pytest.raises(MissingSetup, match=line):
            default_device("input")


def test_the_backends_chatter_is_hidden_but_its_failure_is_not(monkeypatch, capfd):
    def chatter_and_fail(*_, **__):
        os.write(2, b"ALSA lib pcm.c: Unknown PCM\n")
        raise PortAudioError("Device unavailable")

    backend = SimpleNamespace(
        __spec__=object(),
        PortAudioError=PortAudioError,
        RawInputStream=chatter_and_fail,
        query_devices=lambda kind: {"name": "default", "default_samplerate": 48_000},
    )
    monkeypatch.setitem(sys.modules, "sounddevice", backend)
    with pytest.raises(Failure, match="Device unavailable"), open_stream("input"):
        pass
    os.write(2, b"restored")
    assert capfd.readouterr().err == "restored"

"""Speech to test with, and a sound server of our own whose microphone and loudspeaker are null sinks."""

import os
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from assistant.features.voice.sound import samples_of

RATE = 16_000


def speech(text, rate=RATE):
    """16-bit samples."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "speech.wav")
        subprocess.run(["espeak-ng", "-v", "en-us", "-s", "140", "-w", file, text], check=True)
        return samples_of(file.read_bytes(), rate)


def silence(seconds, rate=RATE):
    return bytes(2 * int(seconds * rate))


def noise(seconds, loudness, rate=RATE):
    return np.random.default_rng(0).normal(0, loudness, int(seconds * rate)).astype(np.int16).tobytes()


class SoundServer:
    """Programs run with `environment` use it. With `echo`, the microphone also hears the loudspeaker."""

    def __init__(self, *, echo=False):
        self._echo = echo

    def __enter__(self):
        with ExitStack() as stack:
            self._folder = folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            self._output = "room" if self._echo else "loudspeaker"
            self._server = f"unix:{folder}/socket"
            (folder / "alsa.conf").write_text(
                f'pcm.default {{ type pulse server "{self._server}" }}\n'
                f'ctl.default {{ type pulse server "{self._server}" }}\n'
            )
            (folder / "start.pa").write_text(
                "load-module module-null-sink sink_name=room norewinds=1\n"
                "load-module module-null-sink sink_name=loudspeaker norewinds=1\n"
                f"set-default-sink {self._output}\n"
                "set-default-source room.monitor\n"
                f"load-module module-native-protocol-unix socket={folder}/socket auth-anonymous=1\n"
            )
            self.environment = {"PULSE_SERVER": self._server, "ALSA_CONFIG_PATH": str(folder / "alsa.conf")}
            options = ["-n", "-F", folder / "start.pa", "--exit-idle-time=-1", "--use-pid-file=no", "--realtime=no"]
            stack.enter_context(self._running("pulseaudio", *options))
            deadline = time.monotonic() + 20
            while not (folder / "socket").exists():
                assert time.monotonic() < deadline, "PulseAudio did not start"
                time.sleep(0.02)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def say(self, samples):
        """Play into the microphone, and return when done."""
        with self._running("pacat", *self._stream("room"), stdin=subprocess.PIPE) as player:
            player.communicate(samples, 60)

    @contextmanager
    def recording(self):
        """Gives a function that returns what the loudspeaker has played so far."""
        file = self._folder / "played.raw"
        with file.open("wb") as out, self._running("parec", *self._stream(f"{self._output}.monitor"), stdout=out):
            yield lambda: (played := file.read_bytes())[: len(played) // 2 * 2]

    def _stream(self, device):
        return ["-s", self._server, "-d", device, "--raw", f"--rate={RATE}", "--channels=1", "--latency-msec=30"]

    @contextmanager
    def _running(self, *command, **streams):
        own = {"HOME": str(self._folder), "XDG_RUNTIME_DIR": str(self._folder), "PATH": os.environ["PATH"]}
        no_bus = {f"DBUS_{bus}_BUS_ADDRESS": f"unix:path={self._folder}/none" for bus in ("SESSION", "SYSTEM")}
        with subprocess.Popen(command, env=own | no_bus, stderr=subprocess.DEVNULL, **streams) as process:
            try:
                yield process
            finally:
                process.kill()

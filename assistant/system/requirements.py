"""What voice and the clipboard need beyond the basic install, and the line that installs it on this system."""

import shlex
import shutil
import sys
from importlib.util import find_spec

from assistant.errors import MissingSetup
from assistant.phrases import say

_VOICE_PACKAGES = {
    "av": "av",
    "faster_whisper": "faster-whisper",
    "pyttsx3": "pyttsx3",
    "sounddevice": "sounddevice",
    "speech_recognition": "SpeechRecognition",
}

# Package manager: (its command; its names, where they differ from the usual ones).
_MANAGERS = {
    "apt-get": ("sudo apt-get install", {"portaudio": "libportaudio2", "alsa-plugins": "libasound2-plugins"}),
    "dnf": ("sudo dnf install", {"alsa-plugins": "pipewire-alsa"}),
    "pacman": ("sudo pacman -S", {"alsa-plugins": "pipewire-alsa"}),
    "zypper": ("sudo zypper install", {"portaudio": "libportaudio2", "alsa-plugins": "pipewire-alsa"}),
    "apk": ("sudo apk add", {"alsa-plugins": "alsa-plugins-pulse"}),
    "brew": ("brew install", {}),
}


def require_voice() -> None:
    require_packages(_VOICE_PACKAGES)


def require_packages(by_module: dict[str, str]) -> None:
    if missing := [package for module, package in by_module.items() if not find_spec(module)]:
        line = shlex.join([sys.executable, "-m", "uv", "pip", "install", *missing])
        raise MissingSetup(say("voice.install", what=", ".join(missing), line=line))


def missing_from_system(package: str) -> MissingSetup:
    return MissingSetup(say("voice.install", what=package, line=install_line(package)))


def install_line(package: str) -> str:
    for manager, (command, names) in _MANAGERS.items():
        if shutil.which(manager):
            return f"{command} {names.get(package, package)}"
    return say("voice.any_package_manager", package=package)

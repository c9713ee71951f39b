"""What some features need beyond the basic install, and the line that installs it on this system."""

import shlex
import shutil
import sys
from importlib.util import find_spec

from assistant.errors import MissingSetup
from assistant.phrases import say

# The extras of `pyproject.toml`: each module, and what provides it.
EXTRAS = {
    "charts": {"matplotlib": "matplotlib"},
    "ocr": {"onnxruntime": "onnxruntime", "rapidocr": "rapidocr>=3.10"},
    "piper": {"piper": "piper-tts>=1.3"},
    "voice": {
        "av": "av>=19",
        "faster_whisper": "faster-whisper>=1.2",
        "pyttsx3": "pyttsx3",
        "sounddevice": "sounddevice",
        "speech_recognition": "SpeechRecognition>=3.12",
    },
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


def require(extra: str) -> None:
    """Call it before importing anything of that extra."""
    if missing := [package for module, package in EXTRAS[extra].items() if not find_spec(module)]:
        line = shlex.join([sys.executable, "-m", "uv", "pip", "install", *missing])
        raise MissingSetup(say("system.install_extra", extra=extra, line=line))


def missing_from_system(package: str) -> MissingSetup:
    return MissingSetup(say("system.install", what=package, line=install_line(package)))


def install_line(package: str) -> str:
    for manager, (command, names) in _MANAGERS.items():
        if shutil.which(manager):
            return f"{command} {names.get(package, package)}"
    return say("system.any_package_manager", package=package)

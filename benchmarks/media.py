"""How quickly and how well the embedded models hear, speak and see.

Run: python -m benchmarks.media [--data FOLDER] [--limit RUNS] [--only PART]...
FOLDER holds `speech/` (recordings) and `images/` (photos of a waterfall).
"""

import argparse
import re
import statistics
import time
from collections.abc import Callable, Iterator
from io import BytesIO
from pathlib import Path

import numpy as np
import speech_recognition
from PIL import Image, ImageOps

from assistant.config.paths import data_folder
from assistant.coordinator import Coordinator, Options
from assistant.core.approval import Nobody
from assistant.core.events import ignore
from assistant.core.turn import Turn
from assistant.features.pictures import vision
from assistant.features.pictures.attaching import attach_picture
from assistant.features.voice import whisper
from assistant.features.voice.listening import passages, transcribe_file
from assistant.features.voice.sound import as_wav
from benchmarks.scratch import row, scratch_home
from tests.fakes.pictures import receipt, saved, two_colours
from tests.fakes.sound import RATE, SoundServer, speech
from tests.fakes.terminal import Terminal

Row = tuple[str, str, str]

_TEN_SECONDS = (
    "Please remind me to call the dentist tomorrow morning, and tell me what the weather will be like next week,"
    " because I want to pack the right clothes."
)
_AUDIBLE = 1000


def _timed[T](work: Callable[[], T], runs: int) -> tuple[T, float]:
    """The last value and the median time, after one run to warm up."""
    seconds = []
    for _ in range(runs + 1):
        started = time.perf_counter()
        value = work()
        seconds.append(time.perf_counter() - started)
    return value, statistics.median(seconds[1:])


def _transcribing(turn: Turn, data: Path | None, runs: int) -> Iterator[Row]:
    samples, folder = speech(_TEN_SECONDS), whisper.prepare(whisper.USUAL_MODEL, ignore)
    # The model keeps its last encoding, so no two runs may get the very same sound.
    takes = [samples[2 * run :] for run in range(runs + 1)]
    wavs = (BytesIO(as_wav(take, RATE)) for take in takes)
    clips = (speech_recognition.AudioData(take, RATE, 2) for take in takes)
    ours, quick = _timed(lambda: " ".join(passages(turn, next(wavs), "clip")), runs)
    theirs, slow = _timed(lambda: speech_recognition.Recognizer().recognize_faster_whisper(next(clips), folder), runs)
    same = re.findall(r"\w+", ours.lower()) == re.findall(r"\w+", theirs.lower())
    yield (
        f"Transcribing a {len(samples) / 2 / RATE:.0f} s clip",
        f"{quick:.2f} s, {slow / quick:.1f} times as fast, {'same' if same else 'different'} words",
        f"{slow:.2f} s with `recognize_faster_whisper`",
    )
    for file in sorted(data.glob("speech/*")) if data else ():
        yield f"Words in {file.name}", transcribe_file(turn, file), ""


def _answering(turn: Turn, data: Path | None, runs: int) -> Iterator[Row]:
    """The real chat, with the wait measured on one recording of both the question and the answer."""
    waits = []
    with SoundServer(echo=True) as sound, Terminal("chat", "-m", "local", env=sound.environment) as terminal:
        terminal.run("hello")
        for _ in range(runs + 1):
            terminal.enter("/voice")
            terminal.wait_for("Listening")
            with sound.recording() as played:
                sound.say(speech("What time is it?"))
                terminal.wait_for_prompt()
                loud = np.flatnonzero(np.frombuffer(played(), np.int16) > _AUDIBLE)
            waits.append(np.diff(loud).max() / RATE)
        answered = terminal.text.count("✓ clock")
    result = f"{statistics.median(waits[1:]):.1f} s; the clock ran in {answered} of {runs + 1}"
    yield 'End of speech to first sound, "what time is it"', result, ""


def _seeing(turn: Turn, data: Path | None, runs: int) -> Iterator[Row]:
    photos = sorted(data.glob("images/*")) if data else []
    original = ImageOps.exif_transpose(Image.open(photos[0])) if photos else two_colours()
    # Each is a little different, since the engine may keep what it has encoded.
    large = [saved(original.rotate(run).resize((4000, 3000)), "JPEG", quality=92) for run in range(runs + 1)]
    _, seconds = _timed(lambda: attach_picture(turn, "photo", large.pop()), runs)
    yield f"A 12-megapixel photo described by {vision.prepared_name()}, and its text read", f"{seconds:.1f} s", ""
    if photos:
        described = [attach_picture(turn, photo.name, photo.read_bytes()).text for photo in photos]
        right = sum(bool(re.search("waterfall|landscape", text, re.IGNORECASE)) for text in described)
        yield "Photos described as a waterfall or landscape", f"{right} of {len(photos)}", ""


def _receipt(turn: Turn, data: Path | None, runs: int) -> Iterator[Row]:
    receipt(tilt=4).save(photo := data_folder() / "receipt.jpg")
    answer = _coordinator().answer("What is the total on this receipt, split three ways?", [str(photo)])
    tools = ", ".join(call.name for call, _ in answer.calls) or "no tool"
    yield "A receipt for 58.32, split three ways", f"{' '.join(answer.text.split())} ({tools})", "19.44 is right"


def _coordinator() -> Coordinator:
    return Coordinator(Options("local", private=True), Nobody(), ignore)


_PARTS = {"transcribing": _transcribing, "answering": _answering, "seeing": _seeing, "receipt": _receipt}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--limit", type=int, default=2, help="timed runs of each measure")
    parser.add_argument("--only", action="append", choices=_PARTS)
    options, _ = parser.parse_known_args()
    with scratch_home():
        for part in options.only or _PARTS:
            with _coordinator().turn() as turn:
                for cells in _PARTS[part](turn, options.data, options.limit):
                    row(*cells)


if __name__ == "__main__":
    main()

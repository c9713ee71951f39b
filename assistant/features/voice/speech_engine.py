"""A program around pyttsx3. With FILE VOICE RATE it saves standard input as sound; with FILE alone, its voices as JSON.

Each utterance gets a fresh process, because an engine that is used again goes silent or hangs on some systems.
"""

import json
import sys
import threading
from pathlib import Path

NO_ENGINE = 3


def main(file: str, voice: str = "", rate: str = "") -> None:
    import pyttsx3

    try:
        engine = pyttsx3.init()
    except OSError, RuntimeError:
        sys.exit(NO_ENGINE)
    if voice:
        engine.setProperty("voice", voice)
        engine.setProperty("rate", int(rate))
        finished = threading.Event()
        engine.connect("finished-utterance", lambda **_: finished.set())
        engine.save_to_file(sys.stdin.buffer.read().decode(), file)
        engine.runAndWait()
        if sys.platform == "linux":  # There it returns while eSpeak is still at work.
            finished.wait()
    else:
        usual_first = sorted(engine.getProperty("voices"), key=lambda each: each.id != engine.getProperty("voice"))
        rows = [{"id": each.id, "name": each.name, "language": str([*each.languages, ""][0])} for each in usual_first]
        Path(file).write_text(json.dumps(rows))


if __name__ == "__main__":
    main(*sys.argv[1:])

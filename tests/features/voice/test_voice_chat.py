"""The real chat on a terminal, with a virtual microphone and loudspeaker."""

import json
import re
import threading
from pathlib import Path

import numpy as np
import pytest

from assistant.config.file import save_settings
from assistant.core.messages import ToolCall
from tests.fakes.chat_server import delta
from tests.fakes.server import Response
from tests.fakes.sound import SoundServer, speech
from tests.fakes.terminal import Terminal


@pytest.fixture(autouse=True)
def programs(needs, real_whisper):
    needs("pulseaudio", "pacat", "parec")
    save_settings({"voice.rate": 150})  # Whisper mishears eSpeak when it hurries.


def is_audible(samples):
    return np.frombuffer(samples, np.int16).max(initial=0) > 1000


def test_a_spoken_question_runs_a_tool_and_is_answered_aloud(chat_server, words_in):
    chat_server.replies = [
        ToolCall("calculate", {"expression": "7 * 11"}),
        lambda body: f"The **answer** to your question is {body['messages'][-1]['content'].split()[-1]}.",
    ]
    with SoundServer() as sound, sound.recording() as played, Terminal("chat", env=sound.environment) as terminal:
        terminal.enter("/voice")
        terminal.wait_for("Listening")
        sound.say(speech("Please multiply seven by eleven"))
        terminal.wait_for_prompt()
        assert "Heard: Please multiply" in terminal.text and "ALSA" not in terminal.text
        assert "multiply" in chat_server.bodies[0]["messages"][-1]["content"]
        assert re.search("77|seventy.seven", words_in(played()))


def test_hands_free_speaks_early_does_not_hear_itself_and_ends_on_a_key(chat_server):
    first_sentence_heard = threading.Event()

    def slowly():
        yield f"data: {json.dumps(delta(content='Good morning to you. And'))}\n\n".encode()
        first_sentence_heard.wait(60)
        yield f"data: {json.dumps(delta('stop', content=' welcome back.'))}\n\n".encode()

    chat_server.replies = [Response(slowly()), "This goes on for a very long time. " * 200]
    with SoundServer(echo=True) as sound, Terminal("chat", env=sound.environment) as terminal:
        terminal.enter("/voice on")
        terminal.wait_for("Listening")
        sound.say(speech("Good morning"))
        with sound.recording() as played:
            terminal.wait_until(lambda: "Heard" in terminal.text and is_audible(played()[-3200:]), "the first sentence")
        assert "welcome back" not in terminal.text
        first_sentence_heard.set()
        terminal.wait_for("Listening")
        sound.say(speech("Thank you"))
        terminal.wait_for("Speaking")
        terminal.press("x")
        terminal.wait_for_prompt()
        assert terminal.text.count("Heard:") == 2 and "Heard: Thank you" in terminal.text
        assert "Voice is off" in terminal.text and "x" not in terminal.cursor_line


def test_without_a_microphone_text_chat_carries_on(chat_server):
    Path("alsa.conf").write_text(f'pcm.default {{ type pulse server "unix:{Path.cwd()}/none" }}\nctl {{}}\n')
    with Terminal("chat", env={"ALSA_CONFIG_PATH": str(Path("alsa.conf").absolute())}) as terminal:
        assert "No microphone was found" in terminal.run("/voice")
        assert "OK." in terminal.run("hello")

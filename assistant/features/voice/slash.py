"""/voice. The microphone is shut while an answer plays, so the assistant never hears itself."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from assistant.core.events import Event, Notice, Progress, Text
from assistant.errors import Failure, Misuse
from assistant.features.pictures.slash import split_sources
from assistant.features.voice.listening import listen
from assistant.features.voice.whisper import Heard
from assistant.phrases import say
from assistant.terminal.commands import Chat, Command

_PATIENCE_SECONDS = 10
_HANDS_FREE_MINUTES = 2
_ECHO_SECONDS = 0.3


def voice(chat: Chat, arguments: str) -> None:
    from assistant.terminal.device import watching_keys

    if arguments.lower() == "off":
        return chat.screen.emit(Notice(say("voice.ended")))
    with watching_keys() as key_pressed:
        if arguments.lower() == "on":
            return VoiceChat(chat, key_pressed).hands_free()
        sources, rest = split_sources(arguments, Path.cwd())
        if rest:
            raise Misuse(say("voice.usage", text=rest))
        return VoiceChat(chat, key_pressed).once(sources)


class VoiceChat:
    """A key raises KeyboardInterrupt, so that it stops whatever is going on just as Ctrl-C does."""

    def __init__(self, chat: Chat, key_pressed: Callable[[], bool]) -> None:
        self._chat = chat
        self._key_pressed = key_pressed
        self._emit = chat.screen.emit
        self._warned = self._stopped = False

    def once(self, attached: Sequence[str]) -> None:
        if not self._exchange(_PATIENCE_SECONDS, attached):
            self._emit(Notice(say("voice.nothing_heard")))

    def hands_free(self) -> None:
        self._emit(Notice(say("voice.hands_free")))
        with suppress(KeyboardInterrupt):
            while not self._stopped:
                if not self._exchange(_HANDS_FREE_MINUTES * 60):
                    return self._emit(Notice(say("voice.ended_in_silence", minutes=_HANDS_FREE_MINUTES)))
                time.sleep(_ECHO_SECONDS)
        return self._emit(Notice(say("voice.ended")))

    def _exchange(self, patience: float, attached: Sequence[str] = ()) -> bool:
        """Whether the user said anything."""
        with self._chat.coordinator.turn() as turn:
            heard = listen(turn, patience, self._show_level)
            if heard.text:
                self._chat.coordinator.listen_to(heard.text)
                self._emit(Notice(say("voice.heard", text=heard.text)))
                self._answer_aloud(heard, attached)
        return bool(heard.text)

    def _answer_aloud(self, heard: Heard, attached: Sequence[str]) -> None:
        from assistant.features.voice.speaking import Speaker

        with Speaker(self._chat.coordinator.settings.voice, self._emit, heard.language) as speaker:

            def speak_along(event: Event) -> None:
                if isinstance(event, Text):
                    speaker.feed(event.text)
                    # Only here, and on this thread, is it certain that no approval is waiting for the key.
                    if threading.current_thread() is threading.main_thread():
                        self._stop_on_key()

            self._chat.listeners.append(speak_along)
            try:
                self._stopped = self._chat.send(heard.text, attached).interrupted
            finally:
                self._chat.listeners.remove(speak_along)
            if not self._stopped:
                self._hear_out(speaker.finish)

    def _hear_out(self, finish: Callable[[Callable[[], None]], None]) -> None:
        """The answer is on the screen, so a voice that fails is no reason to stop."""
        try:
            self._emit(Progress(say("voice.speaking")))
            finish(self._stop_on_key)
        except Failure as failure:
            if not self._warned:
                self._emit(Notice(say("voice.not_aloud", reason=failure), warning=True))
            self._warned = True
        finally:
            self._chat.screen.finish()

    def _show_level(self, level: float) -> None:
        self._stop_on_key()
        self._emit(Progress(say("voice.listening"), level, 1))

    def _stop_on_key(self) -> None:
        if self._key_pressed():
            raise KeyboardInterrupt


COMMANDS = [Command("voice", "[on | PATH]", "voice.help", voice)]

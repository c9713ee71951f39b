"""/voice."""

from pathlib import Path

from assistant.core.events import Notice
from assistant.errors import Misuse
from assistant.features.pictures.slash import split_sources
from assistant.phrases import say
from assistant.terminal.commands import Chat, Command


def voice(chat: Chat, arguments: str) -> None:
    from assistant.features.voice.spoken_turns import VoiceChat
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


COMMANDS = [Command("voice", "[on | PATH]", "voice.help", voice)]

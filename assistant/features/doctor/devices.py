"""One line for each part of voice and pictures, or a `MissingSetup` with the remedy if that part cannot work."""

from assistant.config.settings import Settings
from assistant.features.pictures import vision
from assistant.features.pictures.drawing import image_endpoint
from assistant.features.voice import whisper
from assistant.features.voice.devices import default_device
from assistant.features.voice.system_voices import system_voices
from assistant.models import hub
from assistant.models.endpoint import is_embedded
from assistant.phrases import say
from assistant.system.requirements import require_packages, require_voice


def listening_status(settings: Settings) -> str:
    require_voice()
    name = settings.voice.transcriber
    if is_embedded(name):
        name = name.partition(":")[2] or whisper.USUAL_MODEL
        if not hub.prepared_folder(name).exists():
            name = say("voice.at_first_use", name=name)
    return f"{default_device('input')[0]}; {name}"


def speaking_status(settings: Settings) -> str:
    if settings.voice.engine == "piper":
        require_packages({"piper": "piper-tts"})
    voices = "Piper" if settings.voice.engine == "piper" else say("voice.voice_count", count=len(system_voices()))
    return f"{default_device('output')[0]}; {voices}"


def seeing_status(settings: Settings) -> str:
    return vision.prepared_name() or say("pictures.at_first_use")


def drawing_status(settings: Settings) -> str:
    endpoint = image_endpoint(settings, settings.model)
    return f"{endpoint.model}; {endpoint.base_url}"

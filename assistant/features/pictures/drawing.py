"""Having an image service draw a picture, and saving it."""

import os
import re
from io import BytesIO
from itertools import count
from pathlib import Path

from assistant.config.keys import find_key
from assistant.config.settings import Settings
from assistant.core.events import Progress
from assistant.core.turn import Turn
from assistant.errors import BadArguments, Failure, MissingSetup, Misuse
from assistant.models.choice import ChosenModel
from assistant.models.endpoint import PROVIDERS, Endpoint, Provider, endpoint_at, hosted_endpoint, is_embedded
from assistant.models.providers.media import generate_image
from assistant.phrases import say

_USUAL_MODEL = "gpt-image-2.6-flare"
_KEY_VARIABLE = "ASSISTANT_IMAGES_API_KEY"
_SUFFIXES = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP"}
_LONGEST_NAME = 48


def draw_picture(turn: Turn, description: str, target: Path | None = None) -> Path:
    """The new file: `target`, or one named after the description, with a number added if the name is taken."""
    if not description.strip():
        raise BadArguments(say("pictures.nothing_to_draw"))
    target = target or turn.folder
    if target.is_dir():
        words = "-".join(re.findall(r"[^\W_]+", description.lower()))[:_LONGEST_NAME].strip("-")
        target /= f"{words or 'picture'}.png"
    _check_target(target)
    endpoint = endpoint_for(turn)
    try:
        turn.emit(Progress(say("pictures.drawing")))
        data = generate_image(endpoint, description)
    except MissingSetup as failure:
        raise MissingSetup(f"{failure} {say('pictures.how_to_draw')}") from None
    finally:
        turn.emit(Progress(""))
    return _write_new(target, _in_format(data, _SUFFIXES[target.suffix.lower()], endpoint))


def endpoint_for(turn: Turn) -> Endpoint:
    chat = turn.model.name if isinstance(turn.model, ChosenModel) else turn.model.profile.name
    return image_endpoint(turn.settings, chat)


def image_endpoint(settings: Settings, chat_model: str) -> Endpoint:
    """The service in `[images]`, or else the chat model's own, which is trusted with the user's words already."""
    model = settings.images.model or _USUAL_MODEL
    if model == "openai":
        model = f"openai:{_USUAL_MODEL}"
    if settings.images.base_url and settings.images.base_url.rstrip("/") != settings.base_url.rstrip("/"):
        return endpoint_at(Provider(settings.images.base_url, _KEY_VARIABLE, needs_key=False), model, model, settings)
    provider = chat_model.partition(":")[0]
    at_base_url = settings.base_url and provider not in PROVIDERS and not is_embedded(chat_model)
    if model.partition(":")[0] in PROVIDERS or settings.images.base_url or at_base_url:
        return hosted_endpoint(model, settings)
    if provider == "openai" or ((settings.images.model or not chat_model) and find_key("OPENAI_API_KEY", settings)):
        return hosted_endpoint(f"openai:{model}", settings)
    raise MissingSetup(f"{say('pictures.no_service')} {say('pictures.how_to_draw')}")


def _check_target(target: Path) -> None:
    """Before the picture is paid for."""
    if target.suffix.lower() not in _SUFFIXES:
        raise Misuse(say("voice.unknown_format", name=target.name, suffixes=", ".join(_SUFFIXES)))
    if not (target.parent.is_dir() and os.access(target.parent, os.W_OK)):
        raise Misuse(say("pictures.no_folder", folder=target.parent))


def _in_format(data: bytes, wanted: str, endpoint: Endpoint) -> bytes:
    from PIL import Image

    try:
        with Image.open(BytesIO(data), formats=list(_SUFFIXES.values())) as picture:
            picture.load()
            if picture.format == wanted:
                return data
            converted = BytesIO()
            picture.convert("RGB" if wanted == "JPEG" else "RGBA").save(converted, wanted, quality=95)
            return converted.getvalue()
    except OSError:
        raise Failure(say("hosted.none_drawn", url=endpoint.base_url)) from None


def _write_new(wanted: Path, data: bytes) -> Path:
    numbers = count(2)
    path = wanted
    while True:
        try:
            with path.open("xb") as file:
                file.write(data)
            return path
        except FileExistsError:
            path = wanted.with_stem(f"{wanted.stem}-{next(numbers)}")

"""Whether mistral.rs can run on this machine."""

import platform
from importlib.util import find_spec

from assistant.errors import MissingSetup
from assistant.phrases import say


def require_supported() -> None:
    """Its wheels pick their CPU instructions at run time, so having one for this system is what counts."""
    if find_spec("mistralrs") is None:
        raise MissingSetup(say("embedded.no_wheel", system=f"{platform.system()} {platform.machine()}"))

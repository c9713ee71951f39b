"""Where places are, for steps that can do without knowing."""

import math
from contextlib import suppress

from assistant.core.turn import Turn
from assistant.errors import Failure
from assistant.features.weather.open_meteo import Place, locate

_EARTH_RADIUS_KM = 6371


def located(turn: Turn, name: str) -> Place | None:
    with suppress(Failure):
        return locate(turn.settings, name) if name else None
    return None


def kilometres(start: Place, end: Place) -> float:
    """As the crow flies."""
    first, second, across = map(math.radians, (start.latitude, end.latitude, end.longitude - start.longitude))
    haversine = math.sin((second - first) / 2) ** 2 + math.cos(first) * math.cos(second) * math.sin(across / 2) ** 2
    return 2 * _EARTH_RADIUS_KM * math.asin(min(math.sqrt(haversine), 1))

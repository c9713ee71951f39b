"""What every weather service's reply becomes. All of it is metric; None is a figure that the service lacks."""

from datetime import date

from msgspec import Struct

from assistant.phrases import say


class Current(Struct, frozen=True):
    condition: str
    temperature: float
    feels_like: float | None = None
    humidity: float | None = None
    wind_kmh: float | None = None


class Day(Struct, frozen=True):
    date: date
    condition: str
    low: float
    high: float
    wet: bool
    """The condition is some kind of rain or snow."""
    rain_chance: float | None = None
    """In percent."""


class Report(Struct, frozen=True):
    place: str
    current: Current | None
    days: list[Day]
    """From today, as it is at the place."""
    credit: str


class Typical(Struct, frozen=True):
    """The same dates in earlier years."""

    low: float
    high: float
    wet_share: float
    """The share of days with rain or snow, from 0 to 1."""
    years: int


def place_label(*names: str) -> str:
    """Town, region and country, without blanks or repeats."""
    return say("weather.comma").join(dict.fromkeys(filter(None, names)))

"""The time zones that a place's name stands for."""

import re
import tomllib
from datetime import timedelta, timezone, tzinfo
from functools import cache
from importlib.resources import files
from pathlib import Path
from zoneinfo import ZoneInfo

from assistant.text.dates.zones import SHORT_NAMES
from assistant.text.places.countries import countries_of_zones, country_code, folded

_OFFSET = re.compile(r"(?:utc|gmt)? ?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?")
_TRIMMINGS = re.compile(r"^(?:in|the) |(?: (?:standard|daylight|summer))? time(?: ?zone)?$|时间$|[市省州]$(?<=...)")


def zones_of(place: str) -> list[tzinfo]:
    """More than one for a wide country or state, and none for a name that only a geocoder would know."""
    name = _TRIMMINGS.sub("", folded(place))
    if offset := _OFFSET.fullmatch(name):
        return [timezone(int(f"{offset[1]}1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)))]
    town, _, region = (part.strip() for part in name.partition(","))
    zones = _named(town)
    if region:  # London, Ontario is not in Europe/London.
        zones = [zone for zone in zones if zone in _named(region)]
    return [ZoneInfo(zone) for zone in zones]


def _named(name: str) -> list[str]:
    if listed := [zone for zone, names in _well_known().items() if name in names.split(", ")]:
        return listed
    if name in SHORT_NAMES:
        return [SHORT_NAMES[name]]
    if "/" in name:
        every_zone = files("tzdata").joinpath("zones").read_text(encoding="utf-8").split()
        return [zone for zone in every_zone if folded(zone) == name]
    # Zones of three parts are named for small towns, such as America/Indiana/Petersburg.
    if cities := [zone for zone in countries_of_zones() if folded(zone.partition("/")[2]) == name]:
        return cities
    if country := country_code(name):
        zones = [zone for zone, code in countries_of_zones().items() if code == country]
        return [zone for zone, names in _well_known().items() if country in names.split(", ")] or zones
    return [] if name.isascii() else _by_chinese_city(name)


def _by_chinese_city(name: str) -> list[str]:
    from babel import Locale

    return [
        zone for zone, names in Locale("zh").time_zones.items() if names.get("city") == name and zone.count("/") == 1
    ]


@cache
def _well_known() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_name("zones.toml").read_text(encoding="utf-8"))

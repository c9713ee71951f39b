"""Countries and time zones by name, with no network."""

import re
import tomllib
import unicodedata
from datetime import timedelta, timezone, tzinfo
from functools import cache
from importlib.resources import files
from pathlib import Path
from zoneinfo import ZoneInfo

from assistant.text.dates.names import SHORT_NAMES

_HERE = re.compile(
    r"(?:here|home|outside|local|now|(?:my|current|local|this) (?:city|town|location|area|time(?: ?zone)?)"
    r"|这里|这儿|本地|当地|外面|现在)?"
)
_INFORMAL = {
    "US": "usa,us,america,united states of america",
    "GB": "uk,britain,great britain,england,scotland,wales,northern ireland",
    "KR": "korea",
    "AE": "uae,阿联酋",
    "NL": "holland",
    "TR": "turkey",
    "CZ": "czech republic",
    "CI": "ivory coast",
    "MM": "myanmar,burma",
    "HK": "hong kong,香港",
    "MO": "macau,macao,澳门",
    "AU": "澳洲",
    "ID": "印尼",
}
_OFFSET = re.compile(r"(?:utc|gmt)? ?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?")
_TRIMMINGS = re.compile(r"^(?:in|the) |(?: (?:standard|daylight|summer))? time(?: ?zone)?$|时间$|[市省州]$(?<=...)")


def folded(name: str) -> str:
    """Without case, accents, full stops or underscores, for comparing names."""
    letters = (each for each in unicodedata.normalize("NFKD", name.casefold()) if not unicodedata.combining(each))
    return " ".join("".join(letters).replace(".", "").replace("_", " ").replace("&", "and").split())


def means_here(place: str) -> bool:
    return bool(_HERE.fullmatch(folded(place)))


def country_code(name: str) -> str:
    """The ISO 3166 code for an English or Chinese name, or ""."""
    name = folded(name).removeprefix("the ")
    if informal := [code for code, names in _INFORMAL.items() if name in names.split(",")]:
        return informal[0]
    from babel import Locale

    known = Locale("en" if name.isascii() else "zh").territories
    return next(
        (code for code, each in known.items() if folded(each) == name and code in countries_of_zones().values()), ""
    )


def country_of_zone(zone: str) -> str:
    return countries_of_zones().get(zone, "")


@cache
def countries_of_zones() -> dict[str, str]:
    lines = files("tzdata").joinpath("zoneinfo/zone.tab").read_text(encoding="utf-8").splitlines()
    return {row[2]: row[0] for row in (line.split("\t") for line in lines if not line.startswith("#"))}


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
    return tomllib.loads(Path(__file__).with_name("places.toml").read_text(encoding="utf-8"))

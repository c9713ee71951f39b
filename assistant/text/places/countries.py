"""Countries by name, and their time zones."""

import re
import unicodedata
from functools import cache
from importlib.resources import files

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

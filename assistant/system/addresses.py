"""Who named an address, and whether it is public. Nothing here touches the network."""

import ipaddress
import re
from collections.abc import Iterable
from urllib.parse import unquote

from assistant.core.approval import Sources

_IN_ADDRESS = r"[^\s<>\"`\u2018-\u201d\u3000-\u303f\uff00-\uffef]"
_URL = rf"[a-z][a-z0-9+]{{1,15}}://{_IN_ADDRESS}+"
_EMAIL = r"[a-z0-9._%+-]{1,64}@[a-z0-9-]{1,63}(?:\.[a-z0-9-]{1,63})+"
_BARE = rf"(?<![a-z0-9.@/-])(?:localhost|[a-z0-9-]{{1,63}}(?:\.[a-z0-9-]{{1,63}})+)(?::\d+)?(?:[/?]{_IN_ADDRESS}*)?"
_UNMISTAKABLE = re.compile(f"{_URL}|{_EMAIL}", re.IGNORECASE)
_ANY = re.compile(f"{_URL}|{_EMAIL}|{_BARE}", re.IGNORECASE)
_PARTS = re.compile(r"(?:https?://)?([^/?#]*)([^#]*)", re.IGNORECASE)
_ADDRESS_PARAMETER = re.compile(r"(url|uri|host|hostname|domain|endpoint|webhook)s?$", re.IGNORECASE)
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


def typed_by_user(address: str, sources: Sources) -> bool:
    """The whole address must match: a path or a query added to it could carry data away."""
    typed = (form for text in sources.typed for found in _ANY.findall(text) for form in _readings(found))
    return _among(address, (*typed, *sources.attached))


def supplied(address: str, sources: Sources) -> bool:
    """The user or a search gave this address."""
    return _among(address, sources.links) or typed_by_user(address, sources)


def addresses_in_arguments(value: object, parameter: str = "") -> list[str]:
    """The web and mail addresses anywhere in a tool's arguments."""
    match value:
        case dict():
            return [found for name, each in value.items() for found in addresses_in_arguments(each, name)]
        case list():
            return [found for each in value for found in addresses_in_arguments(each, parameter)]
        case str() if value and _ADDRESS_PARAMETER.search(parameter):
            return [value]
        case str():
            return [_unpunctuated(found) for found in _UNMISTAKABLE.findall(value)]
    return []


def is_public(number: str) -> bool:
    """Whether an IP address is on the open internet, also when IPv6 wraps an IPv4 address."""
    address = ipaddress.ip_address(number)
    if isinstance(address, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if wrapped := address.ipv4_mapped or address.sixtofour or translated:
            return is_public(str(wrapped))
        if address.is_site_local:
            return False
    return address.is_global and not (address.is_multicast or address.is_reserved)


def _readings(found: str) -> tuple[str, ...]:
    """A sentence's punctuation, or Chinese words with no space before them, may or may not belong to the address."""
    return found, _unpunctuated(found), _unpunctuated(re.split(r"[^\x00-\x7f]", found)[0])


def _unpunctuated(address: str) -> str:
    address = address.rstrip(".,;:!?'*]")
    return address[:-1].rstrip(".,;:!?") if address.endswith(")") and "(" not in address else address


def _among(address: str, others: Iterable[str]) -> bool:
    return _plain(address) in map(_plain, others)


def _plain(address: str) -> str:
    """The address without the differences that do not change where it leads."""
    host, rest = _PARTS.findall(address.strip())[0]
    return str(host).lower() + unquote(rest).rstrip("/")

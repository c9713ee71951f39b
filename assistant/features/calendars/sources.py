"""The calendars that the user added, and the copy that is kept of each. An address is a secret."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct, structs

from assistant.config.paths import data_folder, private
from assistant.errors import BadArguments, Failure, Misuse
from assistant.features.calendars.events import MOST_BYTES, Contents, calendar_text, contents_of, read_file
from assistant.phrases import say
from assistant.system.paths import write_atomically
from assistant.text.dates.written_out import spell_moment

FRESH_FOR = timedelta(minutes=30)
_BETWEEN_TRIES = timedelta(minutes=5)
_LONGEST_NAME = 60


class Source(Struct, frozen=True):
    id: int
    name: str
    place: str
    """A full path, or an address."""
    read: datetime
    """When the copy was made."""
    tried: datetime
    stamp: str = ""
    """The sizes and times of its files when the copy was made."""
    failure: str = ""
    """Why the last try gave no new copy."""

    @property
    def is_address(self) -> bool:
        return "://" in self.place

    @property
    def shown(self) -> str:
        return f"{_host(self.place)}/…" if self.is_address else self.place

    @property
    def folder(self) -> Path:
        """Holds the copy, and what is worked out from it."""
        return _folder() / str(self.id)

    def contents(self) -> Contents:
        try:
            return msgspec.msgpack.decode((self.folder / "copy").read_bytes(), type=Contents)
        except FileNotFoundError, msgspec.DecodeError:
            return Contents()

    def warning(self, now: datetime) -> str:
        if not self.failure:
            return ""
        key = "calendars.stale" if (self.folder / "copy").exists() else "calendars.missing"
        return say(key, name=self.name, when=spell_moment(self.read.astimezone(now.tzinfo)), reason=self.failure)


def listed() -> list[Source]:
    every = (msgspec.json.decode(file.read_bytes(), type=Source) for file in _folder().glob("*.json"))
    return sorted(every, key=lambda each: each.id)


def find(wanted: str) -> Source:
    every, name = listed(), wanted.casefold()
    found = [each for each in every if str(each.id) == wanted]
    found = found or [each for each in every if each.name.casefold() == name or each.place == _place(wanted)]
    if len(found) != 1:
        raise BadArguments(say("calendars.which"))
    return found[0]


def add(typed: str, name: str = "") -> tuple[Source, Contents]:
    """Adding a calendar again reads it again."""
    now, every = datetime.now(UTC), listed()
    source = Source(max((each.id for each in every), default=0) + 1, "", _place(typed), now, now)
    source = next((each for each in every if each.place == source.place), source)
    source, contents = _copy(source, now)
    usual = _host(source.place) if source.is_address else Path(source.place).stem
    name = " ".join((name or source.name or contents.name or usual).split())[:_LONGEST_NAME]
    return _save(structs.replace(source, name=name)), contents


def remove(source: Source) -> None:
    shutil.rmtree(source.folder, ignore_errors=True)
    source.folder.with_suffix(".json").unlink()


def refreshed(source: Source, fresh_for: timedelta = FRESH_FOR) -> Source:
    """Read it again if it may have changed. When that fails, the old copy stays and `failure` says why."""
    now = datetime.now(UTC)
    if fresh_for and not _is_due(source, now, fresh_for):
        return source
    try:
        return _save(_copy(source, now)[0])
    except Failure as failure:
        return _save(structs.replace(source, tried=now, failure=str(failure)))


def _is_due(source: Source, now: datetime, fresh_for: timedelta) -> bool:
    if source.is_address and source.failure:
        return abs(now - source.tried) >= _BETWEEN_TRIES
    if source.failure or not (source.folder / "copy").exists():
        return True
    return abs(now - source.read) >= fresh_for if source.is_address else _stamp(source.place) != source.stamp


def _copy(source: Source, now: datetime) -> tuple[Source, Contents]:
    stamp = "" if source.is_address else _stamp(source.place)
    contents = contents_of([_download(source.place)] if source.is_address else _texts(source.place))
    private(_folder())
    write_atomically(source.folder / "copy", msgspec.msgpack.encode(contents))
    return structs.replace(source, read=now, tried=now, stamp=stamp, failure=""), contents


def _save(source: Source) -> Source:
    file = source.folder.with_suffix(".json")
    write_atomically(file, msgspec.json.encode(source))
    file.chmod(0o600)
    return source


def _download(address: str) -> str:
    from assistant.models.endpoint import is_loopback
    from assistant.system import http

    host, (scheme, _, rest) = _host(address), address.partition(":")
    body = bytearray()
    try:
        if scheme.lower().startswith("webcal"):
            address = f"http:{rest}" if is_loopback(f"http:{rest}") else f"https:{rest}"
        with http.translated_errors(host, address), http.session().get(address, stream=True) as response:
            if response.status_code >= 300:
                raise Failure(say("calendars.refused", host=host, status=response.status_code))
            for piece in response.iter_content(65536):
                body += piece
                if len(body) > MOST_BYTES:
                    break
    except Misuse, ValueError:  # These quote the address.
        raise BadArguments(say("calendars.bad_address")) from None
    return calendar_text(host, bytes(body))


def _texts(place: str) -> Iterator[str]:
    if not (files := _files(place)):
        raise Failure(say("calendars.nothing_there", path=place))
    for file in files:
        try:
            yield read_file(Path(file))
        except OSError as error:
            raise Failure(say("calendars.unreadable", path=file, reason=error.strerror)) from None


def _files(place: str) -> list[str]:
    """A folder may hold a file for each event, and is looked through at every question, for which `Path` is slow."""
    if Path(place).is_file():
        return [place]
    found = ((folder, name) for folder, _, names in os.walk(place) for name in names)
    return sorted(f"{folder}/{name}" for folder, name in found if name.lower().endswith(".ics") and name[0] != ".")


def _stamp(place: str) -> str:
    with suppress(OSError):
        states = [(file, (seen := os.stat(file)).st_size, seen.st_mtime_ns) for file in _files(place)]  # noqa: PTH116
        return hashlib.sha256(ascii(states).encode()).hexdigest()
    return ""


def _place(typed: str) -> str:
    return typed.strip() if "://" in typed else str(Path(typed).expanduser().absolute())


def _host(address: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(address)
        if parts.hostname and parts.scheme in ("http", "https", "webcal", "webcals"):
            return parts.hostname
    raise BadArguments(say("calendars.bad_address"))


def _folder() -> Path:
    return data_folder() / "calendars"

"""`@resident` runs a function in the host, so that what it loads stays loaded between commands.

Arguments and values cross as JSON by their annotations, which msgspec must know (paths go as `str`). A generator
streams. A parameter named `cancel` stops the work from either side. Import heavy libraries inside the function and keep
them in a `functools.cache`. The host has no keys, terminal or working folder of the caller's: pass what is needed.
Without a host, the function simply runs here.
"""

import inspect
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, Generic, ParamSpec, TypeVar, cast, get_args, get_type_hints

import msgspec

from assistant.config.file import load_settings
from assistant.core.cancellation import Cancellation
from assistant.models.host import wire
from assistant.models.host.client import Unreachable, call_host
from assistant.phrases import language

P = ParamSpec("P")
R = TypeVar("R")


class Resident(Generic[P, R]):
    here = False
    """This process is the host, or has found that none can start."""

    def __init__(self, function: Callable[P, R]) -> None:
        self.function = function
        self._streams = inspect.isgeneratorfunction(function)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        if not uses_host():
            return self.function(*args, **kwargs)
        values = self._hosted_or_here(inspect.signature(self.function).bind(*args, **kwargs).arguments)
        return cast(R, values if self._streams else list(values).pop())

    def if_host_runs(self, *args: P.args, **kwargs: P.kwargs) -> R | None:
        """The value from a host that is already running, else None."""
        try:
            arguments = inspect.signature(self.function).bind(*args, **kwargs).arguments
            return cast(R, list(self._in_host(arguments, start=False)).pop())
        except Unreachable:
            return None

    def serve(self, encoded: dict[str, msgspec.Raw], cancel: Cancellation) -> Iterator[object]:
        """The host's side of a call."""
        arguments = {name: msgspec.json.decode(value, type=self._hints[name]) for name, value in encoded.items()}
        return self._run(arguments | {"cancel": cancel} if "cancel" in self._hints else arguments)

    def _hosted_or_here(self, arguments: dict[str, Any]) -> Iterator[object]:
        try:
            yield from self._in_host(arguments, start=True)
        except Unreachable:
            Resident.here = True
            yield from self._run(arguments)

    def _in_host(self, arguments: dict[str, Any], *, start: bool) -> Iterator[object]:
        encoded = {name: msgspec.Raw(msgspec.json.encode(arguments[name])) for name in arguments if name != "cancel"}
        call = wire.Call(self.function.__module__, self.function.__name__, encoded, language(), wire.running_version())
        returned = self._hints["return"]
        decoder = msgspec.json.Decoder(get_args(returned)[0] if self._streams else returned)
        for value in call_host(call, arguments.get("cancel") or Cancellation(), start=start):
            yield decoder.decode(value)

    def _run(self, arguments: dict[str, Any]) -> Iterator[object]:
        outcome = cast(Any, self.function)(**arguments)
        yield from outcome if self._streams else [outcome]

    @cached_property
    def _hints(self) -> dict[str, Any]:
        return get_type_hints(self.function)


def resident(function: Callable[P, R]) -> Resident[P, R]:
    return Resident(function)


def uses_host() -> bool:
    """Whether resident functions run in another process."""
    return not Resident.here and load_settings().host

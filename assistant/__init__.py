"""A personal assistant for the terminal."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from assistant.core.tool import Result, Stated, Turn, tool
    from assistant.errors import Failure
    from assistant.scripting import Response, ask

__version__ = "0.2.0"
__all__ = ["Failure", "Response", "Result", "Stated", "Turn", "ask", "tool"]

_MODULES = {"Failure": "errors", "Response": "scripting", "ask": "scripting"}


def __getattr__(name: str) -> object:
    """The public names are imported when they are asked for, so that start-up does not pay for them."""
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(f"assistant.{_MODULES.get(name, 'core.tool')}"), name)

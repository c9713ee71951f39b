"""A personal assistant for the terminal."""

__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    """`from assistant import tool` is all that a user's tool file needs, and start-up does not pay for it."""
    if name in ("tool", "Stated", "Result", "Turn"):
        from assistant.core import tool

        return getattr(tool, name)
    raise AttributeError(name)

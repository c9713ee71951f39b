"""What a small model is taught about each built-in tool, from the features' `routing.toml` files and the one here."""

from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

from assistant.feature_table import FEATURES, folder_of

REPLY = "reply"
CANNOT = "cannot"
FOLLOW_UP = "follow_up"


class Writing(Struct, frozen=True, forbid_unknown_fields=True):
    """How the model is asked for a parameter that is written apart from the call."""

    parameter: str
    instructions: str
    examples: tuple[tuple[str, str], ...] = ()
    grammar: str = ""
    idle: str = ""
    """A pattern for what would give the tool nothing to do. The message then gets a reply."""
    second_grammar: str = ""
    """A stricter one for the try after an error."""
    names: str = ""
    """A pattern for what `$names` stands for: in the material, or for the second grammar, in the error."""


class Route(Struct, frozen=True, forbid_unknown_fields=True):
    use: str = ""
    """When to call it, in a few words."""
    parameters: tuple[str, ...] = ()
    """Those that the model writes in the call."""
    copied: tuple[str, ...] = ()
    """Those whose words must come from the conversation, as `Stated` ones' must."""
    whole: tuple[str, ...] = ()
    """Those that get the user's whole message."""
    fixed: dict[str, bool] = {}
    """Values that the model may not choose."""
    needs: str = ""
    """A `module:function` that gives what the tool works on. With nothing there, the tool is not offered."""
    written: Writing | None = None
    after: str = ""
    """A tool that must first show the model the file at `path`. What is written is then edits to its lines."""
    attached: str = ""
    """The kind of attachment that it answers questions about. Its `path`, if it has one, is that attachment."""
    fetches: bool = False
    """It looks for material, which is needless when the message brings some."""
    acts: bool = False
    """It changes something, so a reply that claims to have done the same is false."""
    related: tuple[str, ...] = ()
    """Tools that a follow-up may need next."""
    examples: tuple[tuple[str, ...], ...] = ()
    """Each is a short conversation: a message, its calls, the next message, and so on."""
    requests: tuple[str, ...] = ()
    """Model-labelled messages, from which the shortlist is learnt."""


@cache
def routes() -> dict[str, Route]:
    files = [*(folder_of(feature) / "routing.toml" for feature in FEATURES), Path(__file__).with_name("routing.toml")]
    tables = (msgspec.toml.decode(file.read_bytes(), type=dict[str, Route]) for file in files if file.exists())
    return {name: route for table in tables for name, route in table.items()}


def route_of(name: str) -> Route:
    return routes().get(name, Route())

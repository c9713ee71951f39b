"""What a model supplies and a builder lays out."""

import re

from msgspec import Struct

NAVY, TEAL, AMBER, INK, GREY, MIST = "14304F", "0F8B8D", "F2A541", "1F2933", "5F6B7A", "F1F5F8"
SERIES_COLOURS = (TEAL, AMBER, NAVY, "D1495B", "7768AE", "66A182")

_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


class Point(Struct, frozen=True):
    label: str
    text: str


class Section(Struct, frozen=True):
    heading: str
    message: str
    """On a slide, its one idea; in a document, the section's prose."""
    points: list[Point]


class Piece(Struct, frozen=True):
    """A presentation or a document."""

    title: str
    subtitle: str
    sections: list[Section]


class Table(Struct, frozen=True):
    title: str
    columns: list[str]
    rows: list[list[str]]


def storable(text: str) -> str:
    """The text without the characters that Office files cannot hold."""
    return _NOT_IN_XML.sub(" ", text)

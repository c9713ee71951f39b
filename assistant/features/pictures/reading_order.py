"""Scattered pieces of text as lines, so that a label stays with its amount even in a tilted photo."""

from cmath import phase, rect
from collections.abc import Sequence

from msgspec import Struct

from assistant.features.pictures.ocr import Piece


class _Placed(Struct, frozen=True):
    text: str
    x: float
    y: float
    height: float


def in_reading_order(pieces: Sequence[Piece]) -> str:
    lines: list[list[_Placed]] = []
    for piece in sorted(_levelled(pieces), key=lambda each: each.y):
        if lines and piece.y - lines[-1][0].y < 0.6 * min(piece.height, lines[-1][0].height):
            lines[-1].append(piece)
        else:
            lines.append([piece])
    return "\n".join(" ".join(piece.text for piece in sorted(line, key=lambda each: each.x)) for line in lines)


def _levelled(pieces: Sequence[Piece]) -> list[_Placed]:
    """Each piece's centre once the page is turned level. Long pieces show the tilt best, so they count most."""
    outlines = [[complex(*corner) for corner in piece.corners] for piece in pieces]
    tops = [outline[1] - outline[0] for outline in outlines]
    level = rect(1, -phase(sum(top * abs(top) ** 2 for top in tops)))
    placed = []
    for piece, outline in zip(pieces, outlines, strict=True):
        centre = sum(outline) / len(outline) * level
        placed.append(_Placed(piece.text, centre.real, centre.imag, abs(outline[3] - outline[0])))
    return placed

"""Reading the text in a picture, with the models that come inside RapidOCR."""

from cmath import phase, rect
from collections.abc import Sequence
from functools import lru_cache
from math import sqrt
from typing import Any

from msgspec import Struct
from PIL import Image, ImageOps

from assistant.models.host.control import Unloading
from assistant.models.host.resident import resident
from assistant.system.requirements import require
from assistant.text.pixels import encoded

_LONGEST_SIDE = 6000
_MOST_PIXELS = 1_800_000  # Each million takes 180 MB while it is read. At this, 9-point type on A4 is still read.
_LEAST_CONFIDENCE = 0.7


class Piece(Struct, frozen=True):
    text: str
    corners: list[tuple[float, float]]
    """Clockwise from the top left."""


class _Placed(Struct, frozen=True):
    text: str
    x: float
    y: float
    height: float


def text_in(picture: Image.Image) -> str:
    require("ocr")
    if (scale := sqrt(_MOST_PIXELS / (picture.width * picture.height))) < 1:
        picture = ImageOps.scale(picture, scale)
    return in_reading_order(read_text(encoded(picture, side=_LONGEST_SIDE)[0]))


@resident
def read_text(image: bytes) -> list[Piece]:
    return _pieces(image)


@lru_cache(maxsize=40)  # A follow-up question from another command reads the same pages.
def _pieces(image: bytes) -> list[Piece]:
    with _reader() as reader:
        found = reader(image)
    if not found.txts:
        return []
    return [Piece(text, [(x, y) for x, y in box.tolist()]) for text, box in zip(found.txts, found.boxes, strict=True)]


@Unloading
def _reader() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.text_score": _LEAST_CONFIDENCE,
            "Global.max_side_len": _LONGEST_SIDE,
            # By default the short side is blown up to 736 pixels, which makes a thin strip enormous.
            "Det.limit_side_len": 32,
        }
    )


def in_reading_order(pieces: Sequence[Piece]) -> str:
    """Scattered pieces as lines, so that a label stays with its amount even in a tilted photo."""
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

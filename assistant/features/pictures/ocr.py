"""Reading the text in a picture, with the models that come inside RapidOCR."""

from typing import Any

from msgspec import Struct

from assistant.models.host.resident import resident
from assistant.models.unloading import Lapsing

LONGEST_SIDE = 6000
_LEAST_CONFIDENCE = 0.7


class Piece(Struct, frozen=True):
    text: str
    corners: list[tuple[float, float]]
    """Clockwise from the top left."""


@resident
def read_text(image: bytes) -> list[Piece]:
    with _reader() as reader:
        found = reader(image)
    if not found.txts:
        return []
    return [Piece(text, [(x, y) for x, y in box.tolist()]) for text, box in zip(found.txts, found.boxes, strict=True)]


@Lapsing
def _reader() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.text_score": _LEAST_CONFIDENCE,
            "Global.max_side_len": LONGEST_SIDE,
            # By default the short side is blown up to 736 pixels, which makes a thin strip enormous.
            "Det.limit_side_len": 32,
        }
    )

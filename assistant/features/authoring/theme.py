"""An empty 16:9 presentation whose colours and placeholders live in the theme, so that slides added later match."""

import re
from typing import Any

from pptx import Presentation
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.util import Inches, Length

from assistant.features.authoring.content import INK, MIST, NAVY, SERIES_COLOURS

WIDTH, HEIGHT, MARGIN = 13.333, 7.5, 0.8
COVER, TITLE_AND_TEXT = 0, 1

Box = tuple[float, float, float, float]
"""Left, top, width and height, in inches."""

_COLOURS = {"dk1": INK, "dk2": NAVY, "lt2": MIST} | {f"accent{n}": each for n, each in enumerate(SERIES_COLOURS, 1)}


def themed_presentation() -> Any:
    deck: Any = Presentation()
    stretch = Inches(WIDTH) / deck.slide_width
    deck.slide_width, deck.slide_height = Inches(WIDTH), Inches(HEIGHT)
    deck.element.sldSz.attrib.pop("type", None)
    for page in (*deck.slide_layouts, deck.slide_master):
        for shape in (each for each in page.placeholders if each.element.xpath("p:spPr/a:xfrm")):
            left, top, width, height = shape.left, shape.top, shape.width, shape.height
            shape.left, shape.top, shape.width, shape.height = int(left * stretch), top, int(width * stretch), height
    master = deck.slide_master
    place(master.placeholders[0], (MARGIN, 0.5, WIDTH - 2 * MARGIN, 1.0))
    (style,) = master.element.xpath("//p:titleStyle/a:lvl1pPr")
    style.set("algn", "l")
    style.find("{*}defRPr").attrib.update({"sz": "3400", "b": "1"})
    style.find(".//{*}schemeClr").set("val", "tx2")
    theme = master.part.part_related_by(RELATIONSHIP_TYPE.THEME)
    xml = theme.blob.decode()
    for name, colour in _COLOURS.items():
        xml = re.sub(f"<a:{name}>.*?</a:{name}>", f'<a:{name}><a:srgbClr val="{colour}"/></a:{name}>', xml, flags=re.S)
    flat = "<a:effectStyle><a:effectLst/></a:effectStyle>"
    theme.blob = re.sub("<a:effectStyle>.*?</a:effectStyle>", flat, xml, flags=re.S).encode()
    return deck


def place(shape: Any, box: Box) -> None:
    shape.left, shape.top, shape.width, shape.height = lengths(box)


def lengths(box: Box) -> list[Length]:
    return [Inches(each) for each in box]

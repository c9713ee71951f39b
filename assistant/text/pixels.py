"""From a picture file to plain upright pixels, and back to bytes that carry nothing else."""

import warnings
import zlib
from contextlib import suppress
from io import BytesIO
from math import sqrt
from typing import cast

from PIL import Image, ImageOps, ImageStat
from PIL.TiffImagePlugin import TiffImageFile

from assistant.errors import BadArguments
from assistant.phrases import say
from assistant.text.documents.reading import is_picture

_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "HEIF")
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError)
_MOST_PIXELS = 120_000_000
_LONGEST_SIDE = 65_535
_MOST_COLOURS_IN_A_DRAWING = 4096
_PALE = 200


def upright(data: bytes, name: str, *, pixels: int) -> Image.Image:
    """The picture's first frame in RGB, the right way up, with at most that many pixels and no metadata."""
    if not is_picture(data):
        raise BadArguments(say("pictures.not_a_picture", name=name))
    try:
        with warnings.catch_warnings(action="ignore"), _open(data) as picture:
            if picture.width * picture.height > _MOST_PIXELS or max(picture.size) > _LONGEST_SIDE:
                raise Image.DecompressionBombError
            picture.draft(None, _size_within(picture, pixels))
            ImageOps.exif_transpose(picture, in_place=True)
            plain = _in_eight_bits(picture)
            return _flattened(plain.resize(_size_within(plain, pixels), reducing_gap=2))
    except Image.DecompressionBombError:
        limits = {"megapixels": _MOST_PIXELS // 10**6, "side": _LONGEST_SIDE}
        raise BadArguments(say("pictures.too_large", name=name, **limits)) from None
    except _DAMAGE:
        raise BadArguments(say("pictures.damaged", name=name)) from None


def page_count(data: bytes) -> int:
    """Of a picture that `upright` has read. An animation is one page."""
    with _open(data) as picture, suppress(*_DAMAGE):
        if isinstance(picture, TiffImageFile):
            return picture.n_frames
    return 1


def encoded(picture: Image.Image, *, side: int, most_bytes: int = 5_000_000) -> tuple[bytes, str]:
    """The bytes and their media type: PNG for screenshots and drawings, where that fits, and else JPEG."""
    picture = picture.copy()
    picture.thumbnail((side, side))
    if picture.getcolors(_MOST_COLOURS_IN_A_DRAWING) and len(data := _saved(picture, "PNG")) <= most_bytes:
        return data, "image/png"
    while len(data := _saved(picture, "JPEG")) > most_bytes:
        picture = ImageOps.scale(picture, 0.95 * sqrt(most_bytes / len(data)))
    return data, "image/jpeg"


def _open(data: bytes) -> Image.Image:
    from pillow_heif import register_heif_opener

    register_heif_opener()
    return Image.open(BytesIO(_without_bad_extras(data) if data.startswith(b"\x89PNG") else data), formats=_FORMATS)


def _without_bad_extras(png: bytes) -> bytes:
    """Browsers pass over an optional chunk whose checksum is wrong, where Pillow refuses the picture."""
    kept, at = [png[:8]], 8
    while chunk := png[at : at + 12 + int.from_bytes(png[at : at + 4])]:
        if not chunk[4:5].islower() or zlib.crc32(chunk[4:-4]) == int.from_bytes(chunk[-4:]):
            kept.append(chunk)
        at += len(chunk)
    return b"".join(kept)


def _size_within(picture: Image.Image, pixels: int) -> tuple[int, int]:
    scale = min(1, sqrt(pixels / (picture.width * picture.height)))
    return max(1, int(picture.width * scale)), max(1, int(picture.height * scale))


def _in_eight_bits(picture: Image.Image) -> Image.Image:
    if picture.mode[0] in "IF":
        # Pillow clips deep greys instead of scaling them, which leaves a scan all white.
        deep = picture.convert("F")
        scale = 255 / (cast(float, deep.getextrema()[1]) or 1)
        return deep.point(lambda value: value * scale).convert("RGB")
    return picture.convert("RGBA" if picture.has_transparency_data else "RGB")


def _flattened(picture: Image.Image) -> Image.Image:
    """A fresh image, so without metadata, on a background against which the visible parts stand out."""
    opacity = picture.getchannel("A") if picture.mode == "RGBA" else None
    pale = opacity is not None and ImageStat.Stat(picture.convert("L"), opacity).mean[0] > _PALE
    flat = Image.new("RGB", picture.size, "dimgray" if pale else "white")
    flat.paste(picture, mask=opacity)
    return flat


def _saved(picture: Image.Image, kind: str) -> bytes:
    buffer = BytesIO()
    picture.save(buffer, kind, quality=82, compress_level=3)
    return buffer.getvalue()

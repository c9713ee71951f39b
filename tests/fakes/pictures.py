"""Pictures to test with."""

from io import BytesIO

from PIL import Image, ImageDraw, ImageFont

RECEIPT = [
    ("2 Fish and chips", "31.00"),
    ("1 Caesar salad", "12.50"),
    ("3 Lemonade", "10.50"),
    ("Subtotal", "54.00"),
    ("Tax", "4.32"),
    ("TOTAL", "58.32"),
    ("Cash", "60.00"),
    ("Change", "1.68"),
]


def saved(picture, kind="PNG", **options):
    buffer = BytesIO()
    picture.save(buffer, kind, **options)
    return buffer.getvalue()


def opened(data):
    return Image.open(BytesIO(data))


def two_colours(size=(80, 40)):
    """Red above blue."""
    picture = Image.new("RGB", size, "blue")
    picture.paste("red", (0, 0, size[0], size[1] // 2))
    return picture


def receipt(rows=RECEIPT, tilt=0):
    picture = Image.new("RGB", (700, 200 + 60 * len(rows)), "white")
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(34)
    pen.text((350, 30), "HARBOUR CAFE", "black", font, "ma")
    for number, (label, amount) in enumerate(rows):
        pen.text((40, 130 + 60 * number), label, "black", font)
        pen.text((660, 130 + 60 * number), amount, "black", font, "ra")
    return picture.rotate(tilt, Image.Resampling.BICUBIC, expand=True, fillcolor="gray")

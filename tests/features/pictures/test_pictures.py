import os
import struct
import zlib

import pytest
from PIL import ExifTags, Image, ImageDraw
from pillow_heif import register_heif_opener

from assistant.core.events import Notice, Picture
from assistant.core.messages import Attachment, Result, ToolCall, from_tool, from_user
from assistant.core.model import Request
from assistant.errors import BadArguments, ImagesRefused, Passing
from assistant.features.pictures import attaching, vision
from assistant.features.pictures.attaching import attach_picture, put_in_words
from assistant.features.pictures.hooks import HOOKS
from assistant.store import conversations
from assistant.system import requirements
from assistant.text.documents.reading import is_audio, is_picture
from tests.fakes.model import ScriptedModel
from tests.fakes.pictures import RECEIPT, opened, receipt, saved, two_colours

register_heif_opener()


@pytest.fixture
def attach(make_turn):
    return lambda data, name="photo": attach_picture(make_turn(ScriptedModel(sees=True)), name, data)


@pytest.fixture
def offline(monkeypatch):
    def prepare(emit):
        raise Passing("The hub is down.")

    monkeypatch.setattr(vision, "prepare", prepare)


def is_red_above_blue(data):
    picture = opened(data).convert("RGB")
    top, bottom = picture.getpixel((5, 3)), picture.getpixel((5, picture.height - 4))
    return picture.width > picture.height and top[0] > 200 > top[2] and bottom[2] > 200 > bottom[0]


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "GIF", "HEIF", "TIFF", "BMP", "AVIF"])
def test_formats_are_told_by_content_and_labelled_by_what_is_sent(attach, events, kind):
    data = saved(two_colours(), kind)
    attachment = attach(data, "misnamed.heic")
    assert is_picture(data[:16]) and not is_audio(data[:16])
    assert is_red_above_blue(attachment.image)
    assert attachment.media_type == opened(attachment.image).get_format_mimetype()
    assert is_red_above_blue(next(event.image for event in events if isinstance(event, Picture)))


@pytest.mark.parametrize("text", ["BMW sales", "GIF89 is old", "ID3 tags", "OggS are", "RIFF raff and more"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_text_is_neither_picture_nor_audio(text, encoding):
    data = f"{text}, and so on and on".encode(encoding)
    assert not is_picture(data) and not is_audio(data)


@pytest.mark.parametrize("kind", ["JPEG", "TIFF", "HEIF"])
@pytest.mark.parametrize(("orientation", "stored_turn"), [(3, 180), (6, 90), (8, 270)])
def test_a_photo_is_turned_upright(attach, kind, orientation, stored_turn):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    assert is_red_above_blue(
        attach(saved(two_colours().rotate(stored_turn, expand=True), kind, exif=exif.tobytes())).image
    )


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_metadata_and_location_are_dropped(attach, kind):
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = "private"
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (59.0, 54.0, 0.0)}
    photo = Image.frombytes("RGB", (90, 90), os.urandom(90 * 90 * 3))
    data = saved(photo, kind, exif=exif, comment=b"private", xmp=b"private")
    image = attach(data).image
    assert b"private" in data and b"private" not in image
    assert not opened(image).getexif()


@pytest.mark.parametrize(("mode", "kind"), [("RGBA", "PNG"), ("P", "GIF"), ("CMYK", "JPEG"), ("LAB", "TIFF")])
def test_odd_colour_modes_keep_their_colours(attach, mode, kind):
    assert is_red_above_blue(attach(saved(two_colours().convert(mode), kind)).image)


def test_sixteen_bit_greys_are_not_washed_out(attach):
    scan = Image.new("I;16", (20, 20), 60_000)
    scan.paste(Image.new("I;16", (10, 10), 6_000))
    darkest, palest = opened(attach(saved(scan)).image).convert("L").getextrema()
    assert darkest < 40 and palest > 220


@pytest.mark.parametrize("ink", ["black", "white"])
def test_ink_on_transparency_stays_visible(attach, ink):
    logo = Image.new("RGBA", (60, 60))
    ImageDraw.Draw(logo).rectangle((20, 20, 40, 40), ink)
    darkest, palest = opened(attach(saved(logo)).image).convert("L").getextrema()
    assert palest - darkest > 120


def test_pixels_and_bytes_are_bounded(attach):
    grain = Image.frombytes("RGB", (3000, 1000), os.urandom(9_000_000))
    image = attach(saved(grain, "BMP")).image
    assert max(opened(image).size) <= 2048 and len(image) <= 500_000


@pytest.mark.parametrize("size", [(60_000, 60_000), (12_000, 12_000), (1, 1_000_000)])
def test_absurd_dimensions_are_refused_from_the_header(attach, size):
    png = saved(two_colours())
    header = b"IHDR" + struct.pack(">II", *size) + png[24:29]
    with pytest.raises(BadArguments, match="photo is too large"):
        attach(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "GIF", "HEIF", "TIFF"])
def test_a_file_cut_short_is_called_damaged(attach, kind):
    data = saved(Image.effect_noise((64, 64), 40).convert("RGB"), kind)
    with pytest.raises(BadArguments, match="photo is damaged"):
        attach(data[: len(data) // 2])


def test_pages_that_are_left_out_are_mentioned(attach, events):
    attach(saved(two_colours(), "TIFF", save_all=True, append_images=[two_colours()] * 2))
    assert "first of the 3 pages" in events[-1].text


def test_other_files_are_refused(attach):
    with pytest.raises(BadArguments, match="not a picture"):
        attach(b"%!PS-Adobe-3.0 EPSF-3.0")


@pytest.mark.parametrize("tilt", [7, -12])
def test_each_label_stays_with_its_amount(make_turn, events, offline, tilt):
    attachment = attach_picture(make_turn(), "receipt", saved(receipt(tilt=tilt), "JPEG"))
    assert attachment.text.splitlines()[-len(RECEIPT) :] == [f"{label} {amount}" for label, amount in RECEIPT]
    assert not attachment.image
    assert not any(isinstance(event, Notice) for event in events)


def test_with_no_vision_model_a_few_words_are_still_read(make_turn, events, offline):
    assert attach_picture(make_turn(), "sign", saved(receipt(rows=[]))).text.endswith("HARBOUR CAFE")
    assert any(isinstance(event, Notice) and "The hub is down" in event.text for event in events)


def test_without_ocr_a_picture_is_still_described(make_turn, events, monkeypatch):
    monkeypatch.setitem(requirements.EXTRAS, "ocr", {"absent_module": "rapidocr"})
    monkeypatch.setattr(attaching, "_description", lambda *_: "A receipt.")
    assert attach_picture(make_turn(), "photo", saved(receipt())).text.endswith("A receipt.")
    assert any(isinstance(event, Notice) and "rapidocr" in event.text for event in events)


def test_with_no_text_and_no_vision_model_nothing_is_made_up(make_turn, offline):
    with pytest.raises(Passing):
        attach_picture(make_turn(), "photo", saved(two_colours()))


def test_a_refused_picture_is_described_by_the_real_model(make_turn, real_cache):
    try:
        vision.prepare(lambda event: None)
    except Passing as failure:
        pytest.skip(str(failure))
    picture = Image.new("RGB", (400, 400), "white")
    ImageDraw.Draw(picture).ellipse((80, 80, 320, 320), "green")
    message = from_user("What colour is the circle?", (Attachment("shape", image=saved(picture), source="/shape.png"),))
    put_in_words(make_turn(), message)
    [described] = message.attachments
    assert "green" in described.text.lower()
    assert (described.image, described.source) == (b"", "/shape.png")


def test_the_words_for_a_refused_picture_are_kept(make_turn, monkeypatch):
    looks = []
    monkeypatch.setattr(attaching, "_words_for", lambda *_: looks.append(1) or "Red above blue.")
    picture = Attachment("a.png", image=saved(two_colours()))
    messages = [
        from_user("What is it?", (picture,)),
        from_tool(ToolCall("read_file", {}), Result("a", images=(picture,))),
    ]
    for message in messages:
        conversations.append("c1", message)
    for _ in range(2):
        HOOKS.recover(make_turn(), Request("", messages), ImagesRefused("No pictures."))
    assert len(looks) == 2
    for message in (*messages, *conversations.messages("c1")):
        assert ("Red above blue." in message.for_model(), message.pictures) == (True, ())


def test_an_optional_part_with_a_wrong_checksum_is_passed_over(attach):
    png = saved(two_colours())
    assert opened(attach(png[:33] + b"\0\0\0\3tEXta\0b\0\0\0\0" + png[33:]).image).size == (80, 40)

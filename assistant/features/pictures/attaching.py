"""A picture as an attachment: itself for a model that sees, and put into words for one that does not."""

from msgspec import structs
from PIL import Image

from assistant.core.events import Notice, Picture, Progress
from assistant.core.messages import Attachment, Message
from assistant.core.turn import Turn
from assistant.errors import Failure, MissingSetup
from assistant.features.pictures import ocr, vision
from assistant.models.choice import profile_in_use
from assistant.phrases import language_of, say
from assistant.text.pixels import encoded, page_count, upright

_PIXELS = 2048 * 1536
_SENT_SIDE = 2048
_SENT_BYTES = 500_000
_PREVIEW_SIDE = 256
_LINES_OF_A_DOCUMENT = 6
_MOSTLY_TEXT = 60  # Characters.
_KIND, _DETAIL = "What kind of picture is this? Answer in one short sentence.", "Describe this image in detail."


def attach_picture(turn: Turn, name: str, data: bytes, question: str = "") -> Attachment:
    """`question` is what the user asks about it, so that the vision model can look for that too."""
    picture = upright(data, name, pixels=_PIXELS)
    turn.emit(Picture(encoded(picture, side=_PREVIEW_SIDE)[0]))
    if (pages := page_count(data)) > 1:
        turn.emit(Notice(say("pictures.first_page_only", name=name, pages=pages), warning=True))
    if not ((profile := profile_in_use(turn.model)) and profile.sees):
        return Attachment(name, _words_for(turn, name, picture, question))
    image, media_type = encoded(picture, side=_SENT_SIDE, most_bytes=_SENT_BYTES)
    return Attachment(name, image=image, media_type=media_type)


def put_in_words(turn: Turn, message: Message) -> None:
    """Replace the message's pictures with what they show."""

    def described(each: Attachment, question: str = "") -> Attachment:
        text = _words_for(turn, each.name, upright(each.image, each.name, pixels=_PIXELS), question)
        return structs.replace(each, text=text, image=b"", media_type="")

    if message.result:
        message.text = "\n\n".join((message.text, *(described(each).text for each in message.result.images)))
        message.result = structs.replace(message.result, text=message.text, images=())
    else:
        message.attachments = tuple(
            described(each, message.text) if each.image else each for each in message.attachments
        )


def _words_for(turn: Turn, name: str, picture: Image.Image, question: str) -> str:
    try:
        turn.emit(Progress(say("pictures.looking", name=name)))
        try:
            text = ocr.text_in(picture)
        except MissingSetup as failure:
            turn.emit(Notice(str(failure), warning=True))
            text = ""
        parts = [f"Text in the picture:\n{text}"] if text else []
        if text.count("\n") + 1 >= _LINES_OF_A_DOCUMENT:
            return parts[0]  # A small vision model adds nothing to it, and calls a receipt a menu.
        try:
            parts.insert(0, f"What the picture shows: {_description(turn, name, picture, text, question)}")
        except Failure as failure:
            if not text:
                raise
            turn.emit(Notice(say("pictures.text_only", reason=failure), warning=True))
        return "\n\n".join(parts)
    finally:
        turn.emit(Progress(""))


def _description(turn: Turn, name: str, picture: Image.Image, text: str, question: str) -> str:
    folder = str(vision.prepare(turn.emit))
    turn.emit(Progress(say("pictures.looking", name=name)))
    image = encoded(picture, side=vision.SIDE)[0]
    if len(text) >= _MOSTLY_TEXT:
        # Asked for more, a small vision model misquotes the words and figures that OCR has right.
        return vision.look(folder, image, _KIND, 24, turn.cancel)
    description = vision.look(folder, image, _DETAIL, 100, turn.cancel)
    if language_of(question) != "en":
        return description
    answer = vision.look(folder, image, question[:300], 48, turn.cancel)
    return description if answer in description else f"{description} {answer}"

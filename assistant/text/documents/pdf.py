"""PDF. PDFium gives every word and filled field, and pdf-inspector the tables."""

import ctypes
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any

import pdf_inspector
import pypdfium2
from pypdfium2 import raw

from assistant.errors import Failure
from assistant.phrases import say
from assistant.text.documents.document import Part, Scan, gathered, markdown_parts

if TYPE_CHECKING:
    from PIL.Image import Image

MOST_PAGES = 3000

_SCAN_SIDE = 2000  # Pixels: about 170 to the inch on A4.
_SHARE_OF_A_PICTURE, _SHARE_OF_A_SCAN = 0.1, 0.4
_LONGEST_STAMP = 300  # Characters that a scanner or a court may have typed over a scan.
_STRUCTURE = re.compile(r"^\|-|<s>|~~", re.MULTILINE)
_WORD = re.compile(r"[^\W_]+")

_one_at_a_time = threading.Lock()  # PDFium is not thread-safe, even across documents.


def pdf_parts(name: str, data: bytes) -> tuple[Part, ...]:
    with _one_at_a_time, closing(_opened(name, data)) as pdf:
        if len(pdf) > MOST_PAGES:
            raise Failure(say("documents.too_many_pages", name=name, pages=MOST_PAGES))
        return gathered(name, _pages(pdf, data)).parts


def picture_of(scan: Scan) -> Image:
    with _one_at_a_time, closing(_opened("", scan.pdf)) as pdf:
        page = pdf[scan.number - 1]
        picture: Image = page.render(scale=_SCAN_SIDE / max(page.get_size())).to_pil().convert("RGB")
        return picture


def _opened(name: str, data: bytes) -> pypdfium2.PdfDocument:
    try:
        pdf = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            raise Failure(say("documents.locked", name=name)) from None
        raise
    pdf.init_forms()
    return pdf


def _pages(pdf: pypdfium2.PdfDocument, data: bytes) -> Iterator[Part]:
    layouts = {}
    with suppress(ValueError):  # It is stricter than PDFium, and the words matter more than their layout.
        layouts = {each.page + 1: each for each in pdf_inspector.extract_pages_markdown_bytes(data).pages}
    for number in range(1, len(pdf) + 1):
        place = say("documents.page", number=number)
        try:
            with closing(pdf[number - 1]) as page:
                yield from _page(page, layouts.get(number), place, Scan(data, number))
                yield Part("\n".join(dict.fromkeys(_written_on(pdf, page))), place, number=number)
        except pypdfium2.PdfiumError:
            yield Part(say("documents.part_damaged"), place, number=number, omission=True)


def _page(page: pypdfium2.PdfPage, layout: Any, place: str, scan: Scan) -> Iterator[Part]:
    # PDFium marks the hyphen of a word that was broken across two lines.
    text = re.sub("[\ufffe\x02\r]", "", page.get_textpage().get_text_range()).strip()
    shares = _picture_shares(page)
    drawn = not text and raw.FPDFPage_CountObjects(page) > 0
    # It takes the rows of dots in a table of contents for a font that cannot be decoded.
    garbled = layout and "garbled" in (layout.ocr_reason or "") and "....." not in text.replace(" ", "")
    if drawn or garbled or (sum(shares) > _SHARE_OF_A_SCAN and len(text) < _LONGEST_STAMP):
        yield Part(text, place, number=scan.number)
        yield Part(say("documents.scan_not_read"), place, number=scan.number, scan=scan, omission=True)
        return
    if layout and _STRUCTURE.search(layout.markdown):
        yield from markdown_parts(re.sub("</?s>", "~~", layout.markdown), place, scan.number)
        # It drops what it takes for a page's number or footer.
        kept = "".join(_WORD.findall(layout.markdown))
        text = "\n".join(line for line in text.split("\n") if any(word not in kept for word in _WORD.findall(line)))
    yield Part(text, place, number=scan.number)
    if count := sum(_SHARE_OF_A_PICTURE < share < 0.9 for share in shares):  # A larger one is a background.
        yield Part(say("documents.pictures_not_read", count=count), place, number=scan.number, omission=True)


def _picture_shares(page: pypdfium2.PdfPage) -> list[float]:
    """How much of the page each picture covers."""
    width, height = page.get_size()
    bounds = (each.get_bounds() for each in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    return [(right - left) * (top - bottom) / (width * height or 1) for left, bottom, right, top in bounds]


def _written_on(pdf: pypdfium2.PdfDocument, page: pypdfium2.PdfPage) -> Iterator[str]:
    """Filled fields, and the notes and typing that were added in a viewer."""
    for at in range(raw.FPDFPage_GetAnnotCount(page)):
        mark = raw.FPDFPage_GetAnnot(page, at)
        kind = raw.FPDFAnnot_GetSubtype(mark)
        shown = kind != raw.FPDF_ANNOT_LINK and not raw.FPDFAnnot_GetFlags(mark) & raw.FPDF_ANNOT_FLAG_HIDDEN
        if shown and kind == raw.FPDF_ANNOT_WIDGET:
            yield from _field(pdf.formenv, mark)
        elif shown and (text := _string(raw.FPDFAnnot_GetStringValue, mark, b"Contents")):
            yield text if kind == raw.FPDF_ANNOT_FREETEXT else say("documents.comment", text=text)
        raw.FPDFPage_CloseAnnot(mark)


def _field(form: Any, mark: Any) -> Iterator[str]:
    if not form:  # A page that was copied out of a form keeps its fields, but is no form.
        name, value = (_string(raw.FPDFAnnot_GetStringValue, mark, key) for key in (b"T", b"V"))
    else:
        name = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, mark)
        name = name or _string(raw.FPDFAnnot_GetFormFieldName, form, mark)
        value = _string(raw.FPDFAnnot_GetFormFieldValue, form, mark)
        is_radio = raw.FPDFAnnot_GetFormFieldType(form, mark) == raw.FPDF_FORMFIELD_RADIOBUTTON
        if is_radio and not raw.FPDFAnnot_IsChecked(form, mark):
            return
    if value:
        yield f"{name}: {value}"


def _string(function: Callable[..., int], *arguments: object) -> str:
    size = function(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    function(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw[:-2].decode("utf-16-le", errors="replace").replace("\r", "\n").strip()

"""PDF."""

import threading
from collections.abc import Iterator
from contextlib import closing

import pypdfium2

from assistant.errors import Failure
from assistant.phrases import say
from assistant.text.documents.document import Part, gathered

MOST_PAGES = 3000

_one_at_a_time = threading.Lock()  # PDFium is not thread-safe, even across documents.


def pdf_parts(name: str, data: bytes) -> tuple[Part, ...]:
    with _one_at_a_time, closing(_opened(name, data)) as pdf:
        if len(pdf) > MOST_PAGES:
            raise Failure(say("documents.too_many_pages", name=name, pages=MOST_PAGES))
        parts = gathered(name, _pages(pdf)).parts
    if not parts:
        raise Failure(say("documents.scanned", name=name))
    return parts


def _opened(name: str, data: bytes) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise Failure(say("documents.locked", name=name)) from None
        raise


def _pages(pdf: pypdfium2.PdfDocument) -> Iterator[Part]:
    for number, page in enumerate(pdf, 1):
        with closing(page):
            text = page.get_textpage().get_text_range()
        # PDFium marks the hyphen of a word that was broken across two lines.
        joined = text.replace("\ufffe", "").replace("\x02", "").replace("\r\n", "\n")
        yield Part(joined.strip(), say("documents.page", number=number), number=number)

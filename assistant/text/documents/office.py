"""Word, PowerPoint, Excel, OpenDocument, RTF and EPUB, which anydoc turns into Markdown."""

import re
from collections.abc import Iterator

import anydoc

from assistant.errors import Failure
from assistant.phrases import say
from assistant.text.documents.document import NotADocument, Part, label, markdown_parts, sections
from assistant.text.documents.retouching import NEW_SLIDE, Retouched, retouched


def office_parts(name: str, data: bytes) -> Iterator[Part]:
    try:
        file = retouched(name, data)
        # `ocr` stays at "reject": its other value would upload the file.
        markdown = anydoc.to_markdown_bytes(file.data, ocr="reject")
    except anydoc.EncryptedError:
        raise Failure(say("documents.locked", name=name)) from None
    except anydoc.UnsupportedError:
        raise NotADocument(name) from None
    except anydoc.ResourceLimitError:
        raise Failure(say("documents.unpacks_too_large", name=name)) from None
    if anydoc.format_from_bytes(data) in ("xlsx", "ods"):
        yield from _sheets(markdown, file)
    elif NEW_SLIDE in markdown:
        for number, text in enumerate(re.split(f"^.*{NEW_SLIDE}", markdown, flags=re.MULTILINE)[1:], 1):
            yield from markdown_parts(text, say("documents.slide", number=number), number)
    else:
        yield from sections(markdown)
    yield Part("\n".join(dict.fromkeys(file.remarks)), say("documents.margins"))
    yield Part(" ".join(dict.fromkeys(file.omissions)), say("documents.margins"), omission=True)


def _sheets(markdown: str, file: Retouched) -> Iterator[Part]:
    """Each sheet is under a heading, unless it is the only one."""
    only, *pieces = re.split(r"^## (.*)\n", markdown, flags=re.MULTILINE)
    for title, text in ((file.first_sheet, only), *zip(pieces[::2], pieces[1::2], strict=True)):
        yield from markdown_parts(text, say("documents.sheet", title=label(title)))

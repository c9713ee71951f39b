"""Word, PowerPoint, Excel, OpenDocument, RTF and EPUB, which anydoc turns into Markdown.

A file is first retouched to say what its own program shows. anydoc would run hidden and deleted text into the rest,
lose where slides begin, and pass over margins and comments.
"""

import io
import re
import struct
import zipfile
from collections.abc import Callable, Iterator
from typing import Any
from xml.sax.saxutils import escape

import anydoc
import olefile
from lxml import etree
from msgspec import Struct

from assistant.errors import Failure
from assistant.phrases import say
from assistant.text.documents.document import NotADocument, Part, label, markdown_parts, sections

LARGEST_UNPACKED = 400_000_000
LARGEST_XML = 100_000_000
_NEW_SLIDE = "\ue000\ue001"  # From Unicode's private area.

_MOST_MEMBERS = 20_000
_PICTURE = re.compile(r"(?:.*/media|Pictures)/.*\.(?:png|jpe?g|gif|tiff?|bmp|webp)", re.IGNORECASE)
_OPEN_DOCUMENT = "urn:oasis:names:tc:opendocument:xmlns"
_NAMES = {
    "w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main",
    "p": "http://schemas.openxmlformats.org/presentationml/2006/main",
    "a": "http://schemas.openxmlformats.org/drawingml/2006/main",
    "draw": f"{_OPEN_DOCUMENT}:drawing:1.0",
    **{each: f"{_OPEN_DOCUMENT}:{each}:1.0" for each in ("office", "style", "table", "text", "presentation")},
}
_HIDING_PROPERTIES = (0x0800, 0x083C)  # sprmCFRMarkDel and sprmCFVanish, in [MS-DOC].
_SHEET, _ROW, _COLUMN = 0x85, 0x208, 0x7D
_HIDING_FLAGS = {_SHEET: (4, 3), _ROW: (12, 0x20), _COLUMN: (8, 1)}  # The byte in the record, and its bits.


class _Retouched(Struct):
    data: bytes
    remarks: list[str] = []
    """Headers, footers and comments."""
    omissions: list[str] = []
    first_sheet: str = "1"


def office_parts(name: str, data: bytes) -> Iterator[Part]:
    try:
        file = _retouched(name, data)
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
    elif _NEW_SLIDE in markdown:
        for number, text in enumerate(re.split(f"^.*{_NEW_SLIDE}", markdown, flags=re.MULTILINE)[1:], 1):
            yield from markdown_parts(text, say("documents.slide", number=number), number)
    else:
        yield from sections(markdown)
    yield Part("\n".join(dict.fromkeys(file.remarks)), say("documents.margins"))
    yield Part(" ".join(dict.fromkeys(file.omissions)), say("documents.margins"), omission=True)


def _sheets(markdown: str, file: _Retouched) -> Iterator[Part]:
    """Each sheet is under a heading, unless it is the only one."""
    only, *pieces = re.split(r"^## (.*)\n", markdown, flags=re.MULTILINE)
    for title, text in ((file.first_sheet, only), *zip(pieces[::2], pieces[1::2], strict=True)):
        yield from markdown_parts(text, say("documents.sheet", title=label(title)))


def _retouched(name: str, data: bytes) -> _Retouched:
    file = _Retouched(data)
    if data.startswith(b"PK"):
        _retouch_package(name, file)
    elif data.startswith(olefile.MAGIC):
        _retouch_binary(file)
    return file


def _retouch_package(name: str, file: _Retouched) -> None:
    written = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(file.data)) as source, zipfile.ZipFile(written, "w") as target:
        # `zipfile` never unpacks more than a member declares, so the declared sizes can be trusted.
        sizes = {member.filename: member.file_size for member in source.infolist()}
        markup = sum(size for member, size in sizes.items() if member.endswith(".xml"))
        if len(sizes) > _MOST_MEMBERS or markup > LARGEST_XML or sum(sizes.values()) > LARGEST_UNPACKED:
            raise Failure(say("documents.unpacks_too_large", name=name))
        for member in sizes:
            retouch = next((each for pattern, each in _BY_MEMBER.items() if re.fullmatch(pattern, member)), None)
            try:
                content = b"" if _PICTURE.fullmatch(member) else source.read(member)
                target.writestr(member, retouch(content, file) if retouch else content)
            except etree.XMLSyntaxError, zipfile.BadZipFile:
                file.omissions.append(say("documents.part_damaged"))
                if retouch is _slide:  # The later slides keep their numbers.
                    target.writestr(member, _slide(_EMPTY_SLIDE, file))
    if count := sum(bool(_PICTURE.fullmatch(member)) for member in sizes):
        file.omissions.append(say("documents.pictures_not_read", count=count))
    file.data = written.getvalue()


def _word(content: bytes, file: _Retouched) -> bytes:
    root = _tree(content)
    for run in _all(root, "//w:r[w:rPr/w:vanish[not(@w:val='0' or @w:val='false')]]"):
        run.clear()
        file.omissions.append(say("documents.hidden_left_out"))
    for text in _all(root, "//w:r[w:rPr/w:vertAlign/@w:val='superscript']/w:t[1]"):
        _raise(text)
    return _bytes(root)


def _margin(content: bytes, file: _Retouched) -> bytes:
    file.remarks += filter(None, ("".join(_all(each, ".//w:t/text()")) for each in _all(_tree(content), "//w:p")))
    return content


def _comments(content: bytes, file: _Retouched) -> bytes:
    for comment in _tree(content).iter("{*}comment", "{*}cm"):
        text = " ".join(each.text for each in comment.iter("{*}t", "{*}text") if each.text)
        file.remarks.append(say("documents.comment", text=f"{comment.get('ref', '')} {text}".strip()))
    return content


def _slide(content: bytes, file: _Retouched) -> bytes:
    root = _tree(content)
    for text in _all(root, "//a:r[a:rPr/@baseline > 0]/a:t"):
        _raise(text)
    opening = _NEW_SLIDE + say("documents.hidden_slide") * (root.get("show") in ("0", "false"))
    for shapes in _all(root, "p:cSld/p:spTree"):
        shapes.insert(0, _made(f"<p:sp><p:txBody><a:p><a:r><a:t>{escape(opening)}</a:t></a:r></a:p></p:txBody></p:sp>"))
    return _bytes(root)


def _workbook(content: bytes, file: _Retouched) -> bytes:
    sheets = list(_tree(content).iter("{*}sheet"))
    shown = [sheet.get("name", "") for sheet in sheets if sheet.get("state", "visible") == "visible"]
    file.first_sheet = next(iter(shown), "")
    file.omissions += [say("documents.hidden_left_out")] * (len(shown) < len(sheets))
    return content


def _sheet(content: bytes, file: _Retouched) -> bytes:
    """A sheet may be too large for a tree. One that no spreadsheet has opened yet has formulas without results."""
    if re.search(rb' hidden="(?:1|true)"', content):
        file.omissions.append(say("documents.hidden_left_out"))
    unworked = rb'(<c r="\w+"(?: s="\d+")?)(?: t="n")?><f>([^<]*)</f>(?:<v ?/>|<v></v>)?</c>'
    return re.sub(unworked, rb'\1 t="inlineStr"><is><t>=\2</t></is></c>', content)


def _open_document(content: bytes, file: _Retouched) -> bytes:
    root = _tree(content)

    def styled(condition: str) -> list[Any]:
        names = set(_all(root, f"//style:style[*/@{condition}]/@style:name"))
        uses = _all(root, "//@*[local-name()='style-name']") if names else []
        return [each.getparent() for each in uses if each in names]

    for note in _all(root, "//office:annotation"):
        file.remarks.append(say("documents.comment", text=" ".join(_all(note, "text:p//text()"))))
        note.clear(keep_tail=True)
    for margin in _all(root, "//style:master-page/style:*/text:p[text() or text:span]"):
        file.remarks.append("".join(margin.itertext()))
    hidden = styled("text:display='none'") + styled("table:display='false'") + list(_in_hidden_columns(root))
    for element in (*hidden, *_all(root, "//table:table-row[@table:visibility != 'visible']")):
        file.omissions.append(say("documents.hidden_left_out"))
        repeats = {key: value for key, value in element.attrib.items() if key.endswith("-repeated")}
        element.clear(keep_tail=True)
        element.attrib.update(repeats)
    for text in styled("style:text-position[starts-with(., 'super')]"):
        _raise(text)
    skipped = styled("presentation:visibility='hidden'")
    for page in _all(root, "//office:presentation/draw:page"):
        opening = _NEW_SLIDE + say("documents.hidden_slide") * (page in skipped)
        box = f"<draw:text-box><text:p>{escape(opening)}</text:p></draw:text-box>"
        page.insert(0, _made(f'<draw:frame presentation:class="title">{box}</draw:frame>'))
    if count := len(_all(root, "//draw:object")):
        file.omissions.append(say("documents.pictures_not_read", count=count))
    return _bytes(root)


def _in_hidden_columns(root: Any) -> Iterator[Any]:
    def numbered(elements: list[Any]) -> Iterator[tuple[range, Any]]:
        start = 0
        for each in elements:
            yield range(start, start := start + int(each.get(f"{{{_NAMES['table']}}}number-columns-repeated", 1))), each

    for table in _all(root, "//table:table[.//table:table-column/@table:visibility = 'collapse']"):
        columns = numbered(_all(table, ".//table:table-column"))
        hidden = {at for span, column in columns if "collapse" in column.values() for at in span}
        for row in _all(table, ".//table:table-row"):
            yield from (cell for span, cell in numbered(row) if hidden.issuperset(span))


def _retouch_binary(file: _Retouched) -> None:
    written = io.BytesIO(file.data)
    streams = olefile.OleFileIO(written, write_mode=True)
    if streams.exists("WordDocument"):
        text = bytearray(streams.openstream("WordDocument").read())
        encrypted, second_table = text[11] & 1, text[11] & 2
        if not encrypted and streams.exists(tables := "1Table" if second_table else "0Table"):
            for start, end in list(_hidden_runs(text, streams.openstream(tables).read())):
                text[start:end] = _blanked(text[start:end])
                file.omissions.append(say("documents.hidden_left_out"))
            if any(struct.unpack_from("<I4xI", text, 0x54)):  # The lengths of its margins and comments.
                file.omissions.append(say("documents.margins_not_read"))
            streams.write_stream("WordDocument", bytes(text))
            file.data = written.getvalue()
    elif streams.exists("Workbook"):
        _note_sheets(streams.openstream("Workbook").read(), file)


def _hidden_runs(text: bytearray, tables: bytes) -> Iterator[tuple[int, int]]:
    """Where a .doc holds deleted or hidden text, by its pages of character properties ([MS-DOC] 2.8.5 and 2.9.33)."""
    start, size = struct.unpack_from("<II", text, 0xFA)
    count = (size - 4) // 8
    for number in struct.unpack_from(f"<{count}I", tables, start + 4 * (count + 1)):
        page = text[number * 512 : (number + 1) * 512]
        edges = struct.unpack_from(f"<{page[-1] + 1}I", page)
        for run, half in enumerate(page[4 * len(edges) :][: page[-1]]):
            at, end = 2 * half + 1, 2 * half + 1 + page[2 * half] if half else 0
            while at + 2 < end:
                code, operand = struct.unpack_from("<HB", page, at)
                if code in _HIDING_PROPERTIES and operand & 1:
                    yield edges[run], edges[run + 1]
                at += 2 + (1, 1, 2, 4, 2, 2, operand + 1, 3)[code >> 13]


def _blanked(run: bytearray) -> bytes:
    """Optional hyphens, which show as nothing, in place of all but the marks of cells, paragraphs and fields."""
    wide = len(run) % 2 == 0 and (0 in run or not run.isascii())
    characters = memoryview(run).cast("H" if wide else "B")
    return b"".join(min(each, 0x1F).to_bytes(characters.itemsize, "little") for each in characters)


def _note_sheets(records: bytes, file: _Retouched) -> None:
    """An .xls's first sheet, and whether it hides any sheet, row or column, by the records of [MS-XLS]."""
    at, shown = 0, []
    while at + 4 <= len(records):
        kind, size = struct.unpack_from("<HH", records, at)
        record, at = records[at + 4 : at + 4 + size], at + 4 + size
        if kind in _HIDING_FLAGS and record[_HIDING_FLAGS[kind][0]] & _HIDING_FLAGS[kind][1]:
            file.omissions.append(say("documents.hidden_left_out"))
        elif kind == _SHEET:
            shown.append(record[8:].decode("utf-16-le" if record[7] & 1 else "latin-1", "replace"))
    file.first_sheet = next(iter(shown), "")


def _raise(element: Any) -> None:
    """So that 10² does not read as 102."""
    if (element.text or "")[:1].isdigit():
        element.text = f"^{element.text}"


def _tree(content: bytes) -> Any:
    return etree.fromstring(content, etree.XMLParser(resolve_entities=False, huge_tree=True))


def _bytes(root: Any) -> bytes:
    return bytes(etree.tostring(root, encoding="utf-8"))


def _all(element: Any, path: str) -> list[Any]:
    return list(element.xpath(path, namespaces=_NAMES))


def _made(markup: str) -> Any:
    declared = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in _NAMES.items())
    return etree.fromstring(f"<made {declared}>{markup}</made>")[0]


_EMPTY_SLIDE = _bytes(_made("<p:sld><p:cSld><p:spTree/></p:cSld></p:sld>"))
_BY_MEMBER: dict[str, Callable[[bytes, _Retouched], bytes]] = {
    r"word/(document\d*|footnotes|endnotes)\.xml": _word,
    r"word/(header|footer)\d*\.xml": _margin,
    r"(word|xl|ppt)/comments(\d*|/\w+)\.xml": _comments,
    r"ppt/slides/\w+\.xml": _slide,
    r"xl/workbook\.xml": _workbook,
    r"xl/worksheets/\w+\.xml": _sheet,
    r"(content|styles)\.xml": _open_document,
}

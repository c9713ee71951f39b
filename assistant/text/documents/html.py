"""HTML."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from lxml import etree, html

from assistant.text.documents.document import Part, sections

_DEEPEST = 100
_WIDEST_SPAN = 100
_UNSEEN = frozenset(("head", "script", "style", "template", "svg", "nav", "noscript"))
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_BLOCK = re.compile(r"p|div|br|hr|t[rdh]|table|caption|d[tdl]|[uo]l|section|article|header|footer|blockquote|address")
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def html_parts(source: str, *, main_only: bool = False) -> Iterator[Part]:
    """The title and all that a browser shows, or for a page on the web its main text, without menus and the like."""
    tree = _parsed(source)
    title = " ".join((tree.findtext(".//title") or "").split())
    text = re.sub(r" *\n[ \n]*", "\n", _markdown(tree)).replace("\v", "\n").replace("\0", " ").strip()
    if main_only:
        import trafilatura

        text = trafilatura.extract(tree, output_format="markdown", include_comments=False, favor_recall=True) or text
    return sections(text if title in text[:300] else f"{title}\n\n{text}")


class _ShallowTree:
    """Builds the tree with no tags below a depth. The parser's own builder stops reading there, and says nothing."""

    def __init__(self) -> None:
        self._builder = etree.TreeBuilder(parser=html.html_parser)
        self._builder.start("html", {})
        self._kept: list[bool] = []
        self._depth = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        kept = tag.isalnum() and tag not in ("html", "font") and (self._depth < _DEEPEST or tag in _UNSEEN)
        self._kept.append(kept)
        if kept:
            self._depth += 1
            element = self._builder.start(tag, {})
            for name, value in attributes.items():
                with suppress(ValueError):
                    element.set(name, value)
        elif _BLOCK.fullmatch(tag):
            self.data(" ")

    def end(self, tag: str) -> None:
        if self._kept.pop():
            self._depth -= 1
            self._builder.end(tag)

    def data(self, text: str) -> None:
        self._builder.data(_NOT_XML.sub("", text))

    def close(self) -> Any:
        self._builder.end("html")
        return self._builder.close()


def _parsed(source: str) -> Any:
    parser = etree.HTMLParser(target=_ShallowTree(), huge_tree=True, encoding="utf-8")
    return etree.fromstring(source.encode(errors="replace") or b" ", parser)


def _markdown(element: Any) -> str:
    tag = element.tag
    if _is_unseen(element):
        return ""
    if tag == "pre":  # These two stand in for the white space that is to be kept.
        return "\n{}\n".format(element.text_content().replace("\n", "\v").replace(" ", "\0"))
    rows = _rows(element) if tag == "table" and element.find(".//table") is None else []
    if len(rows) > 1 and max(map(len, rows)) > 1:  # Any other only lays out the page.
        lines = ["|{}|".format("|".join(row)) for row in rows]
        return "\n".join(("", element.findtext("caption") or "", lines[0], "|-|", *lines[1:], "\v"))
    pieces = (piece for child in element for piece in (_markdown(child), _spaced(child.tail)))
    text = _spaced(element.text) + "".join(pieces)
    match tag:
        case "h1" | "h2" | "h3" | "h4" | "h5" | "h6":
            return f"\n{'#' * int(tag[1])} {' '.join(text.split())}\n"
        case "li":
            return f"\n- {text.strip()}\n"
        case "s" | "del" | "strike":
            return f"~~{text}~~"
        case "sup" if text[:1].isdigit():
            return f"^{text}"
        case "img":
            return _spaced(element.get("alt"))
    return f"\n{text}\n" if _BLOCK.fullmatch(tag) else text


def _is_unseen(element: Any) -> bool:
    return element.tag in _UNSEEN or "hidden" in element.attrib or bool(_HIDDEN.search(element.get("style", "")))


def _rows(table: Any) -> list[list[str]]:
    """A merged cell leaves empty ones where it reaches, so that the rest stay in their columns."""
    rows: list[list[str]] = []
    covered_until: dict[int, int] = {}
    for at, line in enumerate(each for each in table.iter("tr") if not _is_unseen(each)):
        row: list[str] = []
        rows.append(row)
        for cell in (each for each in line.iterchildren("td", "th") if not _is_unseen(each)):
            while covered_until.get(len(row), 0) > at:
                row.append("")
            across, down = (_span(cell.get(name, "")) for name in ("colspan", "rowspan"))
            covered_until |= dict.fromkeys(range(len(row), len(row) + across), at + down)
            row += [re.sub(r"[|\\]", r"\\\g<0>", " ".join(_markdown(cell).split())), *[""] * (across - 1)]
    return rows


def _span(value: str) -> int:
    return min(max(int(value[:4]), 1), _WIDEST_SPAN) if value.isdecimal() else 1


def _spaced(text: str | None) -> str:
    return re.sub(r"\s+", " ", text or "")

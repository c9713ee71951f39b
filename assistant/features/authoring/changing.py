"""`change_file`: a deck or a document as numbered passages. The model names some, and code changes those alone."""

import copy
import difflib
import io
import os
import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta, Struct

from assistant.core.approval import Action
from assistant.core.budget import tokens
from assistant.core.events import Progress
from assistant.core.messages import Result
from assistant.core.questions import ask
from assistant.core.turn import Turn
from assistant.errors import BadArguments, Failure
from assistant.features.authoring.content import storable
from assistant.features.authoring.making import save
from assistant.features.authoring.writing import with_material
from assistant.features.files.access import readable
from assistant.features.files.writing import write_action
from assistant.phrases import say
from assistant.text.documents.reading import read_bytes
from assistant.text.markdown import escaped, fenced

_PARAGRAPHS_A_PART = 12
_WORD = re.compile(r"[\u3000-\u9fff]|\w+|.", re.DOTALL)
_MOST_LINES_TOLD = 30


class Passage(NamedTuple):
    address: str
    role: str
    element: Any
    """A paragraph, a slide or a table."""

    @property
    def text(self) -> str:
        return "" if self.role in ("slide", "table") else "".join(map(_text_of, _nodes(self.element)))

    def __str__(self) -> str:
        return f"[{self.address}] {self.role}{': ' * bool(self.text)}{self.text}"


def _tag(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _nodes(paragraph: Any) -> list[Any]:
    """Word and PowerPoint both keep text in `t` elements, inside runs that carry the formatting."""
    found = paragraph.iter("{*}t", "{*}br", "{*}tab")
    return [
        n for n in found if next(n.iterancestors("{*}p")) is paragraph and not _tag(n.getparent()).startswith("tab")
    ]


def _text_of(node: Any) -> str:
    return str(node.text or "") if _tag(node) == "t" else " "


def rewrite(paragraph: Any, text: str) -> None:
    """Only the words that differ are touched, so the others keep their bold, links and footnotes."""
    if not any(_tag(node) == "t" for node in _nodes(paragraph)):
        run = paragraph.add_r()
        run.text = " "
    nodes = _nodes(paragraph)
    owners = [node for node in nodes for _ in _text_of(node)]
    old, new = (_WORD.findall(each) for each in ("".join(map(_text_of, nodes)), storable(text)))
    texts = {node: "" for node in nodes if _tag(node) == "t"}
    for change, start, end, new_start, new_end in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        at = len("".join(old[:start]))
        if change == "equal":
            for node, letter in zip(owners[at:], "".join(old[start:end]), strict=False):
                if node in texts:
                    texts[node] += letter
        else:
            near = (*owners[at : at + (change == "replace")], *owners[:at][::-1], *texts)
            texts[next(node for node in near if node in texts)] += "".join(new[new_start:new_end])
    for node, written in texts.items():
        node.text = written
        if "wordprocessing" in node.tag:
            node.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")


def _like(paragraph: Any, text: str) -> Any:
    """A new paragraph with the formatting of this one, and none of its pictures, bookmarks or links."""
    new = copy.deepcopy(paragraph)
    runs = [each for each in new if _tag(each) == "r" and each.find("{*}t") is not None]
    kept = max(runs, key=lambda run: len(run.findtext("{*}t")), default=None)
    extras = [each for each in new if each is not kept and _tag(each) != "pPr"]
    extras += [each for each in (() if kept is None else kept) if _tag(each) not in ("rPr", "t")]
    for extra in (*extras, *new.iter("{*}sectPr", "{*}hlinkClick")):
        extra.getparent().remove(extra)
    new.attrib.clear()
    rewrite(new, text)
    return new


def _remove(paragraph: Any) -> None:
    """A cell or a text box must keep one paragraph, and Word keeps a section's layout in its last."""
    if len(paragraph.getparent().findall("{*}p")) == 1 or paragraph.find(".//{*}sectPr") is not None:
        rewrite(paragraph, "")
    else:
        paragraph.getparent().remove(paragraph)


class Editable:
    """`parts` groups the passages by slide or by heading. Their addresses stay the same while it is changed."""

    def __init__(self, file: Any, parts: list[list[Passage]]) -> None:
        self._file, self.parts = file, parts
        self._last_added: dict[str, Any] = {}

    def rewrite(self, passage: Passage, text: str) -> None:
        first, *further = text.strip().splitlines() or [""]
        rewrite(passage.element, first)
        self.add_after(passage, "\n".join(further))

    def add_after(self, passage: Passage, text: str) -> None:
        for line in filter(str.strip, text.splitlines()):
            self._place_after(passage, self._paragraph(passage, line))

    def delete(self, passage: Passage) -> None:
        if passage.role == "table":
            passage.element.getparent().remove(passage.element)
        else:
            _remove(passage.element)

    def move_after(self, passage: Passage, other: Passage) -> None:
        if passage.element.getparent() is not other.element.getparent() or passage is other:
            raise ValueError(f"{passage.address} cannot go after {other.address}")
        self._place_after(other, passage.element)

    def saved(self) -> bytes:
        self._file.save(data := io.BytesIO())
        return data.getvalue()

    def _paragraph(self, near: Passage, line: str) -> Any:
        return _like(near.element, line.removeprefix("- "))

    def _place_after(self, passage: Passage, element: Any) -> None:
        self._last_added.get(passage.address, passage.element).addnext(element)
        self._last_added[passage.address] = element


class WordDocument(Editable):
    def __init__(self, data: bytes) -> None:
        import docx

        document = docx.Document(io.BytesIO(data))
        self._styles = {style.style_id: style.name or "" for style in document.styles}
        margins = (rel.target_part for rel in document.part.rels.values() if rel.reltype.endswith(("header", "footer")))
        roots = (document.element.body, *(getattr(part, "element") for part in margins))  # noqa: B009
        parts: list[list[Passage]] = [[]]
        for number, element in enumerate((e for root in roots for e in root.iter("{*}p", "{*}tbl")), 1):
            passage = Passage(str(number), self._role(element), element)
            if parts[-1] and (passage.role.startswith("heading") or len(parts[-1]) == _PARAGRAPHS_A_PART):
                parts.append([])
            if passage.text.strip() or passage.role in ("table", "cell"):
                parts[-1].append(passage)
        super().__init__(document, [part for part in parts if part])

    def _role(self, element: Any) -> str:
        if place := {"tc": "cell", "hdr": "header", "ftr": "footer"}.get(_tag(element.getparent())):
            return place if _tag(element) == "p" else "table"
        if _tag(element) == "tbl":
            return "table"
        style = self._styles.get(element.style, "").lower()
        return style if style.startswith(("heading", "title", "subtitle", "list")) else "text"

    def _paragraph(self, near: Passage, line: str) -> Any:
        """A line that opens with # is a heading. Any other looks like the text around it."""
        if near.role == "cell":
            return super()._paragraph(near, line)
        heading = line.startswith("#")
        wanted = "heading" if heading else "list" if line.startswith("- ") else "text"
        known = [each for part in self.parts for each in part]
        at = known.index(near)
        nearest = (each for each in (*known[at::-1], *known[at:]) if each.role.startswith(wanted))
        if (model := near if wanted == "text" and near.role.startswith("list") else next(nearest, None)) is not None:
            return _like(model.element, line.lstrip("# ").removeprefix("- "))
        paragraph = self._file.add_paragraph()
        paragraph.add_run(storable(line.lstrip("# "))).bold = heading or None
        return paragraph._p


class Deck(Editable):
    def __init__(self, data: bytes) -> None:
        import pptx

        deck: Any = pptx.Presentation(io.BytesIO(data))
        self._slides = dict(zip(deck.slides._sldIdLst, deck.slides, strict=True))
        self._deleted: list[Any] = []
        super().__init__(deck, [list(self._passages(at, *each)) for at, each in enumerate(self._slides.items(), 1)])

    def _passages(self, number: int, entry: Any, slide: Any) -> Iterator[Passage]:
        yield Passage(str(number), "slide", entry)
        title = slide.shapes.title.text_frame.paragraphs[0]._p if slide.shapes.title is not None else None
        if title is not None:
            yield Passage(f"{number}.title", "title", title)
        others = [p for p in slide.element.iterfind(".//{*}p") if p is not title and p.find("{*}r") is not None]
        yield from (Passage(f"{number}.{at}", "text", each) for at, each in enumerate(others, 1))
        if slide.has_notes_slide and (frame := slide.notes_slide.notes_text_frame) is not None:
            yield from (Passage(f"{number}.n{at}", "note", each._p) for at, each in enumerate(frame.paragraphs, 1))

    def add_note(self, passage: Passage, text: str) -> None:
        frame = self._slides[passage.element].notes_slide.notes_text_frame
        (frame.add_paragraph() if frame.text else frame.paragraphs[0]).text = storable(text)

    def rewrite(self, passage: Passage, text: str) -> None:
        grows = len(text) > len(passage.text)
        super().rewrite(passage, text)
        if grows:
            _refit(passage.element)

    def add_after(self, passage: Passage, text: str) -> None:
        if passage.role != "slide":
            super().add_after(passage, text)
            _refit(passage.element)
            return
        title, *lines = (storable(line).lstrip("# ").removeprefix("- ") for line in text.strip().splitlines())
        layouts = (
            each for each in self._file.slide_layouts if {0, 1} <= {p.placeholder_format.idx for p in each.placeholders}
        )
        fitting = sorted(layouts, key=lambda layout: layout.element.get("type") not in ("obj", "tx"))
        if not fitting:
            raise ValueError(say("authoring.no_layout"))
        slide = self._file.slides.add_slide(fitting[0])
        slide.placeholders[0].text, slide.placeholders[1].text = title, "\n".join(filter(None, lines))
        self._place_after(passage, self._file.slides._sldIdLst[-1])

    def delete(self, passage: Passage) -> None:
        if passage.role != "slide":
            super().delete(passage)
        else:
            self._deleted.append(passage.element)

    def saved(self) -> bytes:
        """Slides go last, so that a new one never takes the file name of one that is still there."""
        for entry in set(self._deleted):
            self._file.part.drop_rel(entry.rId)
            for mention in self._file.element.xpath(f"//*[local-name()='sldId'][@id='{entry.id}']"):
                mention.getparent().remove(mention)
        for number, slide in enumerate(self._file.slides, 1):
            for shown in slide.element.xpath(".//a:fld[@type='slidenum']/a:t"):
                shown.text = str(number)
        return super().saved()


def _refit(paragraph: Any) -> None:
    """Text of a set size is made smaller if it has outgrown its box."""
    from assistant.features.authoring.canvas import fitting_size

    shape = paragraph.getparent().getparent()
    sized, extent = shape.findall(".//{*}rPr[@sz]"), shape.find("{*}spPr/{*}xfrm/{*}ext")
    if sized and extent is not None and shape.find(".//{*}spAutoFit") is None:
        text = "\n".join(Passage("", "", each).text for each in shape.iterfind(".//{*}p"))
        box = (0, 0, max(0.5, int(extent.get("cx")) / 914_400), int(extent.get("cy")) / 914_400)
        largest = fitting_size([text], box, max(int(each.get("sz")) for each in sized) // 100) * 100
        for each in sized:
            each.set("sz", str(min(largest, int(each.get("sz")))))


class _Edit(Struct):
    action: Literal["rewrite", "add_after", "delete", "move_after", "add_note", "replace_everywhere"]
    at: Annotated[str, Meta(min_length=1, max_length=200)]
    text: Annotated[str, Meta(max_length=4000)]


class _Edits(Struct):
    edits: Annotated[list[_Edit], Meta(max_length=60)]


class _Parts(Struct):
    parts: Annotated[list[int], Meta(max_length=30)]


def change_in(turn: Turn, path: str, change: str) -> Result:
    target = readable(turn, "change_file", path)
    if (suffix := target.real.suffix.lower()) not in (".pptx", ".docx"):
        raise BadArguments(say("authoring.cannot_change", path=target.shown))
    opened = Deck if suffix == ".pptx" else WordDocument
    if not os.access(target.real, os.W_OK):
        raise Failure(say("authoring.read_only", path=target.shown))
    before = read_bytes(target.real)
    try:
        file = opened(before)
    except Exception as error:  # Each library has its own errors for a damaged file.
        raise Failure(say("documents.damaged", name=target.shown, reason=type(error).__name__)) from error
    turn.emit(Progress(say("authoring.writing")))
    try:
        question = with_material(change, target.shown, _listing(turn, file, target.shown, change))
        # Edits are tried on a copy, so that a wrong one can be sent back.
        name = f"authoring.edits_{suffix[1:]}"
        edits = ask(turn, _Edits, name, question, max_tokens=1500, check=lambda each: _apply(opened(before), each))
    finally:
        turn.emit(Progress(""))
    if not (lines := _apply(file, edits)):
        raise BadArguments(say("authoring.nothing_changed", path=target.shown))
    action = Action("change_file", say("authoring.change", path=target.shown), "\n".join(lines), "diff")
    turn.gate.approve(write_action(turn, target, action))
    if read_bytes(target.real) != before:
        raise Failure(say("authoring.changed_meanwhile", path=target.shown))
    save(turn, "change_file", target, file.saved())
    done = say("authoring.changed", path=target.shown)
    diff = "\n".join(lines[:_MOST_LINES_TOLD] + ["…"] * (len(lines) > _MOST_LINES_TOLD))
    return Result(f"{done}\n{diff}", f"{escaped(done)}\n\n{fenced(diff, 'diff')}", final=True, outside=True)


def _listing(turn: Turn, file: Editable, name: str, change: str) -> str:
    """All the passages if there is room. Else the model picks slides or sections by their first lines."""
    room = turn.model.profile.room
    texts = ["\n".join(map(str, part)) for part in file.parts]
    if tokens(whole := "\n".join(texts)) <= room:
        return whole
    width = min(80, 3 * room // len(texts))
    firsts = (next((each.text for each in part if each.text), "")[:width] for part in file.parts)
    outline = "\n".join(f"{number}. {first}" for number, first in enumerate(firsts, 1))
    if width >= 12:
        chosen = ask(turn, _Parts, "authoring.parts", with_material(change, name, outline), max_tokens=100).parts
        if tokens(some := "\n".join(text for at, text in enumerate(texts, 1) if at in chosen)) <= 2 * room:
            return some or texts[0]
    raise BadArguments(say("authoring.too_much_to_change", path=name))


def _apply(file: Editable, edits: _Edits) -> list[str]:
    """Make the edits, and give them as the lines of a diff. One that cannot be made raises ValueError."""
    passages = {passage.address: passage for part in file.parts for passage in part}
    # What is deleted can still be a place to add after.
    ordered = sorted(edits.edits, key=lambda edit: edit.action == "delete")
    return [line for edit in ordered for line in _edited(file, passages, edit)]


def _edited(file: Editable, passages: dict[str, Passage], edit: _Edit) -> Iterator[str]:
    def found(address: str) -> Passage:
        if not (passage := passages.get(address.strip("[] "))):
            raise ValueError(f"there is no [{address}]; use an address from the list")
        return passage

    if edit.action == "replace_everywhere":
        if not (holding := [each for each in passages.values() if edit.at in each.text]):
            raise ValueError(f'"{edit.at}" is nowhere in the file')
        for each in holding:
            yield from _rewritten(file, each, each.text.replace(edit.at, edit.text))
        return
    passage = found(edit.at)
    if edit.action != "delete" and not edit.text.strip():
        raise ValueError(f"{edit.action} needs text")
    added = [f"+ {line}" for line in edit.text.splitlines() if line.strip()]
    if edit.action == "rewrite":
        if passage.role in ("slide", "table"):
            raise ValueError(f"[{edit.at}] is a whole {passage.role}; rewrite one of the lines under it")
        yield from _rewritten(file, passage, edit.text)
    elif edit.action == "add_after":
        file.add_after(passage, edit.text)
        yield from (say("authoring.after", place=passage), *added)
    elif edit.action == "move_after":
        file.move_after(passage, other := found(edit.text))
        yield say("authoring.moved", what=passage, place=other)
    elif edit.action == "delete":
        inside = [each for address, each in passages.items() if address.startswith(f"{passage.address}.")]
        yield from (f"- {each}" for each in (passage, *inside))
        file.delete(passages.pop(passage.address))
    elif isinstance(file, Deck):
        file.add_note(slide := found(passage.address.partition(".")[0]), edit.text)
        yield from (say("authoring.note_on", slide=slide.address), *added)
    else:
        raise ValueError("only slides have notes")


def _rewritten(file: Editable, passage: Passage, text: str) -> Iterator[str]:
    if text != passage.text:
        yield from (f"- {passage}", f"+ [{passage.address}] {passage.role}: {text}")
        file.rewrite(passage, text)

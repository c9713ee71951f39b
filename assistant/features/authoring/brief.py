"""A request, with the files that it draws on."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from assistant.core.messages import Attachment, from_user
from assistant.core.turn import Turn
from assistant.errors import BadArguments
from assistant.features.authoring.content import Table
from assistant.features.authoring.tabulating import table_in
from assistant.features.files.access import approve_reading, target_of
from assistant.phrases import say
from assistant.system.typed_paths import find_path
from assistant.text.documents.document import Document
from assistant.text.documents.reading import read_document

_READABLE = r"\.(?:csv|tsv|xlsx|txt|md|docx|pdf|pptx|html?)"
_NAME = re.compile(rf"""["'“`]([^"'”`\n]{{1,200}}{_READABLE})["'”`]|([^\s"'“`]{{1,200}}{_READABLE})(?![a-z])""", re.I)
_POINTS_BACK = re.compile(r"\b(this|these|attached|(of|from|turn) (it|that|them|the \w+))\b|这|附件|它", re.IGNORECASE)
_SMALL_MODEL_CHARACTERS = 1800  # It reads them again for every slide.


class Brief(Struct, frozen=True):
    request: str
    documents: list[Document]
    table: Table | None
    """The first that the documents hold."""

    def for_model(self, turn: Turn) -> tuple[str, list[str]]:
        """The request with as much of the documents as the model can read, and a note on each that was cut."""
        profile = turn.model.profile
        room = (_SMALL_MODEL_CHARACTERS if profile.small else profile.window // 2) // max(1, len(self.documents))
        attached = tuple(Attachment(each.name, each.text[:room]) for each in self.documents)
        notes = [say("authoring.excerpted", name=each.name) for each in self.documents if len(each.text) > room]
        return from_user(self.request, attached).for_model(), notes


def brief_for(turn: Turn, request: str, output: str) -> Brief:
    """`output` is the name of the file to be made, which the request may mention too."""
    paths = list(dict.fromkeys(_named(request, turn.folder, output)))
    if not paths and _POINTS_BACK.search(request):
        attached = (Path(each) for each in sorted(turn.sources.attached) if re.search(f"{_READABLE}$", each, re.I))
        paths = [path for path in attached if path.is_file()]
    documents = []
    for path in paths:
        target = target_of(turn, path)
        approve_reading(turn, "make_file", target)
        documents.append(read_document(target.real))
        if not documents[-1].parts:
            raise BadArguments(say("documents.empty", name=target.shown))
    return Brief(request, documents, next(filter(None, map(table_in, documents)), None))


def _named(request: str, folder: Path, output: str) -> Iterator[Path]:
    for match in _NAME.finditer(request):
        name = match[1] or match[2]
        if "://" in name or (output and request[: match.end(match.lastindex or 0)].endswith(Path(output).name)):
            continue
        # Chinese has no spaces to show where a name begins, and a name may hold spaces.
        lead = request[max(0, match.end() - 200) : match.end()]
        starts = [each.start() for each in re.finditer(r"(?<=[\s(:：，\u3400-\u9fff]).", lead)]
        path = next(filter(None, (find_path(each, folder) for each in (name, *(lead[at:] for at in starts)))), None)
        if not path:
            raise BadArguments(say("authoring.no_such_source", name=name))
        yield path

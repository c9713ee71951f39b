"""What the index holds of a folder: which files, and their passages."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from assistant.config.keys import redact
from assistant.core.budget import tokens
from assistant.core.turn import Turn
from assistant.errors import Cancelled, Failure
from assistant.features.files.access import GENERATED
from assistant.features.files.passages import Passage, lines_place, split
from assistant.features.files.reading import with_scans_read
from assistant.phrases import say
from assistant.system.paths import SECRET_NAME, is_secret
from assistant.text.documents.document import Document, NotADocument
from assistant.text.documents.reading import is_document, read_bytes, read_document

_Rules = tuple[int, Any]
"""A `.gitignore`, after the length of its folder's path."""
_LONGEST = 180  # Tokens. The embedder reads no further.
_ENOUGH_FOR_A_PARAGRAPH = 40


def searchable(root: Path) -> Iterator[tuple[str, str]]:
    """Each file's path, and a stamp that changes when it does. Not links, nor what is hidden, ignored or secret."""
    waiting = [(str(root), _inherited(root))]
    while waiting:
        folder, rules = waiting.pop()
        rules = [*rules, *_rules_in(folder)]
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.startswith((".", "~$")) or SECRET_NAME.fullmatch(entry.name):
                    continue
                with suppress(OSError):
                    if entry.is_file(follow_symlinks=False) and not (rules and _is_ignored(entry.path, rules)):
                        status = entry.stat()
                        yield entry.path, f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size}"
                    elif entry.is_dir(follow_symlinks=False) and _is_entered(entry.path, root, rules):
                        waiting.append((entry.path, rules))


def _is_entered(folder: str, root: Path, rules: Sequence[_Rules]) -> bool:
    return not (Path(folder).name in GENERATED or _is_ignored(f"{folder}/", rules) or is_secret(Path(folder), root))


def _inherited(root: Path) -> list[_Rules]:
    """From above it in its repository. A folder that they ignore was asked for by name, so then none apply."""
    top = next((each for each in (root, *root.parents) if os.path.lexists(each / ".git")), root)
    rules = [each for folder in reversed(root.parents) if folder.is_relative_to(top) for each in _rules_in(str(folder))]
    return [] if _is_ignored(f"{root}/", rules) else rules


def _rules_in(folder: str) -> list[_Rules]:
    with suppress(OSError, ValueError):
        if (file := Path(folder, ".gitignore")).is_file():
            from pathspec import GitIgnoreSpec

            return [(len(folder), GitIgnoreSpec.from_lines(file.read_text("utf-8-sig", "replace").splitlines()))]
    return []


def _is_ignored(path: str, rules: Sequence[_Rules]) -> bool:
    """The nearest file that has a say decides."""
    verdicts = (spec.check_file(path[start:].lstrip(os.sep)).include for start, spec in reversed(rules))
    return bool(next((each for each in verdicts if each is not None), False))


def passages_of(path: Path, with_ocr: Turn | None = None) -> tuple[list[tuple[str, str]], str]:
    """Each passage's place and text, and why not all was read, if so. What is no document is found by its name."""
    by_name = [(say("search.by_name"), "")]
    try:
        if not is_document(read_bytes(path, first=32)):
            return by_name, ""
        document = with_scans_read(with_ocr, read_document(path)) if with_ocr else read_document(path)
    except NotADocument:
        return by_name, ""
    except Cancelled:
        raise
    except Failure:
        return by_name, "failed"
    read = Document(document.name, tuple(part for part in document.parts if not part.omission))
    passages = [_joined(run) for run in _runs(split(read))] or by_name
    if any(part.scan for part in document.parts):
        return passages, "failed" if with_ocr else "scans"
    return passages, ""


def _runs(sentences: list[Passage]) -> Iterator[list[Passage]]:
    run: list[Passage] = []
    size = 0
    for each in sentences:
        ended = run and size > _ENOUGH_FOR_A_PARAGRAPH and run[-1].text.endswith("\n\n")
        if run and (ended or each.part is not run[0].part or size + tokens(each.text) > _LONGEST):
            yield run
            run, size = [], 0
        run.append(each)
        size += tokens(each.text)
    if run:
        yield run


def _joined(run: list[Passage]) -> tuple[str, str]:
    part, text = run[0].part, "".join(each.text for each in run).strip()
    if part.header not in text:
        text = f"{part.header[:200]}\n{text}"
    return part.place or lines_place(run[0].first_line, run[-1].last_line), redact(text)

"""`read_file`."""

from difflib import get_close_matches
from itertools import islice
from pathlib import Path, PurePath

from assistant.core.messages import Result
from assistant.core.turn import Turn
from assistant.errors import BadArguments
from assistant.features.files.access import approve_reading, target_of
from assistant.features.files.contents import Contents, file_contents
from assistant.features.files.finding import files_under, listing
from assistant.features.files.passages import fitted, room_for
from assistant.phrases import say
from assistant.system.typed_paths import find_path
from assistant.text.documents.document import Document

_NAMES_TO_COMPARE = 3000


def file_result(turn: Turn, typed: str, question: str) -> Result:
    path = existing(typed, turn.folder)
    target = target_of(turn, path)
    approve_reading(turn, "read_file", target)
    if target.real.is_dir():
        return listing(turn, target.real, "*")
    held = file_contents(turn, target.real, target.shown, question)
    result = contents_result(turn, held, question)
    if type(held) is Document and result.text != held.text and not target.guarded:
        turn.sources.attached.add(str(target.real))  # Follow-up questions then get their own passages.
    return result


def contents_result(turn: Turn, held: Contents, question: str) -> Result:
    if not isinstance(held, Document):
        from assistant.features.pictures.attaching import in_words

        return Result(in_words(turn, held, question).text, outside=True)
    if not held.parts:
        return Result(say("documents.empty", name=held.name), final=True)
    return Result(fitted(held, question, room_for(turn.model)), outside=True)


def existing(typed: str, folder: Path) -> Path:
    """The path that the text stands for. The failure suggests a file with a similar name."""
    if path := find_path(typed, folder):
        return path
    names = {PurePath(each).name.lower(): each for each in islice(files_under(folder), _NAMES_TO_COMPARE)}
    if close := get_close_matches(PurePath(typed).name.lower()[:255], names, n=1):
        raise BadArguments(say("files.not_found_near", path=typed[:300], near=names[close[0]]))
    raise BadArguments(say("files.not_found", path=typed[:300]))

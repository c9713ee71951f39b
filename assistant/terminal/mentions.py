"""The files that a line attaches: `@path`, and paths dragged into the terminal."""

import re
from collections.abc import Iterator
from pathlib import Path

from assistant.system.paths import find_path, is_secret, real_path

_WORD = r"""(?:'(?:[^'\n]|'\\'')+'|"[^"\n]+"|(?:\\.|[^ \t\n]){1,1000})"""
_ROOT = r"""["']?(?:/|~/|file://|[A-Za-z]:\\)"""
_MENTION = re.compile(rf"(?<![\w@./:~\\-])(?:(@)|(?={_ROOT}))({_WORD})", re.ASCII)
_FENCED = re.compile(r"```.*?```", re.DOTALL)
_ATTACHABLE = re.compile(
    r"\.(pdf|docx?|pptx?|xlsx?|od[tsp]|rtf|epub|eml|msg|ics|[ct]sv|txt|md|html?"
    r"|png|jpe?g|gif|webp|hei[cf]|avif|bmp|tiff?|wav|mp3|m4a|flac|ogg)$",
    re.IGNORECASE,
)
_MOST_MENTIONS = 50


def mentioned_files(text: str) -> list[str]:
    """`@bob` and `@app.route` are only words. `@report.pdf` is given even if it is missing, so that the user is told.

    Without `@`, a full path counts only for a document, picture or recording that is no secret: speaking of a file
    is not asking to send it.
    """
    folder = Path.cwd()
    whole_line = [("", text.strip())] if re.match(_ROOT, text.strip()) else []
    found = []
    for marked, word in (*whole_line, *_MENTION.findall(_FENCED.sub("", text))[:_MOST_MENTIONS]):
        readings = list(_readings(word))
        path = next(filter(None, (find_path(reading, folder) for reading in readings)), None)
        if path and (marked or _is_dragged(path, folder)):
            found.append(str(path))
        elif marked and not path:
            found += [reading for reading in readings if _ATTACHABLE.search(reading.strip("'\""))][:1]
    return list(dict.fromkeys(found))


def _is_dragged(path: Path, folder: Path) -> bool:
    return bool(_ATTACHABLE.search(path.name)) and path.is_file() and not is_secret(real_path(path), folder)


def _readings(word: str) -> Iterator[str]:
    """The word, then without the punctuation, or the unspaced Chinese, that may follow a path."""
    shortened = (
        word,
        word.rstrip(".,;:!?)]，。；：！？）"),
        *re.findall(r"^(.*?\.[A-Za-z0-9]+)(?:[^\0-\x7f]|'s)", word),
    )
    yield from (reading for reading in shortened if reading.strip("./"))

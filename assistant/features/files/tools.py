"""Reading, finding and writing files."""

from typing import Annotated

from assistant.core.messages import Result
from assistant.core.tool import Stated, tool
from assistant.core.turn import Turn


@tool
def read_file(
    turn: Turn,
    path: Annotated[str, Stated("the file's path")],
    question: Annotated[str, "what to look for, if it is long"] = "",
    lines: Annotated[str, "only these lines, pages or slides, as 10-40"] = "",
) -> Result:
    """Read a file: text, PDF, Office, mail, picture or recording."""
    from assistant.features.files.reading import file_result

    return file_result(turn, path, question, lines.strip())


@tool
def find_files(turn: Turn, pattern: Annotated[str, "a glob such as *.pdf, or part of a name"] = "*") -> Result:
    """Find or list files by name."""
    from assistant.features.files.access import found_result

    return found_result(turn, pattern)


@tool(changes=True)
def write_file(
    turn: Turn,
    path: Annotated[str, Stated("the file's name")],
    content: Annotated[str, "the whole text"],
    replace: bool = True,
) -> Result:
    """Create or replace a text file."""
    from assistant.features.files.writing import written_result

    return written_result(turn, path, content, replace=replace)


@tool(changes=True)
def edit_file(
    turn: Turn,
    path: Annotated[str, Stated("the file's path")],
    old: Annotated[str, "exact text that occurs once; empty to add at the end"],
    new: str,
) -> Result:
    """Replace `old`, which must occur exactly once in a text file, with `new`. An empty `old` adds to the end."""
    from assistant.features.files.writing import edited_result

    return edited_result(turn, path, old, new)

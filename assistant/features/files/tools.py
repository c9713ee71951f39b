"""Reading, finding and writing files."""

from typing import Annotated

from assistant.core.messages import Result
from assistant.core.tool import Stated, tool
from assistant.core.turn import Turn


@tool
def read_file(
    turn: Turn, path: Annotated[str, Stated("the file's path")], question: Annotated[str, "what to look for"] = ""
) -> Result:
    """Read a text, PDF, Office, CSV or HTML file."""
    from assistant.features.files.reading import file_result

    return file_result(turn, path, question or turn.request)


@tool
def find_files(turn: Turn, pattern: Annotated[str, "a glob, or words in names"] = "*") -> Result:
    """Find or list files by name."""
    from assistant.features.files.finding import found_result

    return found_result(turn, pattern)


@tool(changes=True)
def write_file(
    turn: Turn, path: Annotated[str, Stated("the file's name")], content: Annotated[str, "the whole text"]
) -> Result:
    """Create or replace a text file."""
    from assistant.features.files.writing import written_result

    return written_result(turn, path, content)

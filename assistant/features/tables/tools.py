"""Computing on tables."""

from typing import Annotated

from assistant.core.messages import Result
from assistant.core.tool import Stated, tool
from assistant.core.turn import Turn


@tool
def query_table(
    turn: Turn,
    path: Annotated[str, Stated("the file's path")],
    sql: Annotated[str, "one SQLite SELECT from t; / keeps fractions"],
) -> Result:
    """Total, count, filter or look up rows of a CSV, spreadsheet or document's table. read_file gives its columns."""
    from assistant.features.tables.querying import answer

    return answer(turn, path, sql)

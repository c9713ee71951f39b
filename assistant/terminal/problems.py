"""Any exception as one line for the user."""

from assistant.errors import Failure
from assistant.phrases import say


def explain(error: Exception) -> str:
    if isinstance(error, Failure):
        line = str(error)
    elif isinstance(error, OSError) and error.strerror:
        line = say("cli.system_error", reason=error.strerror, path=error.filename or "-")
    else:
        line = say("cli.unexpected", reason=f"{type(error).__name__}: {error}")
    return " ".join(line.split())

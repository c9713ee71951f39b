"""The one place where a command's failure becomes a line and an exit status."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from assistant.errors import Cancelled, Failure
from assistant.terminal.output import print_notice
from assistant.terminal.problems import explain

INTERRUPTED = 130


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, Cancelled):
        sys.exit(INTERRUPTED)
    except Exception as error:
        print_notice(explain(error))
        if os.environ.get("ASSISTANT_DEBUG"):
            import traceback

            print_notice(traceback.format_exc())
        sys.exit(error.exit_status if isinstance(error, Failure) else 1)

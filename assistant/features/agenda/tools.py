"""The tools that say what is on, and when the user is free."""

from typing import Annotated

from assistant.core.messages import Result
from assistant.core.tool import tool
from assistant.core.turn import Turn


@tool
def agenda(
    turn: Turn,
    when: Annotated[str, "a day or period, in the user's words"] = "",
    about: Annotated[str, "words from one event, to find when it is"] = "",
) -> Result:
    """The calendar's events and the reminders of a period, or when something is."""
    from assistant.features.agenda.days import Diary

    return Diary(turn).when_is(about, when.strip()) if about.strip() else Diary(turn).what_is_on(when.strip())


@tool
def free_time(turn: Turn, when: Annotated[str, "a day, hours or period, in the user's words"]) -> Result:
    """When the calendar leaves the user free."""
    from assistant.features.agenda.days import Diary

    return Diary(turn).free_time(when.strip())

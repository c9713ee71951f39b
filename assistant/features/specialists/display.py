"""Showing the specialists."""

from collections.abc import Iterable

from assistant.features.specialists.roster import Specialist, users_folder
from assistant.phrases import say
from assistant.terminal.output import print_notice, print_table


def print_specialists(specialists: Iterable[Specialist]) -> None:
    headings = (say("specialists.name"), say("specialists.capabilities"), say("specialists.tools"))
    rows = [
        (f"{each.name} ({each.model})" if each.model else each.name, each.summary, ", ".join(each.tools))
        for each in specialists
    ]
    print_table(headings, rows, empty="")
    print_notice(say("specialists.add_your_own", path=users_folder()))

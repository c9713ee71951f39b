"""Putting a plan on the screen: as a tree to decide on, or in full."""

from collections.abc import Callable

from assistant.core.events import Notice, Text
from assistant.features.plans import document
from assistant.features.plans.store import Plan
from assistant.terminal.screen import Screen


def present(screen: Screen, plan: Plan) -> None:
    screen.emit(Text(document.markdown(plan)))
    screen.finish()
    if hint := document.next_move(plan):
        screen.emit(Notice(hint))


def showing_tree(screen: Screen) -> Callable[[Plan], None]:
    def show(plan: Plan) -> None:
        from assistant.features.plans.tree import print_tree

        screen.finish()
        print_tree(plan)

    return show

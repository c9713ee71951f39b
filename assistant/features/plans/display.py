"""Putting a plan on the screen: as a tree to decide on, or in full."""

from collections.abc import Callable

from assistant.core.events import Notice, Text
from assistant.core.messages import ToolCall
from assistant.features.plans import document
from assistant.features.plans.store import Plan
from assistant.terminal.safety import printable
from assistant.terminal.screen import Screen


def present(screen: Screen, plan: Plan) -> None:
    screen.emit(Text(document.markdown(plan)))
    screen.finish()
    if hint := document.next_move(plan):
        screen.emit(Notice(hint))


def showing_tree(screen: Screen) -> Callable[[Plan], None]:
    def show(plan: Plan) -> None:
        screen.finish()
        _print_tree(plan)

    return show


def _print_tree(plan: Plan) -> None:
    from rich.console import Console
    from rich.text import Text as Styled
    from rich.tree import Tree

    def styled(text: str, style: str = "") -> Styled:
        return Styled(printable(text), style, overflow="fold")

    tree = Tree(styled(plan.goal, "bold"), guide_style="dim")
    for title, steps in document.staged(plan):
        stage = tree.add(styled(title, "cyan"))
        for step in steps:
            lines = [styled(document.heading(step)), styled(document.particulars(step), "dim")]
            if step.tool and not step.optional:  # A trip's calls only repeat its dates and places.
                lines.append(styled(str(ToolCall(step.tool, step.arguments)), "dim"))
            stage.add(Styled("\n").join(lines))
    for title, entries in document.remarks(plan):
        branch = tree.add(styled(title, "yellow"))
        for entry in entries:
            branch.add(styled(entry))
    Console().print(tree)

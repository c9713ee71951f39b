"""A plan as a tree: its stages, the steps that each can run together, and its risks."""

from rich.console import Console
from rich.text import Text
from rich.tree import Tree

from assistant.core.messages import ToolCall
from assistant.features.plans import document
from assistant.features.plans.store import Plan
from assistant.terminal.safety import printable


def print_tree(plan: Plan) -> None:
    tree = Tree(_text(plan.goal, "bold"), guide_style="dim")
    for title, steps in document.staged(plan):
        stage = tree.add(_text(title, "cyan"))
        for step in steps:
            lines = [_text(document.heading(step)), _text(document.particulars(step), "dim")]
            if step.tool and not plan.destination:  # A trip's calls only repeat its dates and places.
                lines.append(_text(str(ToolCall(step.tool, step.arguments)), "dim"))
            stage.add(Text("\n").join(lines))
    for title, entries in document.remarks(plan):
        branch = tree.add(_text(title, "yellow"))
        for entry in entries:
            branch.add(_text(entry))
    Console().print(tree)


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style, overflow="fold")

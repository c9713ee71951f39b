"""/plan."""

from assistant.core.messages import Message, from_user
from assistant.terminal.commands import Chat, Command


def _plan(chat: Chat, goal: str) -> None:
    from msgspec import structs

    from assistant.features.plans import document, planner
    from assistant.features.plans.document import present, showing_tree
    from assistant.features.plans.planner import one_line

    # The exchange joins the conversation, so that the next question can be about the plan.
    request = from_user(one_line(goal))
    with chat.coordinator.turn(request.text) as turn:
        chat.coordinator.keep(request)
        plan = planner.start(structs.replace(turn, message_id=request.id), goal, (), showing_tree(chat.screen))
    chat.coordinator.keep(Message("assistant", document.markdown(plan), "outside" if plan.untrusted else "tool"))
    present(chat.screen, plan)


COMMANDS = [Command("plan", "GOAL", "plans.help", _plan)]

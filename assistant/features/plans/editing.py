"""Letting the user change a plan in their editor."""

import tomllib

import msgspec
import tomlkit

from assistant.core.events import Notice
from assistant.core.turn import Turn
from assistant.features.plans.drafts import Draft, as_draft, from_draft
from assistant.features.plans.merging import replace
from assistant.features.plans.store import Plan
from assistant.phrases import say


def edit(turn: Turn, plan: Plan) -> None:
    """A mistake sends the user back to their own text, so that nothing they typed is lost."""
    fields = _without_nulls(msgspec.to_builtins(as_draft(plan)))
    text = f"# {say('plans.editing_help')}\n\n{tomlkit.dumps(fields)}"
    while True:
        text = turn.user.edit(text, ".toml")
        try:
            written = msgspec.convert(tomllib.loads(text.removeprefix("\ufeff")), Draft, strict=False)
            return replace(plan, from_draft(plan, written, [tool.spec.name for tool in turn.tools]))
        except (ValueError, msgspec.ValidationError) as error:
            turn.emit(Notice(say("plans.bad_edit", problem=error), warning=True))
        if turn.user.ask(say("plans.edit_again"), (say("plans.edit"), say("plans.drop_edit"))) != say("plans.edit"):
            return None


def _without_nulls(fields: dict[str, object]) -> dict[str, object]:
    """TOML has no null, and an empty list at the top would only be in the way."""

    def cleaned(value: object) -> object:
        if isinstance(value, dict):
            return {name: cleaned(each) for name, each in value.items() if each not in (None, {})}
        return [cleaned(each) for each in value if each is not None] if isinstance(value, list) else value

    return {name: cleaned(value) for name, value in fields.items() if value}

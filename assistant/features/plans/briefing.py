"""What a model is told about a plan."""

from collections.abc import Sequence

from assistant.core.budget import clip
from assistant.core.turn import Turn
from assistant.features.plans.store import Plan, Step

_SMALL_MODEL_RESULT_TOKENS = 150


def brief(turn: Turn, plan: Plan) -> str:
    lines = [f"Goal: {plan.goal}"]
    if plan.constraints:
        lines.append(f"Constraints: {'; '.join(plan.constraints)}")
    if plan.remembered:
        lines.append(f"About the user: {'; '.join(plan.remembered)}")
    if not turn.model.profile.small:
        lines.append(f"Today: {turn.now():%A %Y-%m-%d}")
    return "\n".join(lines)


def results_of(turn: Turn, steps: Sequence[Step]) -> str:
    """The steps' results, quoted as data, and cut to share a fixed room."""
    profile = turn.model.profile
    room = _SMALL_MODEL_RESULT_TOKENS if profile.small else profile.window // 3
    return "\n".join(
        f'<result step="{step.id}" of="{step.description}">\n{clip(step.data, room // len(steps))}\n</result>'
        for step in steps
        if step.data
    )

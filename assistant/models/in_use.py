"""Which model will read a tool's result."""

from assistant.core.model import Model, Profile
from assistant.models.choice import ChosenModel


def profile_in_use(model: Model) -> Profile | None:
    """None for a tool that is run by hand, where asking for the profile could set off a download."""
    return None if isinstance(model, ChosenModel) and not model.found else model.profile

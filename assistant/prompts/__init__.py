"""What is said to models, kept as text files."""

from functools import cache
from pathlib import Path
from string import Template

from assistant.feature_table import folder_of

_FRAME = {"": Path(__file__).parent, "guided": Path(__file__).parent.with_name("models") / "guided" / "prompts"}


def prompt(name: str, /, **values: object) -> str:
    """The text of `NAME` here, or of `FEATURE.NAME` in that feature's `prompts/`. A missing `$variable` is an error."""
    return _template(name).substitute(values)


@cache
def _template(name: str) -> Template:
    feature, _, stem = name.rpartition(".")
    folder = _FRAME.get(feature) or folder_of(feature) / "prompts"
    return Template((folder / f"{stem}.md").read_text(encoding="utf-8").strip())

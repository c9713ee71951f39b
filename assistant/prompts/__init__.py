"""What is said to models, kept as text files."""

from functools import cache
from pathlib import Path
from string import Template


def prompt(name: str, /, **values: object) -> str:
    """The text of `NAME.md` in this folder with its `$variables` filled. A missing variable is an error."""
    return _template(name).substitute(values)


@cache
def _template(name: str) -> Template:
    return Template((Path(__file__).parent / f"{name}.md").read_text(encoding="utf-8").strip())

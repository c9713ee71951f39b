"""System programs that only record how they were called, alone on the PATH."""

import json
import sys

_SCRIPT = """#!{python} -IS
import json, pathlib, sys
here = pathlib.Path(__file__).parent
with (here / "calls").open("a") as calls:
    print(json.dumps([{name!r}, *sys.argv[1:]]), file=calls)
{body}
"""
CRONTAB = """
table = here / "table"
if sys.argv[1] == "-":
    table.write_text(sys.stdin.read())
else:
    print(table.read_text(), end="") if table.exists() else sys.exit("no crontab for you")
"""


class Programs:
    def __init__(self, folder):
        self.folder = folder

    def add(self, name, body=""):
        (self.folder / name).write_text(_SCRIPT.format(python=sys.executable, name=name, body=body))
        (self.folder / name).chmod(0o755)

    def calls(self, *names):
        file = self.folder / "calls"
        made = map(json.loads, file.read_text().splitlines() if file.exists() else [])
        return [arguments for name, *arguments in made if name in names]

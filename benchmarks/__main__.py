"""Runs every benchmark, one after another, and prints one table."""

import argparse
import subprocess
import sys

WITHOUT_DATA = ("questions", "learning", "embedded", "plans", "scale", "sizes", "sandbox", "tables", "calendars")
WITH_DATA = ("everyday", "routing", "calling", "documents", "recall", "dates", "media")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", help="The folder of public test data. Without it, the accuracy rows are left out.")
names = (WITH_DATA if parser.parse_args().data else ()) + WITHOUT_DATA

print("| What | Result | Peer or baseline |\n|---|---|---|", flush=True)
failed = [name for name in names if subprocess.call([sys.executable, "-m", f"benchmarks.{name}", *sys.argv[1:]])]
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)

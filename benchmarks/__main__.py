"""Runs every benchmark, one after another, and prints one table."""

import argparse
import subprocess
import sys

WITHOUT_DATA = (
    "questions",
    "scale",
    "sizes",
    "embedded",
    "plans",
    "sandbox",
    "tables",
    "calendars",
    "learning",
)
WITH_DATA = ("everyday", "routing", "calling", "documents", "recall", "dates", "media")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", help="The folder of public test data. Without it, the accuracy rows are left out.")
names = WITHOUT_DATA + (WITH_DATA if parser.parse_args().data else ())

print("| What | Result | Peer or baseline |\n|---|---|---|", flush=True)
failed = [name for name in names if subprocess.call([sys.executable, "-m", f"benchmarks.{name}", *sys.argv[1:]])]
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)

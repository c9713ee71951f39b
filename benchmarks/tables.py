"""The first and later questions on a long ledger, against a plain `csv` read of it."""

import argparse
import csv
import random
import sys
import tempfile
from contextlib import chdir
from datetime import date, timedelta
from functools import partial
from pathlib import Path

from benchmarks.scratch import ASSISTANT, row, run, scratch_home, seconds

PLAIN = "import csv, sys\nfor row in csv.reader(open(sys.argv[1], newline='')): pass"
QUERY = "SELECT category, SUM(amount) FROM t WHERE MONTH(date) = 3 GROUP BY category"


def write_ledger(path: Path, rows: int, *, european: bool) -> None:
    chance = random.Random(1)
    days = [f"{date(2026, 1, 1) + timedelta(day):{'%d.%m.%Y' if european else '%F'}}" for day in range(365)]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, delimiter=";" if european else ",")
        writer.writerow(["Date", "Vendor", "Category", "Amount"])
        for _ in range(rows):
            amount = chance.randrange(500_000) / 100
            written = f"{amount:,.2f} €".translate(str.maketrans(",.", ".,")) if european else f"{amount:.2f}"
            category = chance.choice(["Food", "Travel", "Rent", "Supplies"])
            writer.writerow([chance.choice(days), f"Shop {chance.randrange(500)}", category, written])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_known_args()[0].rows
    plain_read = partial(run, sys.executable, "-c", PLAIN, "a.csv")
    question = partial(run, ASSISTANT, "tools", "run", "query_table", "path=a.csv", f"sql={QUERY}")
    for style in ("plain", "European"):
        with scratch_home(), tempfile.TemporaryDirectory() as folder, chdir(folder):
            write_ledger(Path("a.csv"), rows, european=style == "European")
            plain, first, later = min(seconds(plain_read) for _ in range(3)), seconds(question), seconds(question)
        result = f"{first:.2f} s, {first / plain:.1f} times; later ones {later:.2f} s"
        row(f"The first question on {rows:,} rows, {style} figures", result, f"a `csv` read: {plain:.2f} s")


if __name__ == "__main__":
    main()

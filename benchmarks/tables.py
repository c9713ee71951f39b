"""The first and later questions on a long ledger, against a plain `csv` read of it."""

import argparse
import csv
import os
import random
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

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


def seconds(folder: str, *arguments: str) -> float:
    started = time.perf_counter()
    environment = os.environ | {"ASSISTANT_HOME": f"{folder}/home"}
    subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    for name in ("plain", "european"):
        with tempfile.TemporaryDirectory() as folder:
            write_ledger(Path(folder, "a.csv"), rows, european=name == "european")
            plain = min(seconds(folder, "-c", PLAIN, "a.csv") for _ in range(3))
            command = ("-m", "assistant", "tools", "run", "query_table", "path=a.csv", f"sql={QUERY}")
            first, later = seconds(folder, *command), seconds(folder, *command)
            print(
                f"{name}: csv {plain:.2f} s, first question {first:.2f} s ({first / plain:.1f}x), later {later:.2f} s"
            )


if __name__ == "__main__":
    main()

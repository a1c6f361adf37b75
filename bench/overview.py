#!/usr/bin/env python3
"""Times the served overview of a large database in Chromium, from a server that has just started, beside the
time that the sqlite3 module takes to sort the same rows."""

import json
import os
import shutil
import sqlite3
import statistics
import subprocess
import time
from contextlib import closing
from pathlib import Path

from harness import ROOT, libraries_database, measure, need, options, parse, run, target

TARGET_SECONDS = 2


def visit(ptxstat: Path, database: Path) -> dict[str, float]:
    """The seconds of each step, up to when the table and the plots are drawn."""
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium") or "chromium-headless-shell"
    browser = {**os.environ, "CHROMIUM": need(chromium)}
    command: list[str | Path] = [ptxstat, "serve", "--db", database, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            url = server.stdout.readline().strip() if server.stdout else ""
            steps = subprocess.check_output([need("node"), ROOT / "web/bench/overview.js", url], env=browser)
        finally:
            server.terminate()
    return dict(json.loads(steps))


def sort_rows(database: Path) -> tuple[int, float]:
    with closing(sqlite3.connect(f"{database.resolve().as_uri()}?mode=ro", uri=True)) as connection:
        start = time.monotonic()
        rows = connection.execute("SELECT id FROM functions ORDER BY registers DESC").fetchall()
        return len(rows), time.monotonic() - start


def main() -> None:
    parser = options(__doc__)
    parser.add_argument(
        "--db",
        type=Path,
        default=ROOT / "build/libraries.db",
        help="indexed from the CUDA libraries if missing",
    )
    parser.add_argument("--runs", type=int, default=3)
    arguments = parse(parser, db=None, runs=1)
    measure([need("cmake"), "-Dtools=ON", "-P", ROOT / "cmake/Npm.cmake"])
    with libraries_database(arguments.ptxstat, arguments.db) as database:
        runs = [(visit(arguments.ptxstat, database), sort_rows(database)) for _ in range(arguments.runs)]
    medians = {step: statistics.median(steps[step] for steps, _ in runs) for step in runs[0][0]}
    sorting = statistics.median(seconds for _, (_, seconds) in runs)
    print(f"{runs[0][1][0]} functions; sqlite3 sorts them in {sorting:.2f} s")
    for step, seconds in medians.items():
        print(f"{step}: {seconds:.2f} s, {seconds / sorting:.1f} times that")
    opening = medians["open"]
    target(f"the overview is usable after {opening:.2f} s", opening <= TARGET_SECONDS)


if __name__ == "__main__":
    run(main)
